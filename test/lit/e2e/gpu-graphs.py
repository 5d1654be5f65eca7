"""What a run costs the host once it is warm, and that replaying it changes no answer."""

# REQUIRES: cuda
# RUN: %python %s gpu

import numpy as np
from harness import check

SIZE = 10000  # Too large for one block to do a whole loop.
x = np.arange(SIZE, dtype=np.int32)


def count_warm_run(body, inputs, expected, simulator=()):
    """What the fourth run adds. Of its copies, those of inputs and outputs are left out."""
    before, after = {}, {}
    for stats, calls in (before, 3), (after, 4):
        check(body, inputs, expected, stats=stats, calls=calls, simulator=simulator)
    names = "graph_launches", "synchronizations", "allocations", "queued_directly"
    graphs, waits, allocations, direct = (after[name] - before[name] for name in names)
    assert allocations == 0
    return {"graphs": graphs, "waits": waits, "direct": direct - len(inputs) - len(expected)}


ONE_GRAPH = {"graphs": 1, "waits": 1, "direct": 0}

a = (x[:4096] % 5).astype(np.float32).reshape(64, 64)
PRODUCT = "stablehlo.dot_general {}, %arg0, contracting_dims = [1] x [0] : ($arg0, $arg0) -> $arg0"
body = f"""%p = {PRODUCT.format("%arg0")}
           %n = stablehlo.negate %p : $arg0
           %out0 = {PRODUCT.format("%n")}"""
assert count_warm_run(body, [a], [-(a @ a) @ a]) == ONE_GRAPH

# The sum of a vector says when to stop, and the counter which branch to take.
LOOPS = """%zero = stablehlo.constant dense<0> : $arg1
  %one = stablehlo.constant dense<1> : $arg1
  %out0, %out1 = stablehlo.while(%v = %arg0, %i = %zero) : $arg0, $arg1 cond {
    %sum = stablehlo.reduce(%v init: %zero) applies stablehlo.add across dimensions = [0]
        : ($arg0, $arg1) -> $arg1
    %more = stablehlo.compare LT, %sum, %arg1 : ($arg1, $arg1) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %choice = stablehlo.subtract %i, %one : $arg1
    %next = "stablehlo.case"(%choice) ({
      %r = stablehlo.reverse %v, dims = [0] : $arg0
      stablehlo.return %r : $arg0
    }, {
      stablehlo.return %v : $arg0
    }, {
      %s = stablehlo.add %v, %arg0 : $arg0
      stablehlo.return %s : $arg0
    }) : ($arg1) -> $arg0
    %j = stablehlo.add %i, %one : $arg1
    stablehlo.return %next, %j : $arg0, $arg1
  }"""
trips = [x, np.int32(4 * x.sum())], [2 * x[::-1] + 2 * x, np.int32(5)]
assert count_warm_run(LOOPS, *trips) == ONE_GRAPH
assert count_warm_run(LOOPS, [x, np.int32(0)], [x, np.int32(0)]) == ONE_GRAPH
fallback = count_warm_run(LOOPS, *trips, simulator=["--no-conditionals"])
assert fallback["graphs"] == 0 and fallback["waits"] == 12, fallback

# A counted loop is too long for one graph, and still never waited for.
body = """%zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %end = stablehlo.constant dense<700> : tensor<i32>
  %out0, %count = stablehlo.while(%v = %arg0, %i = %zero) : $arg0, tensor<i32> cond {
    %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %v, %arg0 : $arg0
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %j : $arg0, tensor<i32>
  }"""
counted = count_warm_run(body, [x], [701 * x])
assert counted["waits"] == 1 and counted["direct"] == 0 and counted["graphs"] <= 4, counted
