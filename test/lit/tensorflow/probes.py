# RUN: %python %s cpu %t
# RUN: %if cuda %{ %python %s gpu %t %}
"""Tensors are watched as node:slot, through variables, branches and loops."""

import json

import numpy as np
from dumps import Bench, read
from graphs import const, fetch, node, typed

bench = Bench()


def list_values(records, name):
    return [record["value"].tolist() for record in records if record["name"] == name]


# A watched training run trains the same, bit for bit, though its update is an FMA.
random = np.random.default_rng(0)
start, x = random.normal(size=(2, 16)).astype(np.float32)
training = bench.write(
    typed("x", "Placeholder", [16])
    + typed("w", "VariableV2", [16])
    + const("start", start)
    + node("w/Assign", "Assign", "w", "start")
    + node("w/read", "Identity", "w")
    + node("gradient", "Mul", "w/read", "x")
    + node("update", "AssignSub", "w", "gradient")
)
saved, flags = [bench.path(), bench.path()], [*fetch("update"), "--calls", "3", "--save-variables"]
bench.run(training, *flags, saved[0], inputs={"x": x})
records = read(bench.record(training, *flags, saved[1], "--watch", "*", inputs={"x": x}))
assert saved[0].read_bytes() == saved[1].read_bytes()
updates = list_values(records, "update:0")
assert list_values(records, "w/read:0") == [start.tolist(), *updates[:2]]
np.testing.assert_allclose(updates[2], start * (1 - x) ** 3, rtol=1e-5)

# Only the side of a Switch that is taken is seen, and only it can be blamed.
branching = bench.write(
    typed("x", "Placeholder", [])
    + const("one", 1)
    + node("large", "Greater", "x", "one")
    + node("switch", "Switch", "x", "large")
    + node("log", "Log", "switch:1")
    + node("inverse", "Reciprocal", "switch:0")
    + node("merge", "Merge", "log", "inverse")
)


def find(x):
    flags = [*fetch("merge"), "--find-nan", "--json", "--watch", "switch=nan_count"]
    found = json.loads(bench.run(branching, *flags, inputs={"x": np.float32(x)}).stdout)
    assert [record["name"] for record in found["records"]] == ["switch:0"]
    return found["first_nonfinite"] and [found["first_nonfinite"][key] for key in ("name", "op")]


assert find(-2) is None
assert find(0) == ["inverse:0", "Reciprocal"]
assert find(np.nan) == ["x", "input"]

frame = {"frame_name": 's: "loop"'}
doubling = bench.write(
    typed("x", "Placeholder", [])
    + const("one", 1)
    + node("enter", "Enter", "one", **frame)
    + node("limit", "Enter", "x", is_constant="b: true", **frame)
    + node("merge", "Merge", "enter", "next")
    + node("less", "Less", "merge", "limit")
    + node("condition", "LoopCond", "less")
    + node("switch", "Switch", "merge", "condition")
    + node("twice", "Add", "switch:1", "switch:1")
    + node("next", "NextIteration", "twice")
    + node("exit", "Exit", "switch")
)
watches = ["--watch", "twice:0", "--watch", "less"]
records = read(bench.record(doubling, *fetch("exit"), *watches, inputs={"x": np.float32(5)}))
assert list_values(records, "twice:0") == [2, 4, 8]
assert list_values(records, "less:0") == [True, True, True, False]
assert [record["iteration"] for record in records] == [0, 0, 1, 1, 2, 2, 3]
