# Loops and branches, whose values share buffers.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import check

# The carried values swap places, and the trip count is known only at run time.
check(
    """%one = stablehlo.constant dense<1> : tensor<i32>
    %out0, %out1, %n = stablehlo.while(%a = %arg0, %b = %arg1, %i = %arg2)
        : $arg0, $arg1, tensor<i32>
    cond {
      %more = stablehlo.compare GE, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %sum = stablehlo.add %a, %b : $arg0
      %next = stablehlo.subtract %i, %one : tensor<i32>
      stablehlo.return %b, %sum, %next : $arg0, $arg1, tensor<i32>
    }""",
    [np.int32([0, 2]), np.int32([1, 1]), np.int32(10)],
    [np.int32([55, 123]), np.int32([89, 199])],
)

# An index out of range takes the last branch, and a start out of range is clamped.
x = np.float32([1, 2, 3, 4])
for index, expected in [(0, -x), (1, [1, 9, 9, 4]), (7, [1, 2, 9, 9]), (-1, [9, 9, 3, 4])]:
    check(
        """%nines = stablehlo.constant dense<9.0> : tensor<2xf32>
        %out0 = "stablehlo.case"(%arg1) ({
          %r = stablehlo.negate %arg0 : $arg0
          stablehlo.return %r : $arg0
        }, {
          %r = stablehlo.dynamic_update_slice %arg0, %nines, %arg1
              : ($arg0, tensor<2xf32>, $arg1) -> $arg0
          stablehlo.return %r : $arg0
        }) : ($arg1) -> $out0
        %out1 = stablehlo.add %arg0, %arg0 : $arg0""",
        [x, np.int32(index)],
        [np.float32(expected), 2 * x],
    )
