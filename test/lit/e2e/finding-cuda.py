"""Which of NVIDIA's libraries a session takes, and what it says when none will do."""

# REQUIRES: cuda
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %source %build

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import command

MODELS, STAND_INS = Path(sys.argv[1], "test/runtime/gpu-models"), Path(sys.argv[2], "lib/gpusim")
for name in "solve", "convolution":
    command("hloc", MODELS / f"{name}.mlir", "--target", "cuda", "-o", f"{name}.so")
np.savez("solve.npz", arg0=np.eye(48, dtype=np.float32))
shapes = {"arg0": (2, 16, 16, 8), "arg1": (3, 3, 8, 8), "arg2": 8}
np.savez("convolution.npz", **{name: np.ones(shape, np.float32) for name, shape in shapes.items()})


def run(name, simulator="", **environment):
    words = f"hloc-gpusim {simulator} hloc run {name}.so --inputs {name}.npz --log-algorithms"
    done = subprocess.run(
        words.split(), capture_output=True, text=True, env=os.environ | environment
    )
    assert (done.returncode != 0) == ("error" in done.stderr), done.stderr
    return done.stderr


def expect(words, log):
    assert words in log, log


expect("no graphs, which need a driver of CUDA 12.3", run("solve", "--cuda 12"))
expect("pip install nvidia-cusolver-cu12", run("solve", "--cuda 12 --without cusolver"))

# A new driver with the libraries of CUDA 12 alone, as many wheels bring them.
for folder, soname, file in (
    ("cublas", "libcublas.so.12", "libcublas.so.13"),
    ("cublas", "libcublasLt.so.12", "libcublasLt.so.13"),
    ("cusolver", "libcusolver.so.11", "libcusolver-for-12.so"),
):
    link = Path("site/nvidia", folder, "lib", soname)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(STAND_INS / file)
folders = ":".join(str(path.absolute()) for path in Path().glob("site/nvidia/*/lib"))
expect("cuSOLVER potrf", run("solve", HLOC_CUDA_LIBRARY_PATH=folders))
# An old driver cannot run those of CUDA 13.
expect("for CUDA 12, as the driver is", run("solve", "--cuda 12", HLOC_CUDA_LIBRARY_PATH=STAND_INS))

expect("needs cuDNN 9.1 or later, but 9.0", run("convolution", "--cudnn-version 90000"))
