"""Holds each math function to the bound that docs/numerics.md states for it.

A second argument sets the number of samples, and prints what was measured.
"""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import re
import sys
from pathlib import Path

import numpy as np
from harness import function, run, type_of
from mpmath import mp

mp.prec = 120
SAMPLES = int(sys.argv[2]) if len(sys.argv) > 2 else 100
rng = np.random.default_rng(7)


def between(low, high):
    """Half evenly spread, and half evenly in magnitude."""

    def draw(dtype):
        info = np.finfo(dtype)
        bottom, top = max(low, -float(info.max)), min(high, float(info.max))
        even = rng.uniform(max(bottom, -12), min(top, 12), SAMPLES // 2)
        least = max(bottom, float(info.smallest_subnormal))
        ends = np.log2([least, max(top, -bottom)])
        # Most of the range is too small or too large to be interesting.
        count = SAMPLES - len(even)
        wide, narrow = rng.uniform(*ends, count), rng.uniform(*np.clip(ends, -8, 10), count)
        spread = np.exp2(np.where(rng.random(count) < 0.5, wide, narrow))
        spread *= rng.choice([-1 if low < 0 else 1, 1], count)
        return np.clip(np.concatenate([even, spread]), bottom, top).astype(dtype)

    return draw


def unit(dtype):
    """Between -1 and 1, and close to both."""
    x = between(-1, 1)(dtype)
    gap = np.exp2(rng.uniform(-np.finfo(dtype).nmant, -1, SAMPLES))
    return np.where(rng.random(SAMPLES) < 0.3, np.copysign(1 - gap, x), x).astype(dtype)


def whole(low, high):
    return lambda dtype: rng.integers(low, high + 1, SAMPLES).astype(dtype)


def plane(limit):
    def draw(dtype):
        part = between(-limit, limit)
        real = np.finfo(dtype).dtype
        z = part(real).astype(dtype)
        z.imag = np.where(rng.random(SAMPLES) < 0.7, part(real), rng.permutation(part(real)))
        return z

    return draw


def precise(exact):
    """mpmath's complex functions cancel where the parts are far apart in size."""

    def compute(*z):
        with mp.workprec(2400):
            return exact(*z)

    return compute


def hurwitz(s, q):
    # mpmath's error is absolute.
    with mp.workprec(400):
        return mp.zeta(s, q)


ANY, POSITIVE, EXP = between(-np.inf, np.inf), between(0, np.inf), between(-750, 750)
REAL = {
    "atan2": (mp.atan2, ANY, ANY),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), ANY),
    "cosine": (mp.cos, ANY),
    "exp2": (lambda x: mp.power(2, x), between(-1080, 1030)),
    "exponential": (mp.exp, EXP),
    "exponential_minus_one": (mp.expm1, EXP),
    "log": (mp.log, POSITIVE),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log_plus_one": (mp.log1p, between(-0.9999, np.inf)),
    "logistic": (lambda x: 1 / (1 + mp.exp(-x)), EXP),
    "power": (mp.power, between(1e-6, 1e6), between(-40, 40)),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), POSITIVE),
    "sine": (mp.sin, ANY),
    "sqrt": (mp.sqrt, POSITIVE),
    "tan": (mp.tan, ANY),
    "tanh": (mp.tanh, EXP),
    "chlo.acos": (mp.acos, unit),
    "chlo.acosh": (mp.acosh, between(1, np.inf)),
    "chlo.asin": (mp.asin, unit),
    "chlo.asinh": (mp.asinh, ANY),
    "chlo.atan": (mp.atan, ANY),
    "chlo.atanh": (mp.atanh, unit),
    "chlo.bessel_i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), between(-1e30, 1e30)),
    "chlo.cosh": (mp.cosh, EXP),
    "chlo.digamma": (mp.digamma, between(-1000.5, np.inf)),
    "chlo.erf": (mp.erf, between(-30, 30)),
    "chlo.erf_inv": (mp.erfinv, unit),
    "chlo.erfc": (mp.erfc, between(-30, 30)),
    "chlo.lgamma": (lambda x: mp.loggamma(x).real, between(-1000.5, np.inf)),
    "chlo.polygamma": (mp.polygamma, whole(1, 8), between(1e-3, 1e4)),
    "chlo.sinh": (mp.sinh, EXP),
    "chlo.zeta": (hurwitz, between(1.001, 12), between(1e-3, 1e4)),
}
ALL, NEAR = plane(np.inf), plane(700)
COMPLEX = {
    "abs": (abs, ALL),
    "cbrt": (mp.cbrt, ALL),
    "cosine": (mp.cos, NEAR),
    "exponential": (mp.exp, NEAR),
    "exponential_minus_one": (mp.expm1, NEAR),
    "log": (mp.log, ALL),
    "log2": (lambda z: mp.log(z) / mp.ln2, ALL),
    "log_plus_one": (precise(lambda z: mp.log(1 + z)), ALL),
    "rsqrt": (lambda z: 1 / mp.sqrt(z), ALL),
    "sine": (mp.sin, NEAR),
    "sqrt": (mp.sqrt, ALL),
    "tan": (mp.tan, NEAR),
    "tanh": (mp.tanh, NEAR),
    "chlo.acos": (precise(mp.acos), ALL),
    "chlo.acosh": (precise(mp.acosh), ALL),
    "chlo.asin": (precise(mp.asin), ALL),
    "chlo.asinh": (precise(mp.asinh), ALL),
    "chlo.atan": (precise(mp.atan), ALL),
    "chlo.atanh": (precise(mp.atanh), ALL),
    "chlo.cosh": (mp.cosh, NEAR),
    "chlo.sinh": (mp.sinh, NEAR),
}


def read_bounds():
    page = (Path(__file__).parents[3] / "docs" / "numerics.md").read_text()
    rows = re.findall(r"^\| `([\w.]+)` \|" + r" ([\d.]*) ?\|" * 4, page, re.MULTILINE)
    dtypes = np.float32, np.float64, np.complex64, np.complex128
    return {
        (name, dtype): float(bound)
        for name, *bounds in rows
        for dtype, bound in zip(dtypes, bounds)
        if bound
    }


def count_ulps(name, got, exact, arguments):
    info = np.finfo(got.dtype)
    if max(abs(mp.re(exact)), abs(mp.im(exact))) > float(info.max):
        return 0 if np.isinf(got) else np.inf
    if not np.isfinite(got):
        return np.inf
    size = max(abs(exact), float(info.tiny))
    if name in ("chlo.digamma", "chlo.lgamma") and arguments[0] < 0:
        size = max(size, 1)
    return float(
        abs(mp.mpmathify(got.item()) - exact) / mp.ldexp(1, mp.frexp(size)[1] - 1 - info.nmant)
    )


def measure(table, dtype):
    inputs, outputs, lines, cases = [], [], [], []
    for name, (exact, *draws) in table.items():
        arrays = [draw(dtype) for draw in draws]
        result = abs(arrays[0]) if name == "abs" else arrays[0]
        operands = ", ".join(f"%arg{len(inputs) + i}" for i in range(len(arrays)))
        op = name if "." in name else f"stablehlo.{name}"
        types = f"({', '.join(map(type_of, arrays))}) -> {type_of(result)}"
        lines.append(f'%out{len(outputs)} = "{op}"({operands}) : {types}')
        inputs += arrays
        outputs.append(result)
        cases.append((name, exact, arrays))
    results = run(function(inputs, outputs, "\n".join(lines)), *inputs)
    for (name, exact, arrays), values in zip(cases, results):
        errors = []
        for got, *arguments in zip(values, *arrays):
            given = [mp.mpmathify(x.item()) for x in arguments]
            if name in ("chlo.digamma", "chlo.lgamma") and mp.isnpint(given[0]):
                continue
            errors.append((count_ulps(name, got, exact(*given), given), str(arguments)))
        yield name, *max(errors)


bounds = read_bounds()
failures = []
np.seterr(all="ignore")
for table, dtypes in (REAL, [np.float32, np.float64]), (COMPLEX, [np.complex64, np.complex128]):
    for dtype in dtypes:
        for name, error, where in measure(table, dtype):
            line = f"{name} {dtype.__name__}: {error:.2f} ulp at {where}"
            if len(sys.argv) > 2:
                print(line)
            if not error <= bounds.pop((name, dtype), -1):
                failures.append(line)
assert not failures, "\n".join(failures)
assert not bounds, f"stated but not measured: {bounds}"
