# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Probes see the tensors of the saved graph at their real size, and nothing of their padding."""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

LAUNCHER, TARGET = (["hloc-gpusim"], "cuda") if sys.argv[1] == "gpu" else ([], "cpu")
MODEL = """!m = tensor<?x?xf32>
!i = tensor<i32>
func.func @main(%x: !m loc("x")) -> (tensor<?xf32>, !m) {
  %log = stablehlo.log %x : !m loc("log")
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%log init: %zero) applies stablehlo.add across dimensions = [0]
      : (!m, tensor<f32>) -> tensor<?xf32> loc("sum")
  %rows = stablehlo.get_dimension_size %x, dim = 0 : (!m) -> !i loc("rows")
  %first = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %loop:2 = stablehlo.while(%i = %first, %y = %x) : !i, !m cond {
    %more = stablehlo.compare LT, %i, %rows : (!i, !i) -> tensor<i1> loc("more")
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !i loc("next")
    %twice = stablehlo.add %y, %y : !m loc("twice")
    stablehlo.return %next, %twice : !i, !m
  } loc("loop")
  return %sum, %loop#1 : tensor<?xf32>, !m
}"""

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
Path("m.mlir").write_text(MODEL)


def compile_probed(output, shape):
    command("hloc", "m.mlir", "-o", output, "--probe=*", "--input-shape", shape, "--target", TARGET)
    probes = json.loads(command("hloc", "inspect", output, "--json"))["probes"]
    return [(probe["name"], probe["occurrence"], probe["op"]) for probe in probes]


def run(x, *flags):
    np.savez("in.npz", x=x)
    words = ["hloc-run", "run", "m.so", "--inputs=in.npz", "--exact-buffers", "--json"]
    return json.loads(command(*LAUNCHER, *words, *flags))


assert compile_probed("m.so", "x=0..6x1..9") == compile_probed("fixed.so", "x=6x9")

for rows, columns in [(2, 3), (6, 9), (0, 4)]:
    x = np.arange(2, 2 + rows * columns, dtype=np.float32).reshape(rows, columns)
    wanted = {"x": [x], "log": [np.log(x)], "sum": [np.log(x).sum(0)]}
    wanted["twice"] = [x * 2 ** (trip + 1) for trip in range(rows)]
    dump = Path(f"dump{rows}")
    found = run(
        x, "--watch=*=identity,summary,nan_count", f"--debug-url=file://{dump}", "--find-nan"
    )
    assert found["first_nonfinite"] is None, found
    records = [json.loads(line) for line in (dump / "index.jsonl").read_text().splitlines()]
    for name, values in wanted.items():
        own = [record for record in records if record["name"] == name]
        assert len(own) == 3 * len(values), name
        for record in own:
            value = values[record["iteration"] or 0]
            assert record["shape"] == list(value.shape), record
            if record["debug_op"] == "identity":
                np.testing.assert_allclose(np.load(dump / record["file"]), value, 1e-5, strict=True)
                continue
            assert record["nan_count"] == 0, record
            if record["debug_op"] == "summary" and value.size:
                assert record["zero_count"] == np.sum(value == 0), record
                np.testing.assert_allclose(
                    [record[key] for key in ("min", "max", "mean", "variance")],
                    [value.min(), value.max(), value.mean(), value.var()],
                    1e-5,
                )

found = run(np.float32([[1, -1], [0, 2]]), "--find-nan")["first_nonfinite"]
assert (found["name"], found["count"], found["shape"]) == ("log", 2, [2, 2]), found
assert [(each["name"], each["shape"], each["max"]) for each in found["operands"]] == [
    ("x", [2, 2], 2)
]

command(
    "hloc", "explain", "m.mlir", "--input-shape=x=0..6x1..9", "--target", TARGET, "-o", "m.html"
)
assert "twice" in Path("m.html").read_text()
