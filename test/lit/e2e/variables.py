# Entry points share variables, which last between runs and can be saved.
# RUN: %python %s cpu %t
# RUN: %if cuda %{ %python %s gpu %t %}

import json
import shutil
import struct
import sys
from pathlib import Path

import numpy as np
from harness import command

MODEL = """
!v = tensor<2xf32>
module attributes {hloc.entries = [@add, @peek, @unset], hloc.initializer = @start} {
  func.func @start(%total: !v {hloc.variable = "total"}) -> (!v {hloc.variable = "total"}) {
    %first = stablehlo.constant dense<[10.0, 20.0]> : !v
    return %first : !v
  }
  func.func @add(%total: !v {hloc.variable = "total"}, %last: !v {hloc.variable = "last"})
      -> (!v, !v {hloc.variable = "last"}, !v {hloc.variable = "total"}) {
    %top = stablehlo.slice %total [1:2] : (!v) -> tensor<1xf32>
    %scalar = stablehlo.reshape %top : (tensor<1xf32>) -> tensor<f32>
    %limit = stablehlo.constant dense<1000.0> : tensor<f32>
    %fits = stablehlo.compare LT, %scalar, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    hloc.check %fits, "the total is too large" : tensor<i1>
    %next = stablehlo.add %total, %total : !v
    return %total, %total, %next : !v, !v, !v
  }
  func.func @peek(%total: !v {hloc.variable = "total"}) -> !v { return %total : !v }
  func.func @unset(%last: !v {hloc.variable = "last"}) -> !v { return %last : !v }
}
"""
on_gpu, folder = sys.argv[1] == "gpu", Path(sys.argv[2])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
model, artifact, saved = folder / "m.mlir", folder / "m.so", folder / "v.safetensors"
model.write_text(MODEL)
# The two variables live on different devices.
targets = ["--target", "cuda", "--place", "last=cpu"] if on_gpu else []
command("hloc", "compile", model, "-o", artifact, *targets)


def run(*flags):
    results = folder / "out.npz"
    command(*["hloc-gpusim"] * on_gpu, "hloc-run", "run", artifact, "--outputs", results, *flags)
    return np.load(results)["out0"].tolist()


def refusal(*flags):
    try:
        run(*flags)
    except RuntimeError as error:
        return str(error)
    raise AssertionError(f"{flags} were not refused")


assert run("--entry", "peek") == [10, 20]
assert run("--calls", "3", "--save-variables", saved, "--redzones") == [40, 80]
assert run("--entry", "peek", "--load-variables", saved) == [80, 160]
assert run("--entry", "unset", "--load-variables", saved) == [40, 80]

data = saved.read_bytes()
(length,) = struct.unpack_from("<Q", data)
header = json.loads(data[8 : 8 + length])
assert header["__metadata__"] == {"hloc_variables_version": "1"}
begin, end = header["total"]["data_offsets"]
assert np.frombuffer(data[8 + length :][begin:end], np.float32).tolist() == [80, 160]

assert "variable 'last' is read but has no value" in refusal("--entry", "unset")
assert "the total is too large" in refusal("--calls", "9")
assert "the artifact has 'add', 'peek', 'unset'" in refusal("--entry", "nothing")
assert "has no value" in refusal("--entry", "peek", "--save-variables", saved)
assert saved.read_bytes() == data and not list(folder.glob("*.tmp"))
for old, new, words in [
    (b'"last"', b'"lost"', "the model has no variable 'lost'"),
    (b"F32", b"I32", "is i32[2] in the file, and f32[2] in the model"),
    (b'version":"1"', b'version":"2"', "it has version 2"),
    (data[-4:], b"", "truncated"),
]:
    saved.write_bytes(data.replace(old, new))
    assert words in refusal("--load-variables", saved)
