# RUN: %python %s %cc %source %build
# RUN: %if cuda %{ %python %s %cc %source %build gpu %}
"""An artifact whose sizes vary, from C and from the command line."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

COMPILER, SOURCE, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
LAUNCHER, TARGET = (["hloc-gpusim"], "cuda") if sys.argv[4:] else ([], "cpu")
MODEL = SOURCE / "runtime/bindings/go/testdata/rows.mlir"
FLAGS = ["--input-shape=a=0..50x2", "--input-shape=b=0..50x2", "--target", TARGET]
PROGRAM = r"""#include "rows.h"
#include <stdio.h>
int main(void) {
  float x[] = {1, 2, 3, 4, 5, 6}, sum[6], head[ROWS_OUTPUT_1_ELEMENTS];
  int32_t keep = 2;
  int64_t shape[] = {3, 2}, before[2], after[2];
  int64_t *ofSum[] = {before, NULL}, *ofHead[] = {NULL, after};
  hloc_buffer rows = {x, sizeof x, .rank = 2, .dims = shape};
  hloc_buffer in[] = {rows, rows, {&keep, sizeof keep}};
  hloc_buffer out[] = {{sum, sizeof sum}, {head, sizeof head}};
  hloc_model *model;
  hloc_session *session;
  if (hloc_model_from_artifact(rows_artifact(), NULL, &model) ||
      hloc_model_output_dims(model, 0, in, 3, ofSum, 2) ||
      hloc_session_create(model, NULL, &session) ||
      hloc_session_run(session, NULL, in, 3, out, 2) ||
      hloc_session_output_dims(session, 0, ofHead, 2))
    return 1;
  printf("%d %d %d %g %g", ROWS_DIM_A_0_MAX, (int)before[0], (int)after[0], sum[5], head[3]);
  hloc_session_destroy(session);
  hloc_model_destroy(model);
}"""

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
command("hloc", MODEL, "-o", "rows.o", *FLAGS)
assert "a: f32[a[0], 2], at most [50, 2]" in Path("rows.h").read_text()
Path("main.c").write_text(PROGRAM)
libraries = [BUILD / "lib/libhloc_runtime.a", "-lstdc++", "-lm"]
command(COMPILER, f"-I{SOURCE}/runtime/include", "main.c", "rows.o", *libraries, "-o", "app")
assert command(*LAUNCHER, "./app") == b"50 3 2 12 8"

command("hloc", MODEL, "-o", "rows.so", *FLAGS)
info = json.loads(command("hloc", "inspect", "rows.so", "--json"))
assert info["dimensions"][0] == {"name": "a[0]", "min": 0, "max": 50}
assert (info["inputs"][0]["shape"], info["inputs"][0]["dims"]) == ([50, 2], ["a[0]", None])
assert info["memory"][0]["varying_bytes"] == 4 * 50 * 2 * 4
summary = " ".join(command("hloc", "inspect", "rows.so").decode().split())
assert "a[0] 0..50" in summary and "f32[a[0],2] at most f32[50,2]" in summary

RUN = [*LAUNCHER, "hloc-run", "run", "rows.so", "--inputs", "in.npz", "--outputs", "out.npz"]
for rows, keep in [(50, 50), (0, 0), (7, 3)]:
    x = np.arange(2 * rows, dtype=np.float32).reshape(rows, 2)
    np.savez("in.npz", a=x, b=x, keep=np.int32(keep))
    command(*RUN, "--exact-buffers", "--calls", 3)
    np.testing.assert_array_equal(np.load("out.npz")["sum"], 2 * x, strict=True)
    np.testing.assert_array_equal(np.load("out.npz")["head"], 2 * x[:keep], strict=True)
timed = command(*LAUNCHER, "hloc-run", "bench", "rows.so", "--inputs=in.npz", "--calls=2", "--json")
assert json.loads(timed)["calls"] == 2

np.savez("in.npz", a=np.zeros((51, 2), np.float32), b=x, keep=np.int32(0))
refusal = subprocess.run(RUN, capture_output=True, text=True)
assert refusal.returncode == 1 and "a[0] = 51 (from axis 0 of input 'a')" in refusal.stderr

# Given the model, what the flags leave open comes from the inputs.
x, y = np.ones((3, 2), np.float32), np.arange(5, dtype=np.float32)
np.savez("in.npz", x=x, y=y)
words = ["hloc", "run", SOURCE / "test/lit/e2e/Inputs/symbolic.mlir", *RUN[-4:], "--target", TARGET]
command(*LAUNCHER, *words, "--dim=n=1..8")
np.testing.assert_array_equal(np.load("out.npz")["out0"], 2 * x, strict=True)
np.testing.assert_array_equal(np.load("out.npz")["out1"], -y, strict=True)
refusal = subprocess.run([*LAUNCHER, *words, "--dim=n=4..8"], capture_output=True, text=True)
assert refusal.returncode == 1 and "outside the range 4..8" in refusal.stderr

# Only the caller's own matrices can fail.
Path(
    "root.mlir"
).write_text("""func.func @main(%a: tensor<?x1x1xf32> loc("a")) -> tensor<?x1x1xf32> {
  %l = stablehlo.cholesky %a, lower = true : tensor<?x1x1xf32> loc("root")
  return %l : tensor<?x1x1xf32>
}""")
np.savez("in.npz", a=np.float32([[[4]], [[-1]]]))
words = ["hloc", "run", "root.mlir", "--input-shape=a=1..90x1x1", *RUN[-4:], "--target", TARGET]
done = subprocess.run([*LAUNCHER, *words], capture_output=True, text=True, check=True)
assert done.stderr.startswith("warning: in 'root', matrix 1 ") and "first of" not in done.stderr
