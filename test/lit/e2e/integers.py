# What the specification leaves open for integers, on every target and in the folder.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check

for dtype in (np.int8, np.int32, np.int64):
    least, bits = np.iinfo(dtype).min, np.iinfo(dtype).bits
    check(
        """%out0 = stablehlo.shift_left %arg0, %arg1 : $arg0
        %out1 = stablehlo.shift_right_logical %arg0, %arg1 : $arg0
        %out2 = stablehlo.shift_right_arithmetic %arg0, %arg1 : $arg0""",
        [dtype([-5, -5, 5, 5]), dtype([least, bits, -1, 1])],
        [dtype([0, 0, 0, 10]), dtype([0, 0, 0, 2]), dtype([-1, -1, 0, 2])],
    )
    check(
        """%out0 = stablehlo.divide %arg0, %arg1 : $arg0
        %out1 = stablehlo.remainder %arg0, %arg1 : $arg0""",
        [dtype([7, least, -7]), dtype([0, -1, 2])],
        [dtype([-1, least, -3]), dtype([7, 0, -1])],
    )
    check(
        "%out0 = stablehlo.convert %arg0 : ($arg0) -> $out0",
        [np.float32([np.nan, 1e30, -np.inf, -2.7])],
        [dtype([0, -(least + 1), least, -2])],
    )
