# RUN: %python %s
"""Weights go from the user's file to each kind of artifact, and are held only once."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

MODEL = """
func.func @main(%w: tensor<?xi32>, %i: tensor<i32>) -> tensor<1xi32> {
  %0 = stablehlo.dynamic_slice %w, %i, sizes = [1] : (tensor<?xi32>, tensor<i32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}"""

PRODUCT = """
func.func @main(%w: tensor<?xi32>, %x: tensor<4000xi32>) -> tensor<4000xi32> {
  %m = stablehlo.reshape %w : (tensor<?xi32>) -> tensor<4000x4000xi32>
  %0 = stablehlo.dot_general %x, %m, contracting_dims = [0] x [0]
      : (tensor<4000xi32>, tensor<4000x4000xi32>) -> tensor<4000xi32>
  return %0 : tensor<4000xi32>
}"""


def compile_frozen(count, output):
    """Gives the compiler's peak memory, in bytes."""
    # In a process of its own: a child's peak starts from the size of its parent.
    save = f"import numpy; numpy.savez('w.npz', arg0=numpy.arange({count}, dtype='int32'))"
    command(sys.executable, "-c", save)
    compiler = subprocess.Popen(["hloc", "compile", "m.mlir", "--freeze", "w.npz", "-o", output])
    _, status, usage = os.wait4(compiler.pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    Path("m.mlir").write_text(MODEL)
    count = 16_000_001
    floor = compile_frozen(100, "m.so")
    for output in ["m.a", "m.o", "m.so"]:
        assert compile_frozen(count, output) - floor < 1.5 * 4 * count, output

    assert command("llvm-ar", "p", "m.a") == Path("m.o").read_bytes()
    for file in ["m.o", "m.so"]:
        command("llvm-objcopy", "--dump-section", ".lrodata=data", file, os.devnull)
        assert np.array_equal(np.fromfile("data", np.int32, count), np.arange(count))
    np.savez("in.npz", arg1=np.int32(count - 1))
    command("hloc", "run", "m.so", "--inputs", "in.npz", "--outputs", "out.npz")
    assert np.load("out.npz")["out0"] == count - 1

    # Packing for a product makes no copy either.
    Path("m.mlir").write_text(PRODUCT.replace("4000", "40"))
    floor = compile_frozen(40 * 40, "m.so")
    Path("m.mlir").write_text(PRODUCT)
    added = compile_frozen(4000 * 4000, "m.so") - floor
    assert added < 1.3 * 4 * 4000 * 4000, added
