# Cholesky and triangular solve at sizes that each of their forms takes, against NumPy.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import itertools
import sys

import numpy as np
from harness import check

rng = np.random.default_rng(0)


def normal(shape, dtype):
    values = rng.standard_normal(shape) + 1j * rng.standard_normal(shape)
    return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


for shape, dtype, lower in [
    ((19, 3, 3), np.float32, True),
    ((5, 11, 11), np.float32, False),
    ((2, 12, 12), np.complex64, False),
    ((150, 150), np.float32, False),
    ((70, 70), np.float64, True),
    *([((512, 512), np.complex64, True)] if sys.argv[1] == "gpu" else []),
]:
    a = normal(shape, dtype)
    a = a @ adjoint(a) / shape[-1] + np.eye(shape[-1], dtype=dtype)
    factor = np.linalg.cholesky(a)
    check(
        f"%out0 = stablehlo.cholesky %arg0, lower = {str(lower).lower()} : $arg0",
        [np.tril(a) if lower else np.triu(a)],
        [factor if lower else adjoint(factor)],
        atol=100 * np.finfo(dtype).eps,
    )

# Only the matrix that is not positive definite gives NaN.
check(
    "%out0 = stablehlo.cholesky %arg0, lower = true : $arg0",
    [np.float32([[[4, 0], [2, 2]], [[1, 0], [2, 1]]])],
    [np.float32([[[2, 0], [1, 1]], [[np.nan, 0], [np.nan, np.nan]]])],
)

# A NaN is a failure too, which cuSOLVER does not report.
a = np.eye(40, dtype=np.float32)
a[30, 30] = np.nan
check(
    "%out0 = stablehlo.cholesky %arg0, lower = true : $arg0",
    [a],
    [np.tril(np.full_like(a, np.nan))],
)

cases = itertools.product([True, False], ["NO_TRANSPOSE", "ADJOINT"], [True, False])
for (left, transpose, lower), order in zip(cases, [5, 300, 11, 9, 270, 3, 33, 8]):
    dtype = np.complex64 if order < 10 else np.float32
    a = normal((order, order), dtype) / order + np.eye(order, dtype=dtype)
    used = np.tril(a) if lower else np.triu(a)
    used = used if transpose == "NO_TRANSPOSE" else adjoint(used)
    x = normal((order, 6) if left else (6, order), dtype)
    check(
        f"""%out0 = "stablehlo.triangular_solve"(%arg0, %arg1) {{
          left_side = {str(left).lower()}, lower = {str(lower).lower()}, unit_diagonal = false,
          transpose_a = #stablehlo<transpose {transpose}>}} : ($arg0, $arg1) -> $out0""",
        [a, used @ x if left else x @ used],
        [x],
        atol=1e-5,
    )
