# RUN: %python %s %cc %source %build %if cuda %{ gpu %}
"""Opens the files that each release wrote, as Inputs/generate.py made them."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

COMPILER, SOURCE, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
MODEL = Path(__file__).resolve().with_name("Inputs") / "double.mlir"
X = np.arange(16, dtype=np.float32).reshape(1, 4, 4, 1)
PROGRAM = b"""#include "linked.h"
int main(void) {
  float x[16] = {5}, y[16];
  hloc_buffer input = {x, sizeof x}, output = {y, sizeof y};
  hloc_model *model;
  hloc_session *session;
  return hloc_model_from_artifact(linked_artifact(), NULL, &model) ||
         hloc_session_create(model, NULL, &session) ||
         hloc_session_run(session, NULL, &input, 1, &output, 1) || y[0] != 15;
}"""


def check_run(expected, *flags, under=()):
    files = ("--inputs", "inputs.npz", "--outputs", "out.npz")
    command(*under, "hloc-run", "run", "model.so", *files, *flags)
    (output,) = np.load("out.npz").values()
    np.testing.assert_array_equal(output, expected)


def check_release():
    described = json.loads(command("hloc", "inspect", "model.so", "--json"))
    assert described["inputs"][0]["shape"] == list(X.shape)
    assert b"total" in command("hloc", "inspect", "linked.o")
    check_run(10 + X)
    check_run(10 + 2 * X, "--load-variables", "variables.safetensors")

    libraries = [BUILD / "lib/libhloc_runtime.a", "-lstdc++", "-lm"]
    folders = ["-I.", f"-I{SOURCE}/runtime/include"]
    command(COMPILER, *folders, "-xc", "-", "-xnone", "linked.o", *libraries, stdin=PROGRAM)
    command("./a.out")

    assert b"mean 17.5" in command("hloc", "debug", "dump")
    check_run(10 + X, "--watch", "sum=identity,summary", "--debug-url", "file://today")
    command("hloc", "debug", "dump", "--diff", "today")
    command("hloc", "explain", MODEL, "--trace", "trace.json", "-o", "page.html")
    profile = json.loads(Path("trace.json").read_text())["otherData"]["profile"]
    assert profile and str(profile[0]["median_us"]) in Path("page.html").read_text()

    if sys.argv[4:]:
        kept = json.loads(Path("tuning.json").read_text())["choices"]
        flags = ("--device", "gpu:0", "--entry", "scale", "--tuning-file", "tuning.json")
        check_run(3 * X, *flags, under=["hloc-gpusim"])
        # Another version of cuDNN adds its own choice.
        assert kept and json.loads(Path("tuning.json").read_text())["choices"][: len(kept)] == kept


releases = sorted(Path(__file__).parent.glob("Inputs/[0-9]*"))
assert releases
for release in releases:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(shutil.copytree(release, Path(scratch, "copy")))
        check_release()
