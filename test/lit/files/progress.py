# RUN: %python %s %source/examples/cmake/layer.mlir %t.so
"""A compile that takes long shows progress on a terminal, and only there."""

import os
import pty
import subprocess
import sys
from pathlib import Path


def start(stderr):
    """It takes as long as its standard input stays open."""
    words = ["hloc", "-", "-o", sys.argv[2]]
    environment = {**os.environ, "TERM": "xterm"}
    return subprocess.Popen(words, stdin=subprocess.PIPE, stderr=stderr, env=environment)


screen, terminal = pty.openpty()
piped, watched = start(subprocess.PIPE), start(terminal)
shown = b""
while b"2 s: reading the model\r" not in shown:
    shown += os.read(screen, 1000)

model = Path(sys.argv[1]).read_bytes()
assert piped.communicate(model) == (None, b"") and piped.returncode == 0
watched.communicate(model)
assert watched.returncode == 0
while not shown.endswith(b"\r\x1b[K"):
    shown += os.read(screen, 1000)
