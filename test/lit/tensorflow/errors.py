# RUN: %python %s cpu
"""What a user is told about a graph that cannot be compiled."""

import numpy as np
from graphs import const, fetch, node, refuse, run, typed

x = np.float32([1, 2])
X = typed("x", "Placeholder", [-1])
graph = (
    X
    + node("a", "Unheard", "x")
    + node("b", "Unheard", "x")
    + node("c", "Unseen", "a", "b", T="type: DT_FLOAT")
    + node("logits", "Neg", "c")
    + node("idle", "Unneeded", "x")
)
refuse(graph, [], "--fetch NODE", "likely outputs for --fetch: 'idle', 'logits'")
refuse(graph, fetch("logit"), "no node 'logit'", "did you mean 'logits'")
said = refuse(graph, fetch("logits"), "2 types of op", "Unheard: 'a', 'b'", "Unseen: 'c'", x=x)
assert "Unneeded" not in said
assert run(graph, *fetch("logits:0"), "--feed", "c", c=x) == {"logits:0": [-1, -2]}

y = fetch("y")
refuse(X + const("k", [1, 2, 3]) + node("y", "Add", "x", "k"), y, "[2] and [3]", "in y", x=x)
refuse(X + node("y", "Neg", "nowhere"), y, "no node 'nowhere', which 'y' needs")
refuse(X + node("z", "Neg", "x") + node("y", "Neg", "z:1"), y, "no output 'z:1'", x=x)
refuse(X + node("y", "Neg", "x", "x"), y, "Neg cannot take 2 inputs", x=x)
refuse(X + X, y, "two nodes are named 'x'")
refuse(node("y", "Neg", "z") + node("z", "Neg", "y"), y, "cycle")
refuse(X + "node { name: }", y, ":2:", "error")
refuse(node("y", "Placeholder", dtype="type: DT_STRING"), y, "DT_STRING")
refuse(typed("v", "VariableV2", [2]) + node("y", "Neg", "v"), y, "'v'")
sized = (
    X + node("n", "Cast", "x", DstT="type: DT_INT32") + const("k", 1) + node("y", "Fill", "n", "k")
)
refuse(sized, y, "'n', must be known at compile time", x=x)

heading = 'signature { name: "f" input_arg { name: "a" } output_arg { name: "r" } }'
body = node("again", "f", "a", kind="node_def") + 'ret { key: "r" value: "again:r:0" }'
refuse(
    f"{X}{node('y', 'f', 'x')} library {{ function {{ {heading} {body} }} }}", y, "recursive", x=x
)
refuse(node("y", ""), fetch("y"), "node 'y' has no op")
