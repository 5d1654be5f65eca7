# Reductions, running totals and pooling, against NumPy.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check
from numpy.lib.stride_tricks import sliding_window_view

rng = np.random.default_rng(0)


def region(op):
    return f"""{{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %r = stablehlo.{op} %a, %b : tensor<f32>
        stablehlo.return %r : tensor<f32>
    }}"""


for shape, dims in [((7, 133), [1]), ((300, 33), [0]), ((3, 21, 5), [0, 2]), ((70001,), [0])]:
    x = rng.integers(-9, 9, shape).astype(np.float32)
    check(
        f"""%out0 = "stablehlo.reduce"(%arg0, %arg1) ({region("add")})
            {{dimensions = array<i64: {str(dims)[1:-1]}>}} : ($arg0, $arg1) -> $out0""",
        [x, np.float32(5)],
        [x.sum(tuple(dims)) + np.float32(5)],
    )

# "The last that is not zero" associates but does not commute.
x = (rng.integers(1, 99, (2, 5003)) * (rng.random((2, 5003)) < 0.002)).astype(np.float32)
check(
    """%out0 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [1]
        : ($arg0, $arg1) -> $out0 reducer(%a: tensor<f32>, %b: tensor<f32>) {
      %empty = stablehlo.compare EQ, %b, %arg1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %r = stablehlo.select %empty, %a, %b : tensor<i1>, tensor<f32>
      stablehlo.return %r : tensor<f32>
    }""",
    [x, np.float32(0)],
    [np.float32([row[row != 0][-1] for row in x])],
)

x = rng.integers(-9, 9, (2, 301)).astype(np.float32)
for padding, expected in [([300, 0], x.cumsum(1)), ([0, 300], x[:, ::-1].cumsum(1)[:, ::-1])]:
    check(
        f"""%zero = stablehlo.constant dense<0.0> : tensor<f32>
        %out0 = "stablehlo.reduce_window"(%arg0, %zero) ({region("add")}) {{
          window_dimensions = array<i64: 1, 301>,
          padding = dense<[[0, 0], {padding}]> : tensor<2x2xi64>
        }} : ($arg0, tensor<f32>) -> $out0""",
        [x],
        [expected],
    )

# Max pooling with overlapping windows, and its gradient.
x = rng.permutation(9 * 10).reshape(9, 10).astype(np.float32)
padded = np.pad(x, [(1, 1), (0, 1)], constant_values=-np.inf)
pooled = sliding_window_view(padded, (3, 3))[::2, ::2].max((2, 3))
source = rng.integers(1, 9, pooled.shape).astype(np.float32)
window = """{window_dimensions = array<i64: 3, 3>, window_strides = array<i64: 2, 2>,
             padding = dense<[[1, 1], [0, 1]]> : tensor<2x2xi64>}"""
check(
    f"""%least = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %out0 = "stablehlo.reduce_window"(%arg0, %least) ({region("maximum")}) {window}
        : ($arg0, tensor<f32>) -> $out0
    %out1 = "stablehlo.select_and_scatter"(%arg0, %arg1, %zero) ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %r : tensor<i1>
    }}, {region("add")}) {window} : ($arg0, $arg1, tensor<f32>) -> $out1""",
    [x, source],
    [pooled, ((x[..., None, None] == pooled) * source).sum((2, 3))],
)
