"""Stencils on a GPU: their numbers at each kind of boundary, and what they move."""

# REQUIRES: cuda
# RUN: %python %s gpu

import numpy as np
from harness import tensor
from kernels import count, list_kinds

rng = np.random.default_rng(0)


class Field:
    """Records ops on integers as StableHLO, and computes them. Sums wrap, so no error fades."""

    lines = []

    def __init__(self, name, array):
        self.name, self.array, self.type = name, array, tensor(array.shape, array.dtype)

    def emit(self, text, operands, array):
        result = Field(f"%v{len(self.lines)}", array)
        types = ", ".join(x.type for x in operands)
        self.lines.append(f"{result.name} = {text} : ({types}) -> {result.type}")
        return result

    def constant(self, value):
        array = np.int32(value)
        result = Field(f"%v{len(self.lines)}", array)
        self.lines.append(f"{result.name} = stablehlo.constant dense<{value}> : {result.type}")
        return result

    def apply(self, op, other, array):
        return self.emit(f"stablehlo.{op} {self.name}, {other.name}", [self, other], array)

    def __add__(self, other):
        return self.apply("add", other, self.array + other.array)

    def __xor__(self, other):
        return self.apply("xor", other, self.array ^ other.array)

    def __getitem__(self, box):
        ends = (part.indices(size)[:2] for part, size in zip(box, self.array.shape))
        ranges = ", ".join(f"{start}:{stop}" for start, stop in ends)
        return self.emit(f"stablehlo.slice {self.name} [{ranges}]", [self], self.array[box])

    def cut(self, dim, start, stop):
        whole = [slice(None)] * self.array.ndim
        return self[(*whole[:dim], slice(start, stop), *whole[dim + 1 :])]

    def join(self, other, dim):
        text = f"stablehlo.concatenate {self.name}, {other.name}, dim = {dim}"
        return self.emit(text, [self, other], np.concatenate([self.array, other.array], dim))

    def pad(self, low, high):
        fill = self.constant(7)
        text = f"stablehlo.pad {self.name}, {fill.name}, low = {low}, high = {high}"
        array = np.pad(self.array, list(zip(low, high)), constant_values=7)
        return self.emit(f"{text}, interior = {[0] * len(low)}", [self, fill], array)

    def roll(self, shift, dim):
        return self.cut(dim, -shift, None).join(self.cut(dim, None, -shift), dim)

    def set_inside(self, other):
        one, array = self.constant(1), self.array.copy()
        array[1:-1, 1:-1] = other.array
        text = f"stablehlo.dynamic_update_slice {self.name}, {other.name}, {one.name}, {one.name}"
        return self.emit(text, [self, other, one, one], array)


def expect_tiles(step, shape, trips, most=None, fields=1, sources=0):
    """`step` takes the fields and the sources, and gives the next fields."""
    arrays = [rng.integers(0, 2**31, shape, np.int32) for _ in range(fields + sources)]
    state = arrays[:fields]
    for _ in range(trips):
        Field.lines.clear()
        names = [f"%u{i}" if i < fields and trips > 1 else f"%arg{i}" for i in range(len(arrays))]
        results = step(*map(Field, names, state + arrays[fields:]))
        state = [result.array for result in results]
    body, types = "\n".join(Field.lines), ", ".join(["tensor<i32>", *(x.type for x in results)])
    if trips == 1:
        body = body.replace(f"{results[0].name} =", "%out0 =")
    else:
        body = f"""%zero = stablehlo.constant dense<0> : tensor<i32>
          %one = stablehlo.constant dense<1> : tensor<i32>
          %trips = stablehlo.constant dense<{trips}> : tensor<i32>
          %last, {", ".join(f"%out{i}" for i in range(fields))} = stablehlo.while(
              %i = %zero, {", ".join(f"%u{i} = %arg{i}" for i in range(fields))}) : {types} cond {{
            %more = stablehlo.compare LT, %i, %trips : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %more : tensor<i1>
          }} do {{
            {body}
            %j = stablehlo.add %i, %one : tensor<i32>
            stablehlo.return %j, {", ".join(x.name for x in results)} : {types}
          }}"""
    stats = count(body, arrays, state)
    moved = sum(kernel["global_bytes"] for kernel in stats["kernels"])
    assert list_kinds(stats) == {"stencil"}, stats
    if most:
        assert moved <= most * sum(x.nbytes for x in arrays + state), stats
    else:
        assert stats["launches"] <= trips // 2, stats


def cross(p):
    return p[:-2, 1:-1] + p[2:, 1:-1] ^ p[1:-1, :-2] + p[1:-1, 2:]


def around(u):
    total = u
    for dim in range(u.array.ndim):
        total = total + u.roll(1, dim) ^ u.roll(-1, dim)
    return total


def relax(u, source):
    return u.set_inside(cross(u) + source[1:-1, 1:-1])


def repeat_edges(u):
    for dim in (0, 1):
        u = u.cut(dim, None, 1).join(u, dim).join(u.cut(dim, -1, None), dim)
    return u


# Untiled, each trip would move three or four times the data.
expect_tiles(lambda u: [u + cross(u.pad([1, 1], [1, 1]))], (1024, 1024), 10, 1.5)
expect_tiles(lambda u: [cross(u)], (500, 601), 1, 1.2)
expect_tiles(lambda u: [around(u)], (384, 512), 1, 1.2)
expect_tiles(lambda u: [around(u)], (30011,), 50, 2)
expect_tiles(lambda u: [around(u)], (50, 60, 70), 3, 3 * 2)
# A small array gets small tiles, which occupy the card, so what it saves is launches.
expect_tiles(lambda u: [around(u)], (101, 150), 37)
expect_tiles(lambda u: [u + u.roll(3, 1) ^ u.roll(2, 0)], (90, 130), 9)
expect_tiles(lambda u: [u + cross(repeat_edges(u))], (130, 99), 6)
expect_tiles(lambda u, f: [relax(u, f)], (99, 130), 9, sources=1)
expect_tiles(lambda u, f: [relax(u, f).roll(1, 0)], (99, 130), 9, sources=1)
# A tile that goes around a short dimension several times.
expect_tiles(lambda u: [around(u) + u.cut(0, 1, 2).join(u.cut(0, 1, 2), 0)], (2, 12985), 11)
expect_tiles(lambda old, new: [new, around(new) + old], (120, 120), 12, fields=2)
