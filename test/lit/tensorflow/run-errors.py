# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Where TensorFlow raises an error, the run fails and names the node."""

import numpy as np
from graphs import const, fetch, node, refuse, run, typed

TABLE = const("table", [[1, 2], [3, 4], [5, 6]]) + const("row", [[7, 8]])
INTEGERS = "".join(
    const(name, value, dtype="int32")
    for name, value in {"zero": 0, "three": 3, "six": [6], "one": [1], "shape": [3, 2]}.items()
)
VECTOR = const("vector", [1, 2, 3])


def check(op, operands, good, result, bad, complaint, more="", **attrs):
    """`x` is the input. The other operands are constants."""
    dtype = "float32" if isinstance(np.ravel(good).tolist()[0], float) else "int32"
    graph = (
        TABLE + INTEGERS + VECTOR + more + typed("x", "Placeholder", np.shape(good), dtype=dtype)
    )
    graph += node("y", op, *operands.split(), **attrs)
    given = run(graph, *fetch("y"), x=np.asarray(good, dtype))["y"]
    np.testing.assert_allclose(given, result, 1e-6, err_msg=op)
    for value in bad:
        refuse(graph, fetch("y"), f"{op} 'y' {complaint}", x=np.asarray(value, dtype))


OUTSIDE = "is given an index outside of"
check("GatherV2", "table x zero", [2], [[5, 6]], [[3], [-1]], f"{OUTSIDE} [0, 3)")
check("GatherNd", "table x", [[2, 1]], [6], [[[2, 2]]], OUTSIDE)
check("TensorScatterAdd", "table x row", [[0]], [[8, 10], [3, 4], [5, 6]], [[[3]]], OUTSIDE)
check("ScatterNd", "x row shape", [[1]], [[0, 0], [7, 8], [0, 0]], [[[-1]]], OUTSIDE)
check("Slice", "vector x one", [2], [3], [[3]], OUTSIDE)
check(
    "StridedSlice",
    "vector x next one",
    [-1],
    3,
    [[3]],
    OUTSIDE,
    node("next", "AddV2", "x", "one"),
    shrink_axis_mask="i: 1",
)
# A negative segment is dropped.
check("UnsortedSegmentSum", "vector x three", [2, -1, 2], [0, 0, 4], [[0, 1, 3]], "is given a seg")
check("InvertPermutation", "x", [1, 2, 0], [2, 0, 1], [[1, 1, 0]], "is not given a permutation")
check("SparseSoftmaxCrossEntropyWithLogits", "row x", [1], [np.log1p(1 / np.e)], [[2]], OUTSIDE)
for op, result in {"Div": -1, "FloorDiv": -2, "FloorMod": -2, "Mod": 2}.items():
    check(op, "six x", [-4], [result], [[0]], "divides an integer by zero")
check("Pow", "six x", [2], [36], [[-1]], "raises an integer to a negative power")
DIAGONAL, SINGULAR = [[4.0, 0], [0, 1]], [[1, 1], [1, 1]]
check("MatrixInverse", "x", DIAGONAL, [[0.25, 0], [0, 1]], [SINGULAR], "is given a matrix that")
check("Cholesky", "x", DIAGONAL, [[2, 0], [0, 1]], [[[1, 2], [2, 1]]], "is given a matrix that")
check("SelfAdjointEigV2", "x", DIAGONAL, [1, 4], [np.full((2, 2), np.nan)], "")

# Where it raises none, nor does hloc.
graph = TABLE + typed("x", "Placeholder", [1, 1], dtype="int32")
graph += node("y", "GatherNd", "table", "x", bad_indices_policy='s: "IGNORE"')
assert run(graph, *fetch("y"), x=np.int32([[5]])) == {"y": [[0, 0]]}
graph = typed("x", "Placeholder", [2, 2]) + node("y", "Cholesky", "x") + "versions {producer: 898}"
assert np.isnan(run(graph, *fetch("y"), x=np.float32([[1, 2], [2, 1]]))["y"][1][1])

# TensorFlow's searches compare with < alone.
graph = const("sorted", [[1, 2, 3]]) + typed("x", "Placeholder", [1, 2])
graph += node("left", "LowerBound", "sorted", "x") + node("right", "UpperBound", "sorted", "x")
found = run(graph, *fetch("left", "right"), x=np.float32([[np.nan, 2]]))
assert found == {"left": [[0, 1]], "right": [[3, 2]]}, found
