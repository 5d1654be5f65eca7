# Results too large for the cache are stored past it, and transposes go tile by tile.
# RUN: %python %s cpu

import numpy as np
from harness import check

rng = np.random.default_rng(0)
for shape, dtype in [((1040, 2064), np.float32), ((1031, 1029), np.float64), ((70, 133), np.int8)]:
    x = rng.integers(-99, 99, shape).astype(dtype)
    check(
        """%out0 = stablehlo.transpose %arg0, dims = [1, 0] : ($arg0) -> $out0
        %out1 = stablehlo.negate %arg0 : $arg0
        %out2 = stablehlo.reshape %arg0 : ($arg0) -> $out2""",
        [x],
        [x.T, -x, x.ravel()],
    )
