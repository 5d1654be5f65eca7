"""Kernels large enough to treat the border of a pad apart from its interior."""

# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check, tensor

rng = np.random.default_rng(0)

for shape, low, high in [
    ((96, 128), [1, 1], [1, 1]),
    ((101, 133), [0, 19], [3, 0]),
    ((20001,), [37], [2]),
    ((7, 40, 52), [0, 2, 4], [1, 0, 4]),
]:
    x = rng.integers(-99, 99, shape, np.int32)
    padded = np.pad(x, list(zip(low, high)), constant_values=7)
    backwards = [slice(whole - size, whole) for size, whole in zip(shape, padded.shape)]
    forwards = [slice(0, size) for size in shape]
    first, last = (", ".join(f"{s.start}:{s.stop}" for s in part) for part in (forwards, backwards))
    wide = tensor(padded.shape, np.int32)
    check(
        f"""%seven = stablehlo.constant dense<7> : tensor<i32>
            %p = stablehlo.pad %arg0, %seven, low = {low}, high = {high},
                interior = {[0] * len(shape)} : ($arg0, tensor<i32>) -> {wide}
            %a = stablehlo.slice %p [{first}] : ({wide}) -> $arg0
            %b = stablehlo.slice %p [{last}] : ({wide}) -> $arg0
            %out0 = stablehlo.subtract %a, %b : $arg0""",
        [x],
        [padded[tuple(forwards)] - padded[tuple(backwards)]],
    )
