# Sorts, which are always stable, against NumPy.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import sys

import numpy as np
from harness import ELEMENTS, check

rng = np.random.default_rng(0)


def sort(keys, dim, direction):
    key = f"tensor<{ELEMENTS[keys.dtype]}>"
    payload = np.arange(keys.size, dtype=np.int32).reshape(keys.shape)
    order = np.argsort(keys if direction == "LT" else -keys.astype(float), dim, kind="stable")
    check(
        f"""%out0, %out1 = "stablehlo.sort"(%arg0, %arg1) ({{
          ^bb0(%a: {key}, %b: {key}, %i: tensor<i32>, %j: tensor<i32>):
            %r = stablehlo.compare {direction}, %a, %b : ({key}, {key}) -> tensor<i1>
            stablehlo.return %r : tensor<i1>
        }}) {{dimension = {dim} : i64, is_stable = true}} : ($arg0, $arg1) -> ($out0, $out1)""",
        [keys, payload],
        [np.take_along_axis(array, order, dim) for array in (keys, payload)],
    )


# Keys of 64 bits go through the comparator, and narrower ones are packed.
for dtype in (np.float32, np.float64):
    sort(rng.choice([-np.inf, -1.5, -0.0, 0.0, 2, np.inf], (5, 37)).astype(dtype), 1, "LT")
    sort(rng.integers(-9, 9, (3, 50)).astype(dtype), 0, "GT")
    # Longer than what one thread or block sorts.
    sort(rng.integers(0, 999, 20000 if sys.argv[1] == "cpu" else 2100).astype(dtype), 0, "LT")
sort(np.uint32([7, 2**32 - 1, 0, 2**31, 2**32 - 1]), 0, "LT")
sort(np.int8([7, -128, 127, 0, -128]), 0, "GT")
