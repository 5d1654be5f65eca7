"""fma rounds once, and result_accuracy is met or refused."""
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import sys
from fractions import Fraction

import ml_dtypes
import numpy as np
from harness import check, function, run
from mpmath import mp

rng = np.random.default_rng(3)


def round_to(exact, dtype):
    """To nearest, ties to even, by exact arithmetic."""
    info = ml_dtypes.finfo(dtype)
    exponent = max(np.frexp(float(exact))[1] - 1, info.minexp)
    unit = Fraction(2) ** int(exponent - info.nmant)
    return float(round(exact / unit) * unit)


for dtype in np.float16, ml_dtypes.bfloat16, np.float32, np.float64:
    a, b, c = rng.uniform(1, 2, (3, 3000)).astype(dtype)
    # Sums that cancel show a rounded product, and tiny addends a sum that is rounded twice.
    c[:1000] = -(a * b)[:1000]
    c[1000:2000] = (rng.choice([-1, 1], 1000) * 2.0**-24).astype(dtype)
    exact = [
        Fraction(float(x)) * Fraction(float(y)) + Fraction(float(z)) for x, y, z in zip(a, b, c)
    ]
    expected = np.array([round_to(value, dtype) for value in exact]).astype(dtype)
    body = '%out0 = "stablehlo.fma"(%arg0, %arg1, %arg2) : ($arg0, $arg0, $arg0) -> $out0'
    check(body, [a, b, c], [expected])
    if sys.argv[1] == "cpu":
        check(body, [a, b, c], [expected], flags=["--target", "cpu:x86-64"])

powers = np.arange(-149, 128, dtype=np.float32)
check("%out0 = stablehlo.exp2 %arg0 : $arg0", [powers], [np.ldexp(np.float32(1), np.int32(powers))])
check("%out0 = stablehlo.log2 %arg0 : $arg0", [np.ldexp(np.float32(1), np.int32(powers))], [powers])


def tanh_within(x, fields):
    kind = f"tensor<{x.size}xf{8 * x.itemsize}>"
    body = f"""%out0 = stablehlo.tanh %arg0
        {{result_accuracy = #stablehlo.result_accuracy<{fields}>}} : {kind}"""
    return run(function([x], [x], body), x)[0]


def mode(name):
    return f"mode = #stablehlo.result_accuracy_mode<{name}>"


x = rng.uniform(-3, 3, 2000).astype(np.float32)
nearest = np.float32([float(mp.tanh(float(value))) for value in x])
for fields in mode("HIGHEST"), f"ulps = 1, {mode('TOLERANCE')}":
    assert np.array_equal(tanh_within(x, fields), nearest), fields
try:
    tanh_within(x.astype(np.float64), f"ulps = 1, {mode('TOLERANCE')}")
except RuntimeError as error:
    assert "cannot promise the result_accuracy" in str(error) and "ulps = 3" in str(error), error
else:
    raise AssertionError("an accuracy that f64 tanh lacks was accepted")
