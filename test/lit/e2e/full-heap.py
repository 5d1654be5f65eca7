# RUN: %python %s %cc %source %build %if cuda %{ gpu %}
"""Wherever the runtime's heap runs out, the call returns a status and nothing leaks."""

import os
import sys
import tempfile
from pathlib import Path

from harness import command

COMPILER, SOURCE, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
PROGRAM = Path(__file__).with_name("Inputs") / "FullHeap.c"
# Doubles x until its largest element, 2, has passed 10. The rest is there to call libraries.
MODEL = """!x = tensor<4096xf32>
!m = tensor<4x4xf32>
func.func @main(%x: !x, %total: !x {hloc.variable = "total"})
    -> (!x, !x {hloc.variable = "total"}) {
  %corner = stablehlo.slice %x [0:16] : (!x) -> tensor<16xf32>
  %m = stablehlo.reshape %corner : (tensor<16xf32>) -> !m
  %square = stablehlo.dot_general %m, %m, contracting_dims = [1] x [0] : (!m, !m) -> !m
  %factor = stablehlo.cholesky %square, lower = true : !m
  %flat = stablehlo.reshape %factor : (!m) -> tensor<16xf32>
  %end = stablehlo.constant dense<4080> : tensor<i32>
  %y = stablehlo.while(%v = %x) : !x cond {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %ten = stablehlo.constant dense<10.0> : tensor<f32>
    %most = stablehlo.reduce(%v init: %zero) applies stablehlo.maximum across dimensions = [0]
        : (!x, tensor<f32>) -> tensor<f32>
    %goes = stablehlo.compare LT, %most, %ten : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %twice = stablehlo.add %v, %v : !x
    stablehlo.return %twice : !x
  }
  %next = stablehlo.add %total, %y : !x loc("sum")
  %kept = stablehlo.dynamic_update_slice %next, %flat, %end
      : (!x, tensor<16xf32>, tensor<i32>) -> !x
  return %next, %kept : !x, !x
}"""

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
Path("model.mlir").write_text(MODEL)
wrapped = [f"-Wl,--wrap={name}" for name in ("malloc", "free", "_Znwm", "_ZdlPv", "_ZdlPvm")]
libraries = [BUILD / "lib/libhloc_runtime.a", "-lstdc++", "-lm"]
command(COMPILER, f"-I{SOURCE}/runtime/include", PROGRAM, *libraries, *wrapped, "-o", "app")

for target, device, under in [("cpu", "cpu", []), ("cuda", "gpu:0", ["hloc-gpusim"])]:
    if target == "cpu" or sys.argv[4:]:
        flags = ["--target", target, "--libraries", "always", "--probe", "sum"]
        command("hloc", "model.mlir", "-o", "model.so", *flags)
        failures = int(command(*under, "./app", "model.so", device))
        print(f"{failures} calls ran out of memory on {device}")
        assert failures > 50 and not list(Path().glob("*.tmp"))
