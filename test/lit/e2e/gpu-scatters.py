"""Scatters on a GPU whose updates meet: their numbers, and that no thread is long."""

# REQUIRES: cuda
# RUN: %python %s gpu

import ml_dtypes
import numpy as np
from harness import ELEMENTS
from kernels import expect_short, list_kinds, region

rng = np.random.default_rng(0)
ROWS = """update_window_dims = [1], inserted_window_dims = [0],
          scatter_dims_to_operand_dims = [0], index_vector_dim = 1"""
FUNCTIONS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "xor": np.bitwise_xor,
}


def integers(shape, dtype):
    return rng.integers(-2, 3, shape).astype(dtype)


def scatter(op, dims, x, indices, updates, targets, *kinds, promise=""):
    """`targets` has, for each dimension of `x`, where each element of `updates` goes."""
    targets = np.broadcast_arrays(*targets)
    inside = np.all([(at >= 0) & (at < size) for at, size in zip(targets, x.shape)], 0)
    places, expected = tuple(at[inside] for at in targets), x.copy()
    if op == "second":
        for *place, update in zip(*places, updates[inside]):
            expected[tuple(place)] = update
    else:
        FUNCTIONS[op].at(expected, places, updates[inside])
    body = f"""%out0 = "stablehlo.scatter"(%arg0, %arg1, %arg2)
        <{{{promise}scatter_dimension_numbers = #stablehlo.scatter<{dims}>}}>
        ({region(ELEMENTS[x.dtype], op)}) : ($arg0, $arg1, $arg2) -> $out0"""
    return expect_short(body, [x, indices, updates], [expected], *kinds)


def scatter_rows(op, dtype, shape, rows, *kinds, **options):
    x, updates = integers(shape, dtype), integers((len(rows), shape[1]), dtype)
    updates = updates | 1 if op == "multiply" else updates
    targets = rows[:, None], np.arange(shape[1])
    return scatter(op, ROWS, x, rows, updates, targets, *kinds, **options)


same = np.full(40000, 3, np.int32)
scatter_rows("add", np.int32, (256, 1), rng.integers(-3, 260, 50001, np.int32), "histogram")
scatter_rows("add", np.int64, (5, 1), same, "histogram")
scatter_rows("minimum", np.uint32, (30000, 2), rng.integers(0, 30001, 9000), "histogram")
scatter_rows("maximum", np.int64, (700, 3), rng.integers(0, 700, 1000, np.uint16), "histogram")
scatter_rows("xor", np.int32, (9, 4), np.uint64([1, 2**64 - 1, 2**32 + 1] * 99), "histogram")
scatter_rows("add", np.float32, (5, 1), same, "radix_move", "scan")
scatter_rows("add", np.float64, (300, 40), rng.zipf(1.3, 3000).astype(np.int32), "scan")
scatter_rows("subtract", np.complex64, (7, 1), rng.integers(-1, 8, 5000, np.int8), "scan")
scatter_rows("maximum", ml_dtypes.bfloat16, (2000, 3), rng.integers(0, 2000, 5000), "scan")
scatter_rows("multiply", np.int8, (3, 2), rng.integers(0, 3, 9000), "scan")
scatter_rows("add", np.float32, (9, 2), rng.integers(0, 9, 200))
# The last update of an element stays.
scatter_rows("second", np.float32, (9, 2), rng.integers(-1, 10, 9000), "radix_move")

rows = np.sort(rng.integers(-2, 42, 9000))
stats = scatter_rows(
    "add", np.float32, (40, 1), rows, "scan", promise="indices_are_sorted = true, "
)
assert "radix_move" not in list_kinds(stats), stats

# Windows that overlap, and that lie partly outside, in each member of a batch.
SPANS = """update_window_dims = [2], input_batching_dims = [0], scatter_indices_batching_dims = [1],
           scatter_dims_to_operand_dims = [1], index_vector_dim = 2"""
for op, dtype in [("add", np.float32), ("second", np.int32), ("add", np.int32)]:
    starts = rng.integers(-40, 500, (90, 2), np.int32)
    targets = np.arange(2)[:, None], starts[..., None] + np.arange(64)
    scatter(op, SPANS, integers((2, 500), dtype), starts, integers((90, 2, 64), dtype), targets)
