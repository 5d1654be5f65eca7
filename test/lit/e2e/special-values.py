"""Zeros, infinities, NaNs and poles, in the functions that import expands."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import itertools

import ml_dtypes
import numpy as np
from harness import check, function, run, type_of
from mpmath import mp
from numpy import inf, nan

np.seterr(all="ignore")


def apply_all(cases):
    """Each case is an op, its operands and the result that it must give."""
    inputs, lines = [], []
    for number, (op, operands, expected) in enumerate(cases):
        names = ", ".join(f"%arg{len(inputs) + i}" for i in range(len(operands)))
        types = f"({', '.join(map(type_of, operands))}) -> {type_of(expected)}"
        lines.append(f'%out{number} = "{op}"({names}) : {types}')
        inputs += operands
    results = run(function(inputs, [case[2] for case in cases], "\n".join(lines)), *inputs)
    wrong = []
    for (op, operands, expected), actual in zip(cases, results):
        actual = actual.view(expected.dtype).astype(complex)
        expected = expected.astype(complex)
        # Where an operand is not finite, C leaves many signs open.
        is_finite = np.all([np.isfinite(x) for x in operands], axis=0)
        for got, want in (actual.real, expected.real), (actual.imag, expected.imag):
            good = np.isclose(abs(got), abs(want), rtol=1e-5, atol=0, equal_nan=True)
            is_open = ~is_finite & (np.isnan(expected) | (want == 0))
            good &= (np.signbit(got) == np.signbit(want)) | np.isnan(want) | is_open
            wrong += [
                f"{op}{[x[i] for x in operands]} is {actual[i]}, not {expected[i]}"
                for i in np.flatnonzero(~good)
            ]
    assert not wrong, "\n".join(wrong)


EDGES = [0.0, -0.0, 0.5, 1, -1, 2, -2, inf, -inf, nan]
IN_NUMPY = {
    **{f"chlo.a{name}": getattr(np, f"arc{name}") for name in ("cos", "sin", "tan")},
    **{f"chlo.a{name}h": getattr(np, f"arc{name}h") for name in ("cos", "sin", "tan")},
    "chlo.cosh": np.cosh,
    "chlo.sinh": np.sinh,
    "chlo.tan": np.tan,
    "stablehlo.abs": np.abs,
    "stablehlo.cosine": np.cos,
    "stablehlo.exponential": np.exp,
    "stablehlo.log": np.log,
    "stablehlo.sine": np.sin,
    "stablehlo.sqrt": np.sqrt,
    "stablehlo.tanh": np.tanh,
}
GRID = [complex(x, y) for x, y in itertools.product(EDGES, EDGES)]
for values, dtype in (EDGES, "f4"), (EDGES, "f8"), (GRID, "c8"), (GRID, "c16"):
    x = np.array(values, dtype)
    apply_all([(op, [x], exact(x)) for op, exact in IN_NUMPY.items()])

KNOWN = {
    "bessel_i1e": [(0.0, 0.0), (-0.0, -0.0), (inf, 0.0), (nan, nan)],
    "digamma": [(0, nan), (-2, nan), (inf, inf), (-inf, nan), (nan, nan)],
    "erf": [(0.0, 0.0), (-0.0, -0.0), (inf, 1), (-inf, -1), (nan, nan)],
    "erf_inv": [(-0.0, -0.0), (1, inf), (-1, -inf), (2, nan), (inf, nan), (nan, nan)],
    "erfc": [(0, 1), (inf, 0), (-inf, 2), (nan, nan)],
    "lgamma": [
        (0, inf),
        (-0.0, inf),
        (-3, inf),
        (1, 0),
        (2, 0),
        (inf, inf),
        (-inf, inf),
        (nan, nan),
    ],
    "polygamma": [
        *[(n, x, float(mp.polygamma(n, x))) for n, x in [(0, 3), (1, -20.25), (2, -7.75)]],
        *[(1, -2, inf), (2, -2, nan), (1.5, 1, nan), (-1, 1, nan), (1, inf, 0)],
    ],
    "zeta": [
        *[(1, 2, inf), (0.5, 2, nan), (2.5, -1.5, nan), (2, 0, inf), (3, -1, nan)],
        *[(1e30, 1, 1), (1e30, 2, 0), (3, -0.25, float(mp.zeta(3, -0.25))), (nan, 1, nan)],
    ],
}
for dtype in "f4", "f8":
    columns = {name: list(np.array(rows, dtype).T) for name, rows in KNOWN.items()}
    apply_all([(f"chlo.{name}", lists[:-1], lists[-1]) for name, lists in columns.items()])

for dtype in np.float64, np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2:
    info = ml_dtypes.finfo(dtype)
    edges = [
        *EDGES,
        float(info.max),
        float(info.smallest_subnormal),
        -float(info.smallest_subnormal),
    ]
    x, y = np.array(list(itertools.product(edges, edges)), dtype).T
    stepped = np.where(x == y, y, np.nextafter(x, y))
    check("%out0 = chlo.next_after %arg0, %arg1 : $arg0, $arg1 -> $out0", [x, y], [stepped])

z = np.array([0, 0, 0, 1, -8, 2 + 1j, -1 - 3j, 3 + 4j])
w = np.array([0, 2, 1 + 1j, 5 - 2j, 0.5, 0, 1.5 + 2j, 3 - 4j])
check(
    """
    %out0 = stablehlo.power %arg0, %arg1 : $arg0
    %out1 = stablehlo.sign %arg0 : $arg0
    %out2 = stablehlo.maximum %arg0, %arg1 : $arg0
    %out3 = stablehlo.minimum %arg0, %arg1 : $arg0
    %out4 = stablehlo.logistic %arg0 : $arg0
    %out5 = stablehlo.atan2 %arg0, %arg2 : $arg0
    %out6 = stablehlo.clamp %arg1, %arg0, %arg2 : $arg0
    %out7 = chlo.square %arg0 : $arg0 -> $arg0
    %out8 = chlo.conj %arg0 : $arg0 -> $arg0
    """,
    [z, w, w + 9],
    [
        *(z**w, z / np.maximum(abs(z), 1e-300), np.maximum(z, w), np.minimum(z, w)),
        *(1 / (1 + np.exp(-z)), np.arctan(z / (w + 9))),
        *(np.minimum(np.maximum(z, w), w + 9), z * z, z.conj()),
    ],
    rtol=1e-14,
    atol=1e-15,
)
