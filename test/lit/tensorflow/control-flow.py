# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Branches, loops, checks and variables, on values known only at run time."""

import numpy as np
from graphs import const, fetch, node, refuse, run, typed

one, two = np.float32(1), np.float32(2)
X = typed("x", "Placeholder", []) + const("zero", 0) + const("one", 1)
COUNTER = typed("n", "VariableV2", []) + node("n/Assign", "Assign", "n", "zero")

# Effects behind a Switch happen only on the side that is taken.
guarded = (
    X
    + COUNTER
    + node("positive", "Greater", "x", "zero")
    + node("switch", "Switch", "x", "positive")
    + node("bump", "AssignAdd", "n", "switch:1")
    + node("checked", "CheckNumerics", "switch:0", message='s: "bad"')
    + node("merge", "Merge", "checked", "bump")
    + node("after", "Identity", "n", "^merge")
)
flags = [*fetch("after", "merge:1"), "--calls", "3"]
assert run(guarded, *flags, x=two) == {"after": 6, "merge:1": 1}
assert run(guarded, *flags, x=-two) == {"after": 0, "merge:1": 0}
assert run(guarded, *flags, x=np.float32(np.inf))["after"] == np.inf
refuse(guarded, flags, "bad: 'checked' found a NaN", x=np.float32(np.nan))
refuse(guarded, fetch("switch:1"), "on a branch that is not taken", x=-two)

frame = {"frame_name": 's: "loop"'}
doubling = (
    X
    + COUNTER
    + node("enter", "Enter", "one", **frame)
    + node("limit", "Enter", "x", is_constant="b: true", **frame)
    + node("sum", "RefEnter", "n", is_constant="b: true", **frame)
    + node("merge", "Merge", "enter", "next")
    + node("less", "Less", "merge", "limit")
    + node("condition", "LoopCond", "less")
    + node("switch", "Switch", "merge", "condition")
    + node("bump", "AssignAdd", "sum", "switch:1")
    + node("twice", "Add", "switch:1", "switch:1", "^bump")
    + node("next", "NextIteration", "twice")
    + node("exit", "Exit", "switch")
    + node("total", "Identity", "n", "^exit")
)
assert run(doubling, *fetch("exit", "total"), x=np.float32(11)) == {"exit": 16, "total": 15}
assert run(doubling, *fetch("exit", "total"), x=one) == {"exit": 1, "total": 0}

message = 'tensor { dtype: DT_STRING string_val: "x is too small" }'
asserted = (
    X
    + node("text", "Const", value=message)
    + node("large", "Greater", "x", "one")
    + node("assert", "Assert", "large", "text", "x")
    + node("y", "Neg", "x", "^assert")
)
assert run(asserted, *fetch("y"), x=two) == {"y": -2}
refuse(asserted, fetch("y"), "assertion 'assert' failed: x is too small", x=one)

# A default gives way to a value, and --init to the variable's own initializer.
defaulted = (
    X
    + COUNTER
    + typed("step", "PlaceholderWithDefault", [], "one")
    + node("from_one", "Assign", "n", "one")
    + node("bump", "AssignAdd", "n", "step")
)
assert run(defaulted, *fetch("bump")) == {"bump": 1}
assert run(defaulted, *fetch("bump"), "--init", "from_one", step=two) == {"bump": 3}
