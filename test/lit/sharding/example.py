# REQUIRES: installed
# RUN: %python %s %source/examples/sharded %installed %cxx
"""examples/sharded, built as a user would build it, with either MPI."""

import os
import runpy
import sys
import tempfile

import numpy as np
from harness import command

EXAMPLE, INSTALLED, CXX = sys.argv[1:]
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)

losses = []
for mpi in ("openmpi", "mpich"):
    settings = {
        "CMAKE_PREFIX_PATH": INSTALLED,
        "CMAKE_CXX_COMPILER": CXX,
        "CMAKE_CXX_FLAGS": "-Wall -Wextra -Wpedantic -Werror",
        "Python_EXECUTABLE": sys.executable,
        "MPI_EXECUTABLE_SUFFIX": f".{mpi}",
    }
    command(
        "cmake", "-GNinja", "-S", EXAMPLE, "-B", mpi, *(f"-D{k}={v}" for k, v in settings.items())
    )
    command("cmake", "--build", mpi)
    lines = command(f"mpirun.{mpi}", "-n", 4, f"{mpi}/train", f"{mpi}.safetensors").splitlines()
    losses.append([float(line.split()[-1]) for line in lines])
assert losses[0] == losses[1] and losses[0][-1] < losses[0][0] / 10, losses

command("hloc", "compile", "mpich/transformer.jax", "--freeze", "mpich/weights.npz", "-o", "m.so")
words = (
    "hloc",
    "run",
    "m.so",
    "--distributed",
    "--inputs",
    "mpich/tokens.npz",
    "--outputs",
    "out.npz",
)
command("mpirun", "-n", 4, *words)
transformer = runpy.run_path(f"{EXAMPLE}/export_sharded.py")["transformer"]
expected = sys.modules["jax"].jit(transformer)(
    **np.load("mpich/weights.npz"), **np.load("mpich/tokens.npz")
)
np.testing.assert_allclose(*np.load("out.npz").values(), expected["logits"], atol=1e-4)
