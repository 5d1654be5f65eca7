"""The `hloc` command."""

import os
import sys

from hloc._compiler import COMPILER, get_environment


def main() -> None:
    os.execve(COMPILER, ["hloc", *sys.argv[1:]], get_environment())


if __name__ == "__main__":
    main()
