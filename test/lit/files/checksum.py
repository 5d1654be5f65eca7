# RUN: %python %s
"""A bit that flips anywhere in a large artifact is noticed."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import command

COUNT = 5_000_003


def attempt():
    return subprocess.run(["hloc-run", "run", "m.so"], capture_output=True, text=True)


scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
Path("m.mlir").write_text(f"""!t = tensor<{COUNT}xi32>
func.func @main(%x: !t) -> !t {{ return %x : !t }}""")
np.save("x.npy", np.arange(COUNT, dtype=np.int32))
command("hloc", "m.mlir", "--freeze", "x.npy", "-o", "m.so")
whole = Path("m.so").read_bytes()
size = len(whole)

with open("m.so", "r+b", buffering=0) as file:
    # The last 40 bytes are the seal itself.
    for at in [*range(1000, size, size // 40), *range(size - 120, size, 3)]:
        os.pwrite(file.fileno(), bytes([whole[at] ^ 1 << at % 8]), at)
        done = attempt()
        assert done.returncode == 1 and "corrupt" in done.stderr, (at, done)
        os.pwrite(file.fileno(), whole[at : at + 1], at)
assert attempt().returncode == 0

# A download that stopped leaves zeros in a file of the right size.
Path("m.so").write_bytes(whole[:-8192] + bytes(8192))
assert "corrupt" in attempt().stderr
for lost in (1, 8, 39, 41):
    Path("m.so").write_bytes(whole[:-lost])
    assert "truncated" in attempt().stderr, lost

Path("m.so").write_bytes(whole)
command("llvm-strip", "m.so")
assert attempt().returncode == 0
