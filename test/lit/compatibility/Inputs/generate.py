"""generate.py FOLDER: writes a sample of each stored format, for a release that changes one.

It needs hloc and hloc-gpusim on PATH.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

MODEL = """!x = tensor<1x4x4x1xf32>
!w = tensor<1x1x1x1xf32>
module attributes {hloc.entries = [@add, @scale], hloc.initializer = @start} {
  func.func @start(%total: !x {hloc.variable = "total"}) -> (!x {hloc.variable = "total"}) {
    %first = stablehlo.constant dense<10.0> : !x
    return %first : !x
  }
  func.func @add(%x: !x loc("x"), %total: !x {hloc.variable = "total"})
      -> (!x, !x {hloc.variable = "total"}) {
    %next = stablehlo.add %total, %x : !x loc("sum")
    return %next, %next : !x, !x
  }
  func.func @scale(%x: !x loc("x")) -> !x {
    %w = stablehlo.constant dense<3.0> : !w
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
        window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
    return %y : !x
  }
}
"""
RUN = "hloc run model.so --inputs inputs.npz"

os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])
Path("model.mlir").write_text(MODEL)
np.savez("inputs.npz", x=np.arange(16, dtype=np.float32).reshape(1, 4, 4, 1))
for line in (
    "hloc model.mlir -o model.so --target cpu:x86-64 --target cuda --libraries always --probe sum",
    "hloc model.mlir -o linked.o --target cpu:x86-64",
    f"{RUN} --save-variables variables.safetensors --watch sum=identity,summary"
    " --debug-url file://dump",
    "hloc bench model.so --inputs inputs.npz --profile --trace trace.json",
    f"hloc-gpusim {RUN} --device gpu:0 --entry scale --tuning-file tuning.json",
):
    # With no ptxas, the artifact holds PTX and no cubins.
    subprocess.run(line.split(), check=True, env={**os.environ, "HLOC_CUDA_HOME": "none"})
