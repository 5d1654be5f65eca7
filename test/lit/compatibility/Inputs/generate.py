"""generate.py FOLDER: writes a sample of each stored format, for a release that changes one.

It needs hloc and hloc-gpusim on PATH, and test/lit/support on PYTHONPATH.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from graphs import const, node, saved_model, signature, typed

SHAPE = (1, 4, 4, 1)
MODEL = saved_model(
    typed("x", "Placeholder", SHAPE)
    + typed("total", "VariableV2", SHAPE)
    + const("first", np.full(SHAPE, 10))
    + node("start", "Assign", "total", "first")
    + node("sum", "AssignAdd", "total", "x")
    + const("w", [[[[3]]]])
    + node("y", "Conv2D", "x", "w", padding='s: "VALID"', strides="list { i: [1, 1, 1, 1] }"),
    signature("add", ["x"], ["sum"]),
    signature("scale", ["x"], ["y"]),
    init="start",
)
COMPILE = "hloc model.pbtxt --signature add --signature scale --target cpu:x86-64"
RUN = "hloc run model.so --inputs inputs.npz"

os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])
Path("model.pbtxt").write_text(MODEL)
np.savez("inputs.npz", x=np.arange(16, dtype=np.float32).reshape(1, 4, 4, 1))
for line in (
    f"{COMPILE} -o model.so --target cuda --libraries always --probe sum",
    f"{COMPILE} -o linked.o",
    f"{RUN} --save-variables variables.safetensors --watch sum=identity,summary"
    " --debug-url file://dump",
    "hloc bench model.so --inputs inputs.npz --profile --trace trace.json",
    f"hloc-gpusim {RUN} --device gpu:0 --entry scale --tuning-file tuning.json",
):
    # With no ptxas, the artifact holds PTX and no cubins.
    subprocess.run(line.split(), check=True, env={**os.environ, "HLOC_CUDA_HOME": "none"})
