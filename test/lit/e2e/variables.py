# Entry points share variables, which last between runs and can be saved.
# RUN: %python %s cpu %t
# RUN: %if cuda %{ %python %s gpu %t %}

import json
import shutil
import struct
import sys
from pathlib import Path

import numpy as np
from graphs import const, node, saved_model, signature, typed
from harness import command

ENTRIES = {"add": "out", "peek": "total", "unset": "last"}
MODEL = saved_model(
    typed("total", "VariableV2", [2])
    + typed("last", "VariableV2", [2])
    + const("first", [10, 20])
    + node("start", "Assign", "total", "first")
    + node("before", "Identity", "total")
    + const("limit", 1000)
    + const("axis", 0, dtype="int32")
    + node("top", "Max", "before", "axis")
    + node("fits", "Less", "top", "limit")
    + node("bound", "Assert", "fits")
    + node("keep", "Assign", "last", "before", "^bound")
    + node("double", "AssignAdd", "total", "before", "^keep")
    + node("out", "Identity", "before", "^double"),
    *[signature(entry, [], [output]) for entry, output in ENTRIES.items()],
    init="start",
)
on_gpu, folder = sys.argv[1] == "gpu", Path(sys.argv[2])
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
model, artifact, saved = folder / "m.pbtxt", folder / "m.so", folder / "v.safetensors"
model.write_text(MODEL)
# The two variables live on different devices.
targets = ["--target", "cuda", "--place", "last=cpu"] if on_gpu else []
command("hloc", "compile", model, "-o", artifact, *targets, *[f"--signature={x}" for x in ENTRIES])


def run(*flags):
    results = folder / "out.npz"
    command(*["hloc-gpusim"] * on_gpu, "hloc-run", "run", artifact, "--outputs", results, *flags)
    (output,) = np.load(results).values()
    return output.tolist()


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
assert "assertion 'bound' failed" in refusal("--calls", "9")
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
