"""What a run costs the host once it is warm, and that replaying it changes no answer."""

# REQUIRES: cuda
# RUN: %python %s gpu

import numpy as np
from harness import check

SIZE = 10000  # Too large for one block to do a whole loop.
x = np.arange(SIZE, dtype=np.int32)


def count_warm_run(body, inputs, expected, simulator=(), flags=()):
    """What the fourth run adds. Of its copies, those of inputs and outputs are left out."""
    before, after = {}, {}
    for stats, calls in (before, 3), (after, 4):
        check(body, inputs, expected, stats=stats, calls=calls, simulator=simulator, flags=flags)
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


def repeat(trips, body, value="%arg0", result="%out0"):
    """`body` takes %v<trips> and gives %next<trips>."""
    scalar, n = "tensor<i32>", trips
    return f"""%zero{n} = stablehlo.constant dense<0> : {scalar}
      %one{n} = stablehlo.constant dense<1> : {scalar}
      %end{n} = stablehlo.constant dense<{n}> : {scalar}
      {result}, %count{n} = stablehlo.while(%v{n} = {value}, %i{n} = %zero{n}) : $arg0, {scalar}
      cond {{
        %more = stablehlo.compare LT, %i{n}, %end{n} : ({scalar}, {scalar}) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        {body}
        %j{n} = stablehlo.add %i{n}, %one{n} : {scalar}
        stablehlo.return %next{n}, %j{n} : $arg0, {scalar}
      }}"""


def rotate(n):
    """A library call in each trip keeps the loop out of a kernel."""
    return f"""%next{n} = stablehlo.dot_general %v{n}, %arg1, contracting_dims = [1] x [0]
        : ($arg0, $arg1) -> $arg0"""


# A counted loop is one graph: written out, as a conditional node, and one within another.
rows, shift = np.arange(7, dtype=np.float32)[None], np.roll(np.eye(7, dtype=np.float32), 1, 1)
calling = {"flags": ["--libraries", "always"]}
for body, trips in [
    (repeat(40, rotate(40)), 40),
    (repeat(2111, rotate(2111)), 2111),
    (repeat(23, repeat(101, rotate(101), "%v23", "%next23")), 23 * 101),
]:
    expected = [np.roll(rows, trips, 1)]
    assert count_warm_run(body, [rows, shift], expected, **calling) == ONE_GRAPH, trips
body, expected = repeat(2111, rotate(2111)), [np.roll(rows, 2111, 1)]
fallback = count_warm_run(body, [rows, shift], expected, ["--no-conditionals"], **calling)
assert fallback["graphs"] == 0 and fallback["waits"] == 1, fallback

# A graph cannot hold cuSOLVER, so the host counts these trips.
body = repeat(9, "%next9 = stablehlo.cholesky %v9, lower = true : $arg0")
squares = np.eye(16, dtype=np.float64) * 2.0**512
counted = count_warm_run(body, [squares], [2 * np.eye(16)], **calling)
assert counted["waits"] < 9 <= counted["direct"], counted
