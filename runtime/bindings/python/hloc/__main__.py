"""The `hloc` command."""

import os
import sys

from hloc._compiler import COMPILER, get_environment
from hloc._paths import get_python_path


def main() -> None:
    os.execve(
        COMPILER, ["hloc", *sys.argv[1:]], {**get_environment(), "PYTHONPATH": get_python_path()}
    )


if __name__ == "__main__":
    main()
