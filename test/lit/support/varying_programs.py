"""Makes random programs that are valid at every size, and exact in any order of evaluation.

A dimension is a number, or an Open. All tensors are of i32, except around a product.
"""

import math
from dataclasses import dataclass

from programs import Builder, array

MAX_ELEMENTS = 1500
I32 = "tensor<i32>"


@dataclass(frozen=True)
class Open:
    """Equal ones are the same size in every run."""

    name: str
    bound: int


def bound(size):
    return size.bound if isinstance(size, Open) else size


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple = ()
    element: str = "i32"

    @property
    def type(self):
        sizes = "".join("?x" if isinstance(size, Open) else f"{size}x" for size in self.shape)
        return f"tensor<{sizes}{self.element}>"

    @property
    def rank(self):
        return len(self.shape)


def replaced(shape, dim, size):
    return (*shape[:dim], size, *shape[dim + 1 :])


class Maker:
    def __init__(self, seed, inputs):
        self.random = Builder(seed)
        self.prefix, self.count = f"p{seed}_", 0
        self.lines, self.visible = [], list(inputs)

    def fresh(self):
        self.count += 1
        return f"{self.prefix}{self.count}"

    def open(self, most):
        return Open(self.fresh(), most)

    def emit(self, op, operands, shape=None, attributes="", element="i32", regions=()):
        shape = operands[0].shape if shape is None else shape
        result = Tensor("%" + self.fresh(), tuple(shape), element)
        self.lines.append(
            f'{result.name} = "stablehlo.{op}"({", ".join(x.name for x in operands)})'
            + (f" ({', '.join(regions)})" if regions else "")
            + f" {{{attributes}}} : ({', '.join(x.type for x in operands)}) -> {result.type}"
        )
        return result

    def region(self, like, build):
        outer, self.lines = self.lines, []
        arguments = [Tensor("%" + self.fresh(), x.shape) for x in like]
        result = build(*arguments)
        body, self.lines = "\n".join(self.lines), outer
        header = f"^bb0({', '.join(f'{x.name}: {x.type}' for x in arguments)}):" if like else ""
        return f"{{ {header}\n{body}\nstablehlo.return {result.name} : {result.type} }}"

    def number(self, value):
        if isinstance(value, Tensor):
            return value
        return self.emit("constant", [], (), f"value = dense<{value}> : {I32}")

    def apply(self, op, *operands):
        return self.emit(op, [self.number(x) for x in operands])

    def compare(self, direction, x, y):
        attribute = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        return self.emit("compare", [x, self.number(y)], None, attribute, "i1")

    def size(self, x, dim):
        return self.emit("get_dimension_size", [x], (), f"dimension = {dim} : i64")

    def sizes(self, x):
        return [self.size(x, dim) for dim in range(x.rank)]

    def vector(self, numbers):
        parts = [self.emit("reshape", [self.number(x)], [1]) for x in numbers]
        return self.emit("concatenate", parts, [len(parts)], "dimension = 0 : i64")

    def spread(self, x, like, dims=()):
        operands = [self.number(x), self.vector(self.sizes(like))]
        attribute = f"broadcast_dimensions = {array(dims)}"
        return self.emit("dynamic_broadcast_in_dim", operands, like.shape, attribute)

    def iota(self, shape, sizes):
        attribute = f"iota_dimension = {self.random.integer(0, len(shape) - 1)} : i64"
        return self.emit("dynamic_iota", [self.vector(sizes)], shape, attribute)

    def like(self, x):
        """Another tensor of that shape."""
        others = [y for y in self.visible if y.shape == x.shape and y != x]
        if others and self.random.chance(0.7):
            return self.random.choose(others)
        return self.iota(x.shape, self.sizes(x))

    def monoid(self):
        op, init = self.random.choose([("add", 0), ("maximum", -(2**31)), ("minimum", 2**31 - 1)])
        zero = self.number(0)
        return self.number(init), self.region([zero, zero], lambda p, q: self.apply(op, p, q))

    def tame(self, x):
        """Small floats, whose sums of products are exact."""
        return self.emit("convert", [self.apply("and", x, self.spread(7, x))], element="f32")


def binary(m, x, dim):
    y = m.like(x) if m.random.chance(0.7) else m.spread(m.size(x, dim), x)
    return m.apply(m.random.choose(["add", "subtract", "multiply", "xor", "maximum"]), x, y)


def transpose(m, x, dim):
    order = m.random.permutation(x.rank)
    return m.emit("transpose", [x], [x.shape[d] for d in order], f"permutation = {array(order)}")


def reverse(m, x, dim):
    return m.emit("reverse", [x], None, f"dimensions = {array([dim])}")


def flatten(m, x, dim):
    """Joins two dimensions, and maybe takes them apart the other way round."""
    if dim + 1 == x.rank:
        return broadcast(m, x, dim)
    sizes, (first, second) = m.sizes(x), x.shape[dim : dim + 2]
    shape, given = [m.open(bound(first) * bound(second))], [m.apply("multiply", *sizes[dim:][:2])]
    if m.random.chance(0.4):
        shape, given = [second, first], [sizes[dim + 1], sizes[dim]]
    operands = [x, m.vector([*sizes[:dim], *given, *sizes[dim + 2 :]])]
    return m.emit("dynamic_reshape", operands, [*x.shape[:dim], *shape, *x.shape[dim + 2 :]])


def broadcast(m, x, dim):
    other = m.random.choose(m.visible)
    sizes = m.sizes(x)
    sizes.insert(dim, m.size(other, 0))
    like = m.iota([*x.shape[:dim], other.shape[0], *x.shape[dim:]], sizes)
    return m.apply("add", like, m.spread(x, like, [d for d in range(like.rank) if d != dim]))


def slice_(m, x, dim):
    size, stride = m.size(x, dim), m.random.choose([1, 1, 2, 3])
    start = m.random.choose([m.apply("minimum", size, 1), m.apply("divide", size, 2), m.number(0)])
    limit = m.apply("maximum", start, m.apply("subtract", size, m.random.integer(0, 2)))
    lists = [([0] * x.rank, start), (m.sizes(x), limit), ([1] * x.rank, stride)]
    operands = [x, *(m.vector(replaced(rest, dim, own)) for rest, own in lists)]
    return m.emit(
        "real_dynamic_slice", operands, replaced(x.shape, dim, m.open(bound(x.shape[dim])))
    )


def pad(m, x, dim):
    half = m.apply("divide", m.size(x, dim), 2)
    amounts = [m.random.choose([0, 1, 2, half]) for _ in range(2)] + [m.random.choose([0, 0, 1])]
    lists = [m.vector(replaced([0] * x.rank, dim, amount)) for amount in amounts]
    shape = replaced(x.shape, dim, m.open(3 * bound(x.shape[dim]) + 4))
    return m.emit("dynamic_pad", [x, m.number(9), *lists], shape)


def concatenate(m, x, dim):
    parts = [x, m.like(x), slice_(m, x, dim)]
    parts = [parts[i] for i in m.random.permutation(3)[: m.random.integer(2, 3)]]
    shape = replaced(x.shape, dim, m.open(3 * bound(x.shape[dim])))
    return m.emit("concatenate", parts, shape, f"dimension = {dim} : i64")


def reduce(m, x, dim):
    init, body = m.monoid()
    kept = [d for d in range(x.rank) if d != dim]
    shape = [x.shape[d] for d in kept]
    total = m.emit("reduce", [x, init], shape, f"dimensions = {array([dim])}", regions=[body])
    return total if kept and m.random.chance(0.5) else m.apply("xor", x, m.spread(total, x, kept))


def window(m, x, dim):
    init, body = m.monoid()
    width, stride = m.random.integer(1, 3), m.random.integer(1, 2)
    padding = replaced([[0, 0]] * x.rank, dim, [m.random.integer(0, width - 1) for _ in range(2)])
    attributes = (
        f"window_dimensions = {array(replaced([1] * x.rank, dim, width))},"
        f" window_strides = {array(replaced([1] * x.rank, dim, stride))},"
        f" padding = dense<{list(padding)}> : tensor<{x.rank}x2xi64>"
    )
    shape = replaced(x.shape, dim, m.open(bound(x.shape[dim]) + 2))
    return m.emit("reduce_window", [x, init], shape, attributes, regions=[body])


def sort(m, x, dim):
    zero, direction = m.number(0), m.random.choose(["LT", "GT"])
    body = m.region([zero, zero], lambda p, q: m.compare(direction, p, q))
    return m.emit("sort", [x], None, f"dimension = {dim} : i64, is_stable = true", regions=[body])


def dot(m, x, dim):
    shape = [x.shape[dim], m.random.integer(1, 5)]
    y = m.iota(shape, [m.size(x, dim), shape[1]])
    numbers = f"lhs_contracting_dimensions = [{dim}], rhs_contracting_dimensions = [0]"
    shape = [*x.shape[:dim], *x.shape[dim + 1 :], shape[1]]
    attribute = f"dot_dimension_numbers = #stablehlo.dot<{numbers}>"
    return m.emit(
        "convert", [m.emit("dot_general", [m.tame(x), m.tame(y)], shape, attribute, "f32")]
    )


def convolve(m, x, dim):
    if x.rank != 3:
        return window(m, x, dim)
    width, stride = m.random.integer(1, 3), m.random.integer(1, 2)
    kernel = m.iota([width, x.shape[2], 2], [width, m.size(x, 2), 2])
    attributes = (
        "dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>,"
        f" window_strides = {array([stride])}, feature_group_count = 1 : i64,"
        f" padding = dense<[[{width // 2}, 1]]> : tensor<1x2xi64>, batch_group_count = 1 : i64"
    )
    shape = [x.shape[0], m.open(bound(x.shape[1]) + 1), 2]
    result = m.emit("convolution", [m.tame(x), m.tame(kernel)], shape, attributes, "f32")
    return m.emit("convert", [result])


def with_a_row(m, x, dim):
    """An indexed dimension may not be empty."""
    amounts = [[0] * x.rank, replaced([0] * x.rank, dim, 1), [0] * x.rank]
    shape = replaced(x.shape, dim, m.open(bound(x.shape[dim]) + 1))
    return m.emit("dynamic_pad", [x, m.number(5), *map(m.vector, amounts)], shape)


def gather(m, x, dim):
    """Some indices are out of range, for the extent but not for the bound."""
    x, indices = with_a_row(m, x, dim), m.random.choose([y for y in m.visible if y.rank == 1])
    numbers = (
        f"offset_dims = {[d for d in range(x.rank) if d != dim]}, collapsed_slice_dims = [{dim}],"
        f" start_index_map = [{dim}], index_vector_dim = 1"
    )
    operands = [x, indices, m.vector(replaced(m.sizes(x), dim, 1))]
    shape = replaced(x.shape, dim, indices.shape[0])
    return m.emit(
        "dynamic_gather", operands, shape, f"dimension_numbers = #stablehlo.gather<{numbers}>"
    )


def scatter(m, x, dim):
    indices = m.random.choose([y for y in m.visible if y.rank == 1])
    base = with_a_row(m, x, dim)
    sizes = replaced(m.sizes(x), dim, m.size(indices, 0))
    updates = m.iota(replaced(x.shape, dim, indices.shape[0]), sizes)
    numbers = (
        f"update_window_dims = {[d for d in range(x.rank) if d != dim]},"
        f" inserted_window_dims = [{dim}], scatter_dims_to_operand_dims = [{dim}],"
        " index_vector_dim = 1"
    )
    attribute = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
    return m.emit("scatter", [base, indices, updates], None, attribute, regions=[m.monoid()[1]])


def update(m, x, dim):
    start = m.random.choose([m.number(m.random.integer(-1, 4)), m.size(m.visible[0], 0)])
    starts = replaced([m.number(0)] * x.rank, dim, start)
    return m.emit("dynamic_update_slice", [x, slice_(m, m.like(x), dim), *starts])


def branch(m, x, dim):
    index = m.apply("remainder", m.size(x, dim), 2)
    regions = [m.region([], lambda op=op: op(m, x, dim)) for op in (reverse, sort)]
    return m.emit("case", [index], x.shape, regions=regions)


def loop(m, x, dim):
    """Takes as many trips as a dimension has elements."""
    count, zero, name = m.size(x, dim), m.number(0), "%" + m.fresh()
    test = m.region([zero, x], lambda i, _: m.compare("LT", i, count))
    outer, m.lines = m.lines, []
    i, y = Tensor("%" + m.fresh()), Tensor("%" + m.fresh(), x.shape)
    step, after = m.apply("add", i, 1), m.apply("add", reverse(m, y, dim), binary(m, y, dim))
    body, m.lines = "\n".join(m.lines), outer
    kinds = f"{I32}, {x.type}"
    m.lines.append(
        f'{name}:2 = "stablehlo.while"({zero.name}, {x.name}) ({test},'
        f" {{ ^bb0({i.name}: {I32}, {y.name}: {x.type}):\n{body}\n"
        f"stablehlo.return {step.name}, {after.name} : {kinds} }}) : ({kinds}) -> ({kinds})"
    )
    return Tensor(f"{name}#1", x.shape)


OPS = [
    *[transpose, reverse, broadcast, slice_, pad, concatenate, window, sort, dot, convolve],
    *[gather, scatter, update, branch, loop],
    *[binary, flatten, reduce] * 2,
]


def make_program(seed, inputs):
    """Its lines, and its result."""
    m = Maker(seed, inputs)
    x = m.random.choose(inputs)
    for _ in range(m.random.integer(2, 5)):
        y = m.random.choose(OPS)(m, x, m.random.integer(0, x.rank - 1))
        if y.rank <= 4 and math.prod(map(bound, y.shape)) <= MAX_ELEMENTS:
            m.visible.append(x := y)
    return m.lines, m.apply("negate", x)
