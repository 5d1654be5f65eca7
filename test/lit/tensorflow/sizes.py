# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""A graph compiled once with ranges gives what it gives when compiled for each size."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from graphs import attempt, const, fetch, node, refuse, typed
from harness import command

rng = np.random.default_rng(0)
nodes, outputs = [], []


def add(op, *inputs, **attrs):
    """Lists and numbers among the inputs are constants of int32, and arrays of float32."""
    edges = []
    for each in inputs:
        if not isinstance(each, str):
            dtype = "float32" if isinstance(each, np.ndarray) else "int32"
            nodes.append(const(name := f"c{len(nodes)}", each, dtype=dtype))
            each = name
        edges.append(each)
    nodes.append(node(name := f"{op}{len(nodes)}", op, *edges, **attrs))
    return name


def give(op, *inputs, **attrs):
    outputs.append(add(op, *inputs, **attrs))
    return outputs[-1]


def ints(*numbers):
    return "list {" + "".join(f" i: {number}" for number in numbers) + " }"


def function(name, arguments, results, *body):
    """Each of `body` is the arguments of a node."""
    ports = [("input_arg", each) for each in arguments.split()]
    ports += [("output_arg", f"out{i}") for i in range(len(results))]
    return (
        f'function {{ signature {{ name: "{name}"'
        + "".join(f' {kind} {{ name: "{each}" }}' for kind, each in ports)
        + " }\n"
        + "".join(node(*each, kind="node_def") for each in body)
        + "".join(f'ret {{ key: "out{i}" value: "{edge}" }}\n' for i, edge in enumerate(results))
        + "}\n"
    )


def check(shapes, ranges):
    """Takes the graph that has been built."""
    graph = "".join(typed(x, "Placeholder", [-1] * len(s)) for x, s in shapes.items())
    graph, flags = graph + "".join(nodes), fetch(*outputs)
    spans = {name: f"{least}..{most}" for name, (least, most) in ranges.items()}
    cases = [{name: ends[end] for name, ends in ranges.items()} for end in (0, 1)]
    cases.append({name: (least + most) // 2 for name, (least, most) in ranges.items()})
    with tempfile.TemporaryDirectory() as scratch:
        model, artifact = Path(scratch, "graph"), Path(scratch, "graph.so")
        model.write_text(graph)
        words = [
            f"--input-shape={x}=" + "x".join(str(spans.get(d, d)) for d in s)
            for x, s in shapes.items()
        ]
        target = "cuda" if sys.argv[1] == "gpu" else "cpu"
        command("hloc", "compile", model, "-o", artifact, "--target", target, *flags, *words)
        for sizes in cases:
            inputs = {
                x: rng.normal(size=[sizes.get(d, d) for d in s]).astype("f")
                for x, s in shapes.items()
            }
            status, messages, actual = attempt(artifact, "--redzones", **inputs)
            assert status == 0, messages
            expected = attempt(graph, *flags, **inputs)[2]
            assert list(actual) == list(expected) == outputs
            for name in outputs:
                np.testing.assert_allclose(
                    actual[name],
                    expected[name],
                    1e-4,
                    1e-5,
                    True,
                    f"{name} at {sizes}",
                    strict=True,
                )
    nodes.clear()
    outputs.clear()


# Sizes as numbers, and as the shapes of other tensors.
shape = give("Shape", "x")
rows = add("StridedSlice", shape, [0], [1], [1], shrink_axis_mask="i: 1")
give("Size", "x")
give("ZerosLike", "x")
give("Fill", shape, np.array(3.0))
give("Range", 0, rows, 2)
give("Range", 0, add("Size", "x"), rows)
give("Reshape", "x", [-1])
give("Reshape", "x", add("Pack", -1, rows))
give("Tile", "x", add("Pack", 2, rows))
give("Pad", "x", add("Pack", [1, 0], add("Pack", rows, 2)))
give("OneHot", add("Range", 0, rows, 1), rows, np.array(1.0), np.array(0.0))
give("StatelessRandomUniform", shape, [1, 2])
# Ends and divisors are those of the extent.
give("StridedSlice", "x", [-1, -2], [0, 0], [1, 1], shrink_axis_mask="i: 1", end_mask="i: 2")
cut = [[0, 0], [0, -1], [-2, 1]], {"begin_mask": "i: 1", "end_mask": "i: 1"}
give("StridedSliceGrad", shape, *cut[0], give("StridedSlice", "x", *cut[0], **cut[1]), **cut[1])
give("Mean", "x", [0])
give("Softmax", "x")
give("ArgMax", "x", 1)
give("Cumsum", "x", 1, reverse="b: true", exclusive="b: true")
give("TopKV2", add("Transpose", "x", [1, 0]), add("Minimum", rows, 3))
give("MatrixSetDiag", "x", add("Neg", give("MatrixDiagPart", "x")))
give("MatrixDiag", "y")
# Two inputs whose sizes are the same only at run time.
give("AddV2", "x", add("ExpandDims", "y", 1))
give("MatMul", "x", add("ExpandDims", "y", 1), transpose_a="b: true")
give("Einsum", "x", "y", equation='s: "ij,i->j"')
give("ConcatV2", "x", add("ExpandDims", "y", 1), "x", 1)
give("GatherV2", "y", add("ArgMin", "x", 0), 0)
items = add("TensorListFromTensor", "x", -1)
items = add("TensorListSetItem", items, add("Sub", rows, 1), add("TensorListGetItem", items, 0, -1))
give("TensorListStack", items, -1)
check({"x": ["n", "m"], "y": ["n"]}, {"n": (1, 6), "m": (1, 5)})

# The padding of SAME changes with the size.
same = {"strides": ints(1, 2, 2, 1), "padding": 's: "SAME"'}
weights = rng.normal(size=(3, 3, 2, 2))
convolved = give("Conv2D", "x", weights, **same)
give("Conv2DBackpropInput", add("Shape", "x"), weights, convolved, **same)
give("Conv2DBackpropFilter", "x", [3, 3, 2, 2], convolved, **same)
pool = {"ksize": ints(1, 3, 3, 1), **same}
give("MaxPoolGrad", "x", give("MaxPool", "x", **pool), convolved, **pool)
give("AvgPoolGrad", add("Shape", "x"), give("AvgPool", "x", **pool), **pool)
give("ResizeBilinear", "x", [3, 4], half_pixel_centers="b: true")
outputs.append(give("FusedBatchNormV3", "x", *[np.array([1.0, 2.0])] * 4) + ":2")
check({"x": ["n", "h", "w", 2]}, {"n": (1, 3), "h": (2, 7), "w": (3, 6)})

# A loop takes as many trips as there are rows, and carries a size that varies.
library = [
    function("test", "i one n x sum", ["less:z:0"], ("less", "Less", "i", "n")),
    function(
        "step",
        "i one n x sum",
        ["next:z:0", "one", "n", "x", "more:z:0"],
        ("next", "AddV2", "i", "one"),
        ("row", "Gather", "x", "i"),
        ("more", "AddV2", "sum", "row:output:0"),
    ),
    function("twice", "x", ["sum:z:0"], ("sum", "AddV2", "x", "x")),
    function("negate", "x", ["minus:y:0"], ("minus", "Neg", "x")),
]
nodes.append(f"library {{ {''.join(library)} }}\n")
rows = add("StridedSlice", add("Shape", "x"), [0], [1], [1], shrink_axis_mask="i: 1")
called = {"cond": "test", "body": "step", "then_branch": "twice", "else_branch": "negate"}
called = {attr: f'func {{ name: "{name}" }}' for attr, name in called.items()}
total = add("While", 0, 1, rows, "x", add("Max", "x", 0), **called) + ":4"
give("If", add("Greater", rows, 2), total, **called)
check({"x": ["n", "m"]}, {"n": (1, 4), "m": (0, 5)})

# StableHLO within a graph. This gives the sum of 2 * x, and the first few of those.
module = Path(__file__).parent.parent.joinpath("import/Inputs/bounded.mlirbc").read_bytes()
module = 's: "' + "".join(f"\\{byte:03o}" for byte in module) + '"'
half = add("FloorDiv", add("Size", "x"), 2)
outputs.append(give("XlaCallModule", "x", half, module=module) + ":1")
check({"x": ["n"]}, {"n": (0, 6)})

# What is refused names the node and the flag.
x, y = typed("x", "Placeholder", [-1, 3]), typed("y", "Placeholder", [-1, 3])
ranged, some = ["--fetch", "z", "--input-shape", "x=1..4x3"], np.ones((2, 3), "f")
advice = (
    "it is not supported with the size x[0], which varies; give x[0] one size with --input-shape x="
)
refuse(x + node("z", "Diag", "x"), ranged, "z", "Diag: " + advice, x=some)
refuse(
    x + node("z", "MatrixInverse", "x"),
    [*ranged[:3], "x=1..3x3"],
    "MatrixInverse: " + advice,
    x=some,
)
state = typed("v", "VariableV2", [4, 3])
refuse(
    x + state + node("z", "Assign", "v", "x"),
    ranged,
    "'v' cannot take a tensor whose size varies",
    x=some,
)

# A bound is not taken for the size, and a size that varies does not broadcast.
full = const("w", np.ones((4, 3)))
refuse(x + full + node("z", "Mul", "x", "w"), ranged, "Mul 'z'", "do not broadcast", x=some)
product = node("z", "MatMul", "x", "w", transpose_a="b: true")
refuse(x + full + product, ranged, "MatMul 'z': the sizes x[0] and 4 must be equal", x=some)
both = [*ranged, "--input-shape", "y=1..4x3"]
refuse(
    x + y + node("z", "Sub", "x", "y"),
    both,
    "Sub 'z'",
    "[x[0], 3] and [y[0], 3]",
    x=some,
    y=some[:1],
)
lookup = const("i", 2, dtype="int32") + node("z", "Gather", "x", "i")
refuse(x + lookup, ranged, "Gather 'z' is given an index outside of [0, x[0])", x=some)

try:
    command("hloc", "compile", "-", "--fetch", "x", "--emit", "hlo", stdin=x.encode())
except RuntimeError as error:
    assert "or have a range" in str(error) and "--input-shape x=DIMS" in str(error), error
else:
    raise AssertionError("an open size was compiled with no range")
