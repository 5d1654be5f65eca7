"""Products in a GPU's own tiles: every type and layout, against NumPy, and what they cost."""

# REQUIRES: cuda
# RUN: %python %s gpu

import json
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import assert_close, command, function, run, tensor, type_of

rng = np.random.default_rng(0)
bf16 = ml_dtypes.bfloat16
NEVER = ["--libraries", "never"]


def numbers(shape, dtype):
    """Whole ones, whose sums are exact in any order. Bytes take all their values."""
    if np.dtype(dtype) in (np.int8, np.uint8):
        return rng.integers(0, 256, shape).astype(dtype)
    if dtype == np.bool_:
        return rng.random(shape) < 0.1
    real, imag = rng.integers(-4, 5, (2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def multiply(cases, flags=NEVER):
    """Each case is (batch, m, n, k, left type, right type, result type), in all four layouts."""
    inputs, expected, body = [], [], ""
    for batch, m, n, k, left, right, result in cases:
        a, b = numbers((batch, m, k), left), numbers((batch, k, n), right)
        wide = np.complex128 if a.dtype.kind == "c" else np.float64
        c = a.astype(wide) @ b.astype(wide)
        c = c.astype(np.int64).astype(result) if np.dtype(result).kind in "iu" else c.astype(result)
        inputs += [a, a.swapaxes(1, 2), b, b.swapaxes(1, 2)]
        for i, j in (0, 0), (0, 1), (1, 0), (1, 1):
            x, y = len(inputs) - 4 + i, len(inputs) - 2 + j
            body += f"""%out{len(expected)} = stablehlo.dot_general %arg{x}, %arg{y},
              batching_dims = [0] x [0], contracting_dims = [{2 - i}] x [{1 + j}]
              : ({type_of(inputs[x])}, {type_of(inputs[y])}) -> {type_of(c)}\n"""
            expected.append(c)
    stats = {}
    results = run(function(inputs, expected, body), *inputs, flags=flags, stats=stats)
    for actual, wanted in zip(results, expected, strict=True):
        assert_close(actual, wanted)
    assert not stats["library_calls"]
    assert sum(each["name"].startswith("matmul") for each in stats["kernels"]) == len(expected)
    return stats["kernels"]


f16, f32, f64, i8, u8, i32 = np.float16, np.float32, np.float64, np.int8, np.uint8, np.int32
# Whole vectors in ragged tiles, pairs, and single elements.
multiply([(1, 80, 48, 208, bf16, bf16, f32), (2, 34, 22, 50, f16, f16, f32)])
multiply([(1, 37, 19, 75, bf16, bf16, bf16), (1, 3, 70, 130, f16, f16, f32)])
multiply([(1, 80, 48, 272, i8, i8, i32), (1, 36, 20, 100, u8, i8, i32)])
multiply([(1, 33, 35, 41, i8, u8, i8), (1, 40, 24, 30, np.bool_, np.bool_, np.bool_)])
multiply([(2, 44, 36, 72, f32, f32, f32), (1, 37, 5, 75, f32, f32, f32)])
multiply([(1, 44, 36, 72, f32, f32, f32)], [*NEVER, "--matmul-precision", "tf32"])
multiply([(1, 35, 18, 21, f64, f64, f64), (1, 20, 33, 19, np.int16, np.int16, np.int16)])
multiply([(1, 19, 34, 21, *[np.complex64] * 3), (1, 34, 17, 20, *[np.complex128] * 3)])
multiply([(1, 32, 24, 40, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, f32)])

# A deep product with few results is split along k.
kernels = multiply([(1, 16, 16, 16384, bf16, bf16, f32)])
assert all(each["grid"][0] > 8 for each in kernels if each["name"].startswith("matmul"))


def compile_for_gpu(text, *flags):
    """The PTX, and what `hloc inspect` says."""
    with tempfile.TemporaryDirectory() as scratch:
        model, artifact = Path(scratch, "m.mlir"), Path(scratch, "m.so")
        model.write_text(text)
        words = ["hloc", "compile", model, "--target", "cuda:sm_90", *flags]
        command(*words, "-o", artifact)
        info = json.loads(command("hloc", "inspect", artifact, "--json"))
        return command(*words, "--emit", "ptx").decode(), info


def square(order, dtype, result):
    a, c = tensor((order, order), dtype), tensor((order, order), result)
    return f"""func.func @main(%a: {a}, %b: {a}) -> {c} {{
      %c = stablehlo.dot %a, %b : ({a}, {a}) -> {c}
      return %c : {c}
    }}"""


for dtype, result in (bf16, f32), (i8, i32), (f32, f32):
    for order in 704, 4096:
        ptx, info = compile_for_gpu(square(order, dtype, result), *NEVER)
        assert "cp.async" in ptx
        assert ("mma.sync" in ptx) == ("ldmatrix" in ptx) == (dtype != f32)
        assert [each["assembled"][0]["spilled_bytes"] for each in info["kernels"]] == [0]
for dtype, result in (bf16, f32), (i8, i32):
    a, b = numbers((2, 704, 704), dtype)
    stats = {}
    (c,) = run(square(704, dtype, result), a, b, flags=NEVER, stats=stats)
    assert_close(c, (a.astype(f64) @ b.astype(f64)).astype(result))
    assert [each["bank_conflicts"] for each in stats["kernels"]] == [0]


def dense_layer(rows, depth, columns):
    """relu(x (w scale) + bias), with an int8 weight that is part of the program."""
    x, w = numbers((rows, depth), f32), numbers((depth, columns), i8)
    scale, bias = numbers((2, columns), f32)
    x[0, 0] = np.nan
    y = np.maximum(x @ (w * scale) + bias, 0)
    wide, out = tensor(w.shape, f32), type_of(y)
    body = f"""%w = stablehlo.constant dense<"0x{w.tobytes().hex()}"> : {type_of(w)}
      %wide = stablehlo.convert %w : ({type_of(w)}) -> {wide}
      %scale = stablehlo.broadcast_in_dim %arg1, dims = [1] : ({type_of(scale)}) -> {wide}
      %scaled = stablehlo.multiply %wide, %scale : {wide}
      %p = stablehlo.dot %arg0, %scaled : ({type_of(x)}, {wide}) -> {out}
      %bias = stablehlo.broadcast_in_dim %arg2, dims = [1] : ({type_of(bias)}) -> {out}
      %sum = stablehlo.add %p, %bias : {out}
      %zero = stablehlo.constant dense<0.0> : {out}
      %out0 = stablehlo.maximum %sum, %zero : {out}"""
    text, stats = function([x, scale, bias], [y], body), {}
    assert_close(run(text, x, scale, bias, stats=stats)[0], y)
    return stats


# The weight is widened on its way to a tile, and the ReLU keeps a NaN.
stats = dense_layer(70, 96, 200)
assert stats["launches"] == 1 and not stats["library_calls"]


def count_bytes(spec, matrix, vector):
    body = f"%out0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = {spec} : "
    expected = np.tensordot(matrix.astype(f32), vector.astype(f32), (int(spec[1]), 0))
    body += f"({type_of(matrix)}, {type_of(vector)}) -> {type_of(expected)}"
    stats = {}
    (y,) = run(function([matrix, vector], [expected], body), matrix, vector, stats=stats)
    assert_close(y, expected)
    return sum(each["global_bytes"] for each in stats["kernels"]) / matrix.nbytes


# A matrix that meets one vector, or a few, is read once. The count knows no cache, and so also
# has one vector again for each row.
for dtype in f32, bf16:
    matrix = numbers((1024, 1024), dtype)
    for spec in "[0] x [0]", "[1] x [0]":
        assert count_bytes(spec, matrix, numbers((1024,), dtype)) < 2.01
        assert count_bytes(spec, matrix, numbers((1024, 3), dtype)) < 1.5
