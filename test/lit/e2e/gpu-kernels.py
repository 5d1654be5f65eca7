"""Each arrangement of a GPU kernel: its numbers at awkward sizes, and what the simulator counts."""

# REQUIRES: cuda
# RUN: %python %s gpu

import ml_dtypes
import numpy as np
from harness import check, tensor
from kernels import count

rng = np.random.default_rng(0)


def integers(*shape, dtype=np.float32):
    return rng.integers(-4, 5, shape).astype(dtype)


def expect_streaming(body, inputs, expected, **options):
    stats = count(body, inputs, expected, **options)
    (kernel,) = stats["kernels"]
    moved = kernel["global_bytes"]
    assert moved <= 1.1 * sum(x.nbytes for x in inputs + expected), kernel
    assert moved >= 0.9 * 32 * kernel["sectors"], kernel
    assert kernel["bank_conflicts"] == 0, kernel


def total(value, shape, dims, dtype=np.float32, name="%out0"):
    kept = [size for dim, size in enumerate(shape) if dim not in dims]
    zero = "0.0" if np.dtype(dtype).kind == "f" else "0"
    return f"""
      {name}_0 = stablehlo.constant dense<{zero}> : {tensor((), dtype)}
      {name} = stablehlo.reduce({value} init: {name}_0) applies stablehlo.add
          across dimensions = {list(dims)}
          : ({tensor(shape, dtype)}, {tensor((), dtype)}) -> {tensor(kept, dtype)}"""


SCALE = """%s = stablehlo.broadcast_in_dim %arg1, dims = [1] : ($arg1) -> $arg0
           %out0 = stablehlo.multiply %x, %s : $arg0"""
for shape, expect in [((2048, 1024), expect_streaming), ((1031, 514), check)]:
    x, scale = integers(*shape), integers(shape[1])
    expect("%x = stablehlo.negate %arg0 : $arg0\n" + SCALE, [x, scale], [-x * scale])

# A row is read once, and what rows share is read once for a block.
for shape, expect in [
    ((1024, 768), expect_streaming),
    ((4100, 20), check),
    ((2050, 300), check),
    ((1030, 777), check),
    ((3, 5000), check),
    ((2, 9002), check),
]:
    x, scale = integers(*shape), integers(shape[1])
    rows = tensor(shape[:1], np.float32)
    body = f"""{total("%arg0", shape, [1], name="%sum")}
      %b = stablehlo.broadcast_in_dim %sum, dims = [0] : ({rows}) -> $arg0
      %x = stablehlo.subtract %arg0, %b : $arg0
      {SCALE}"""
    expect(body, [x, scale], [(x - x.sum(1, keepdims=True)) * scale])

for shape, dims, dtype in [
    ((300, 64), [0], np.float32),
    ((5001, 3), [0], np.int64),
    ((2100, 37), [0], np.float64),
    ((3, 130, 50), [1], np.int8),
    ((20, 3, 30, 12), [0, 2], np.int32),
]:
    x = integers(*shape, dtype=dtype)
    stats = count(total("%arg0", shape, dims, dtype), [x], [x.sum(tuple(dims)).astype(dtype)])
    assert stats["launches"] <= 2 and stats["kernels"][0]["block"][0] == 256, stats

for shape, order, dtype, expect in [
    ((128, 256), [1, 0], np.float32, expect_streaming),
    ((128, 256), [1, 0], ml_dtypes.bfloat16, expect_streaming),
    ((131, 77), [1, 0], np.complex128, check),
    ((64, 3, 50), [2, 1, 0], np.bool_, check),
    ((5, 17, 128), [0, 2, 1], np.int8, check),
]:
    x = integers(*shape, dtype=dtype)
    body = f"%out0 = stablehlo.transpose %arg0, dims = {order} : ($arg0) -> $out0"
    expect(body, [x], [x.transpose(order)])

for (m, n, k), dtype in [((64, 128, 32), np.int32), ((70, 33, 21), np.int8), ((17, 68, 9), float)]:
    a, b, c = (integers(2, *shape, dtype=dtype) for shape in [(k, m), (k, n), (m, n)])
    body = """%p = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0],
                  contracting_dims = [1] x [1] : ($arg0, $arg1) -> $out0
              %out0 = stablehlo.subtract %p, %arg2 : $out0"""
    stats = count(body, [a, b, c], [a.mT @ b - c], flags=["--libraries=never"])
    assert stats["kernels"][-1]["name"].startswith("matmul"), stats

# Updates that meet keep their order, and those that fall outside are dropped.
table, updates = (rng.standard_normal(shape, np.float32) for shape in [(2, 9, 7, 4), (2, 300, 4)])
where = rng.integers(-1, 9, (2, 300, 2), np.int32)
expected = table.copy()
for batch, n in np.ndindex(2, 300):
    row, column = where[batch, n]
    if 0 <= row < 9 and 0 <= column < 7:
        expected[batch, row, column] = updates[batch, n] - expected[batch, row, column]
check(
    """%out0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{scatter_dimension_numbers =
        #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [1, 2],
            input_batching_dims = [0], scatter_indices_batching_dims = [0],
            scatter_dims_to_operand_dims = [1, 2], index_vector_dim = 2>}> ({
      ^bb0(%old: tensor<f32>, %new: tensor<f32>):
        %next = stablehlo.subtract %new, %old : tensor<f32>
        stablehlo.return %next : tensor<f32>
      }) : ($arg0, $arg1, $arg2) -> $out0""",
    [table, where, updates],
    [expected],
)

parameters = [integers(size) for size in (3, 40000, 1, 1025, 77, 9000)]
body = "\n".join(f"%out{i} = stablehlo.negate %arg{i} : $arg{i}" for i in range(len(parameters)))
assert count(body, parameters, [-x for x in parameters])["launches"] == 1

# The steps of Collatz's sequence: a branch in a loop, and the host never asked.
stats = count(
    """%zero = stablehlo.constant dense<0> : $arg0
      %one = stablehlo.constant dense<1> : $arg0
      %three = stablehlo.constant dense<3> : $arg0
      %last, %out0 = stablehlo.while(%n = %arg0, %steps = %zero) : $arg0, $arg0 cond {
        %more = stablehlo.compare NE, %n, %one : ($arg0, $arg0) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      } do {
        %odd = stablehlo.and %n, %one : $arg0
        %next = "stablehlo.case"(%odd) ({
          %half = stablehlo.shift_right_logical %n, %one : $arg0
          stablehlo.return %half : $arg0
        }, {
          %triple = stablehlo.multiply %n, %three : $arg0
          %more = stablehlo.add %triple, %one : $arg0
          stablehlo.return %more : $arg0
        }) : ($arg0) -> $arg0
        %counted = stablehlo.add %steps, %one : $arg0
        stablehlo.return %next, %counted : $arg0, $arg0
      }""",
    [np.int32(27)],
    [np.int32(111)],
)
assert stats["launches"] == 1 and stats["synchronizations"] < 10, stats

a = rng.standard_normal((301, 6, 6), np.float32)
a, b = a @ a.mT + 6 * np.eye(6, dtype=np.float32), integers(301, 6, 2)
SOLVE = """"stablehlo.triangular_solve"(%l, {}) <{{left_side = true, lower = true,
    unit_diagonal = false, transpose_a = #stablehlo<transpose {}>}}> : ($arg0, $arg1) -> $arg1"""
body = f"""%l = stablehlo.cholesky %arg0, lower = true : $arg0
           %y = {SOLVE.format("%arg1", "NO_TRANSPOSE")}
           %out0 = {SOLVE.format("%y", "TRANSPOSE")}"""
assert count(body, [a, b], [np.linalg.solve(a, b)], atol=1e-5)["launches"] == 1
