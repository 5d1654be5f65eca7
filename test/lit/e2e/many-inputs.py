"""Kernels with more buffers than a launch on a GPU has parameters."""

# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check

COUNT = 1500
inputs = list(np.random.default_rng(0).integers(-99, 99, (COUNT, 8)).astype(np.float32))
sums = ["%arg0", *(f"%s{i}" for i in range(1, COUNT - 1)), "%out0"]
lines = [f"{sums[i]} = stablehlo.add {sums[i - 1]}, %arg{i} : $arg0" for i in range(1, COUNT)]
# The third call replays a graph.
check("\n".join(lines), inputs, [np.sum(inputs, axis=0)], calls=3)

names, types = ", ".join(f"%arg{i}" for i in range(COUNT)), ", ".join(["$arg0"] * COUNT)
joined = f"%out0 = stablehlo.concatenate {names}, dim = 0 : ({types}) -> $out0"
check(joined, inputs, [np.concatenate(inputs)])
