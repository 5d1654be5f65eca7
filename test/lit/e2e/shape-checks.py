"""A shape that only the run knows must be the one that the result has."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import unittest

import numpy as np
from harness import check

RESHAPE = '%out0 = stablehlo.dynamic_reshape %arg0, %arg1 : ($arg0, $arg1) -> $out0 loc("fold")'
x = np.arange(6, dtype=np.float32)
check(RESHAPE, [x, np.int32([2, 3])], [x.reshape(2, 3)])
with unittest.TestCase().assertRaisesRegex(RuntimeError, "'fold' is given a shape other than"):
    check(RESHAPE, [x, np.int32([3, 2])], [x.reshape(2, 3)])
