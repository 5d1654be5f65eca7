"""Random convolutions and their gradients, planned by the real cuDNN.

The values are small integers, so every sum is exact and rounded once.
"""

# REQUIRES: cuda
# RUN: %python %s gpu

import sys

import harness
import ml_dtypes
import numpy as np
from convolutions import Convolution, assemble

rng = np.random.default_rng(int(sys.argv[2]) if sys.argv[2:] else 0)
DTYPES = (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)
FLAGS = ("--libraries", "always", "--deterministic")


def draw(shape, dtype):
    return rng.integers(-2, 3, shape).astype(dtype)


def draw_problem(rank, dtype):
    def choose(*options):
        return tuple(int(x) for x in rng.choice(options, rank))

    groups = int(rng.choice([1, 1, 2, 3]))
    padding = list(zip(choose(-1, 0, 1, 1, 3), choose(-1, 0, 1, 2)))
    convolution = Convolution(
        choose(1, 1, 2, 3), padding, choose(1, 1, 2), choose(*[1] * 7, 2), groups
    )
    depth, width = (int(x) for x in rng.choice([1, 3, 8], 2))
    x = draw((rng.integers(1, 4), *choose(7, 8, 9), groups * depth), dtype)
    return convolution, x, draw((*choose(1, 2, 3), depth, groups * width), dtype)


def check_directions():
    cases = []
    for dtype in DTYPES:
        for rank in (1, 2, 2, 3):
            convolution, x, w = draw_problem(rank, dtype)
            cases += convolution.list_directions(x, w, lambda shape, t=dtype: draw(shape, t))
    harness.check(*assemble(cases), flags=FLAGS)


def check_epilogues():
    lines, inputs, expected = [], [], []
    for i, (dtype, rank) in enumerate((dtype, rank) for dtype in DTYPES for rank in (1, 2, 3)):
        convolution, x, w = draw_problem(rank, dtype)
        bias = draw(w.shape[-1], dtype)
        bias[0] = np.nan
        y = convolution.evaluate(x, w, np.zeros)[0]
        last = f"stablehlo.maximum %s{i}, %z{i}" if i % 4 else f"stablehlo.negate %s{i}"
        lines += [
            convolution.spell(f"%y{i}", f"%arg{3 * i}", f"%arg{3 * i + 1}", (x, w, y)),
            f"%b{i} = stablehlo.broadcast_in_dim %arg{3 * i + 2}, dims = [{rank + 1}]"
            f" : ($arg{3 * i + 2}) -> $out{i}",
            f"%s{i} = stablehlo.add %y{i}, %b{i} : $out{i}",
            f"%z{i} = stablehlo.constant dense<0.0> : $out{i}",
            f"%out{i} = {last} : $out{i}",
        ]
        inputs += [x, w, bias]
        with np.errstate(invalid="ignore"):
            expected.append(np.maximum(y + bias, dtype(0)) if i % 4 else -(y + bias))
    harness.check("\n".join(lines), inputs, expected, flags=FLAGS)


check_directions()
check_epilogues()
