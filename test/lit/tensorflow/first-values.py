# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Where the variables of a GraphDef start."""

import sys
from pathlib import Path

import numpy as np
from graphs import const, fetch, node, refuse, run, typed

TRAINED = Path(__file__).with_name("Inputs") / "trained"
x, y = np.float32([1, 1]), fetch("y")
graph = TRAINED.with_suffix(".pb")
refuse(graph, y, "variable 'w' would hold random", "--checkpoint PREFIX", "--init NODE", x=x)
for name in TRAINED, TRAINED.with_suffix(".index"):
    assert run(graph, *y, "--checkpoint", name, x=x) == {"y": [13, 24]}
refuse(graph, [*y, "--checkpoint", TRAINED.with_name("absent")], "absent", x=x)
# The user may ask for random weights, and a graph that trains them starts from them.
assert run(graph, *y, "--init", "init", x=x) != run(graph, *y, "--init", "init", x=x)
assert run(graph, *fetch("train"), x=x) != run(graph, *fetch("train"), x=x)
assert run(graph, *fetch("b/read")) == {"b/read": [0, 0]}
stored = node("v/Assign", "Assign", "v", "first") + const("first", [3, 4])
stored += typed("v", "VariableV2", [2])
assert run(stored, *fetch("v"), "--freeze-variables") == {"v": [3, 4]}

if sys.argv[1] == "gpu":
    graph = ""
    for name, device, value in ("a", "/gpu:0", [1, 2]), ("b", "/cpu:0", [10, 20]):
        graph += typed(name, "VariableV2", [2], device=device) + const(f"{name}/first", value)
        graph += node(f"{name}/Assign", "Assign", name, f"{name}/first")
    assert run(graph + node("y", "AddV2", "a", "b"), *y) == {"y": [11, 22]}
