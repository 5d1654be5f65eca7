"""Where this Python's wheels are, for the runtime to find NVIDIA's libraries."""

import sys
from pathlib import Path


def get_python_path() -> str:
    folders = (Path(folder).absolute() for folder in sys.path)
    return ":".join(str(folder) for folder in folders if (folder / "nvidia").is_dir())
