"""Reductions and scans of any body on a GPU: their numbers, and that no thread is long."""

# REQUIRES: cuda
# RUN: %python %s gpu

import numpy as np
from harness import ELEMENTS, function, run, tensor, type_of
from kernels import expect_short, region

rng = np.random.default_rng(0)


def argmax(x, dim):
    """As JAX writes it: the first NaN wins, and then the first of the largest."""
    places = tensor(x.shape, np.int32)
    body = f"""
      %i = stablehlo.iota dim = {dim} : {places}
      %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %out0, %out1 = stablehlo.reduce(%arg0 init: %least), (%i init: %zero)
          across dimensions = [{dim}]
          : ($arg0, {places}, tensor<f32>, tensor<i32>) -> ($out0, $out1)
        reducer(%a: tensor<f32>, %b: tensor<f32>) (%p: tensor<i32>, %q: tensor<i32>) {{
        %more = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %nan = stablehlo.compare NE, %a, %a : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %same = stablehlo.compare EQ, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %first = stablehlo.compare LT, %p, %q : (tensor<i32>, tensor<i32>) -> tensor<i1>
        %wins = stablehlo.or %more, %nan : tensor<i1>
        %tie = stablehlo.and %same, %first : tensor<i1>
        %stays = stablehlo.or %wins, %tie : tensor<i1>
        %v = stablehlo.select %wins, %a, %b : tensor<i1>, tensor<f32>
        %w = stablehlo.select %stays, %p, %q : tensor<i1>, tensor<i32>
        stablehlo.return %v, %w : tensor<f32>, tensor<i32>
      }}"""
    expect_short(body, [x], [x.max(dim), x.argmax(dim).astype(np.int32)])


for shape, dim in [
    ((3, 50021), 1),
    ((300, 100), 1),
    ((9001, 5), 0),
    ((2, 700, 36), 1),
    ((2000, 2), 0),
]:
    x = rng.integers(0, 99, shape).astype(np.float32)
    x[rng.random(shape) < 1 / shape[dim]] = np.nan
    argmax(x, dim)

# Maps x -> a x + b compose in any grouping but in only one order. An element that is out of place,
# or an initial value that counts twice, changes the result.
COMPOSE = """{
  ^bb0(%a: tensor<ui32>, %b: tensor<ui32>, %c: tensor<ui32>, %d: tensor<ui32>):
    %scale = stablehlo.multiply %a, %c : tensor<ui32>
    %moved = stablehlo.multiply %b, %c : tensor<ui32>
    %shift = stablehlo.add %moved, %d : tensor<ui32>
    stablehlo.return %scale, %shift : tensor<ui32>, tensor<ui32>
}"""


def make_maps(shape):
    return [rng.integers(0, 2**32, shape, np.uint32) | np.uint32(low) for low in (1, 0)]


def compose_all(a, b):
    """Every prefix, along the last axis, by doubling."""
    a, b, gap = a.copy(), b.copy(), 1
    while gap < a.shape[-1]:
        b[..., gap:] += b[..., :-gap] * a[..., gap:]
        a[..., gap:] = a[..., gap:] * a[..., :-gap]
        gap *= 2
    return a, b


for shape, dims in [
    ((2, 40009), [1]),
    ((70, 3, 18), [0, 2]),
    ((600, 3, 50), [0, 2]),
    ((4099, 6), [0]),
]:
    maps = make_maps(shape)
    lines = (np.moveaxis(x, dims, range(-len(dims), 0)) for x in maps)
    a, b = (x[:, -1] for x in compose_all(*(x.reshape(len(x), -1) for x in lines)))
    expect_short(
        f"""%out0, %out1 = "stablehlo.reduce"(%arg0, %arg1, %arg2, %arg3) ({COMPOSE})
            {{dimensions = array<i64: {str(dims)[1:-1]}>}}
            : ($arg0, $arg1, $arg2, $arg3) -> ($out0, $out1)""",
        [*maps, np.uint32(3), np.uint32(5)],
        [3 * a, 5 * a + b],
    )

# Many short lines are shared as one.
x = rng.integers(-9, 9, (900, 2, 17), np.int32)
expect_short(
    f"""%out0 = "stablehlo.reduce"(%arg0, %arg1) ({region("i32", "add")})
        {{dimensions = array<i64: 0, 2>}} : ($arg0, $arg1) -> $out0""",
    [x, np.int32(7)],
    [x.sum((0, 2), np.int32) + 7],
)


def scan_window(shape, dim, is_backward):
    sizes, padding = [1] * len(shape), [[0, 0] for _ in shape]
    sizes[dim], padding[dim][is_backward] = shape[dim], shape[dim] - 1
    return f"""{{window_dimensions = array<i64: {str(sizes)[1:-1]}>,
                padding = dense<{padding}> : tensor<{len(shape)}x2xi64>}}"""


# Rows that share a warp, one tile, vectors, columns, and one, two and three levels of totals.
for shape, dim, is_backward in [
    ((37, 70), 1, False),
    ((3, 3001), 1, True),
    ((2, 20000), 1, True),
    ((2, 9001, 3), 1, False),
    ((8300, 33), 0, False),
]:
    maps = make_maps(shape)
    lines = [np.moveaxis(x, dim, -1) for x in maps]
    if is_backward:
        a = np.cumprod(lines[0][..., ::-1], -1, np.uint32)[..., ::-1]
        later = np.concatenate([a[..., 1:], np.ones_like(a[..., :1])], -1)
        totals = a, np.cumsum((lines[1] * later)[..., ::-1], -1, np.uint32)[..., ::-1]
    else:
        totals = compose_all(*lines)
    expect_short(
        f"""%one = stablehlo.constant dense<1> : tensor<ui32>
        %zero = stablehlo.constant dense<0> : tensor<ui32>
        %out0, %out1 = "stablehlo.reduce_window"(%arg0, %arg1, %one, %zero) ({COMPOSE})
            {scan_window(shape, dim, is_backward)}
            : ($arg0, $arg1, tensor<ui32>, tensor<ui32>) -> ($out0, $out1)""",
        maps,
        [np.moveaxis(x, -1, dim) for x in totals],
        "scan",
    )


def spell_sums(x):
    element, zero = ELEMENTS[x.dtype], "(0.0, 0.0)" if x.dtype.kind == "c" else "0.0"
    return f"""%zero = stablehlo.constant dense<{zero}> : tensor<{element}>
        %out0 = "stablehlo.reduce_window"(%arg0, %zero) ({region(element, "add")})
            {scan_window(x.shape, 0, False)} : ({type_of(x)}, tensor<{element}>) -> {type_of(x)}"""


x = rng.integers(-9, 9, (9000, 2)).astype(np.float64).view(np.complex128)[:, 0]
expect_short(spell_sums(x), [x], [x.cumsum()], "scan")

x = rng.integers(-9, 9, 9000, np.int32)
expect_short(
    """%out0, %out1 = chlo.scan(%arg0) inits (%arg1) dimension=0
        attributes {is_associative = true} {
    ^bb0(%x: $arg1, %sum: $arg1):
      %next = stablehlo.add %x, %sum : $arg1
      stablehlo.return %next, %next : $arg1, $arg1
    } : ($arg0, $arg1) -> ($out0, $out1)""",
    [x, np.int32(5)],
    [x.cumsum(dtype=np.int32) + 5, x.sum(dtype=np.int32) + 5],
    "scan",
)

# One pass over the data, and the same bits in whatever order the blocks run.
x = rng.standard_normal(100_000, np.float32)
sums = x.cumsum(dtype=np.float64).astype(np.float32)
stats = expect_short(spell_sums(x), [x], [sums], "scan", atol=1e-3)
assert sum(kernel["global_bytes"] for kernel in stats["kernels"]) < 2.1 * x.nbytes, stats
text = function([x], [x], spell_sums(x))
assert len({run(text, x, simulator=["--seed", seed])[0].tobytes() for seed in (1, 2, 3)}) == 1

# The gradient of a maximum over wide windows goes to the first of equal elements.
x = rng.integers(0, 9, (2, 20000)).astype(np.float32)
expected = np.zeros_like(x)
expected[[0, 1], x.argmax(1)] = [3, 4]
expect_short(
    f"""%zero = stablehlo.constant dense<0.0> : tensor<f32>
    %out0 = "stablehlo.select_and_scatter"(%arg0, %arg1, %zero) ({{
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %r = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
        stablehlo.return %r : tensor<i1>
    }}, {region("f32", "add")}) {{window_dimensions = array<i64: 1, 20000>,
        window_strides = array<i64: 1, 20000>}} : ($arg0, $arg1, tensor<f32>) -> $out0""",
    [x, np.float32([[3], [4]])],
    [expected],
)
