"""Makes random programs whose results have the same bits however they are compiled."""

import math

from programs import ELEMENTS, MAX_ELEMENTS, Builder, Program, array

UNARY = {
    "f": ["negate", "abs", "floor", "ceil", "sign", "sqrt", "round_nearest_even"],
    "i": ["negate", "not", "popcnt", "count_leading_zeros"],
    "b": ["not"],
}
BINARY = {
    "f": ["add", "subtract", "multiply", "divide", "maximum", "minimum"],
    "i": ["add", "subtract", "multiply", "divide", "remainder", "maximum", "xor", "shift_left"],
    "b": ["and", "or", "xor"],
}


def kind(x):
    return "f" if x.is_float else "b" if x.element == "i1" else "i"


def compare(b, x, y, direction):
    attribute = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
    return b.apply("compare", [x, y], attribute, element="i1")


def unary(b):
    x = b.any()
    b.apply(b.choose(UNARY[kind(x)]), [x])


def binary(b):
    x = b.any()
    op, y = b.choose(BINARY[kind(x)]), b.of(x.shape, x.element)
    # An exact product is the same with and without an FMA.
    operands = [b.tame(x), b.tame(y)] if op == "multiply" else [x, y]
    b.apply(op, operands[:: b.choose([1, -1])])


def select(b):
    x = b.any()
    test = compare(b, x, b.of(x.shape, x.element), b.choose(["LT", "EQ", "NE", "GE"]))
    b.apply("select", [test, x, b.of(x.shape, x.element)])


def convert(b):
    b.convert(b.any(), b.choose(ELEMENTS))


def broadcast(b):
    x = b.any()
    shape, dim = list(x.shape), b.integer(0, x.rank)
    shape.insert(dim, b.shape(1, max(MAX_ELEMENTS // math.prod(shape), 1))[0])
    dims = [d for d in range(len(shape)) if d != dim]
    b.move("broadcast_in_dim", [x], shape, f"broadcast_dimensions = {array(dims)}")


def reshape(b):
    x = b.any()
    shape = [math.prod(x.shape)]
    for _ in range(b.integer(0, 2)):
        size = b.choose([d for d in range(1, shape[-1] + 1) if shape[-1] % d == 0])
        shape[-1:] = [size, shape[-1] // size]
    b.move("reshape", [x], shape)


def transpose(b):
    x = b.any(2)
    order = b.permutation(x.rank)
    b.move("transpose", [x], [x.shape[d] for d in order], f"permutation = {array(order)}")


def reverse(b):
    x = b.any()
    dims = b.permutation(x.rank)[: b.integer(1, 2)]
    b.move("reverse", [x], x.shape, f"dimensions = {array(dims)}")


def slice_(b):
    x = b.any()
    starts = [b.integer(0, size // 3) for size in x.shape]
    limits = [size - b.integer(0, size // 3) for size in x.shape]
    strides = [b.choose([1, 1, 1, 2, 3]) for _ in x.shape]
    b.move(
        "slice",
        [x],
        [len(range(*bounds)) for bounds in zip(starts, limits, strides)],
        f"start_indices = {array(starts)}, limit_indices = {array(limits)},"
        f" strides = {array(strides)}",
    )


def pad(b):
    x = b.any()
    low, high = ([b.choose([0, 0, 1, 3, -(size // 3)]) for size in x.shape] for _ in range(2))
    inner = [b.choose([0, 0, 0, 1, 2]) for _ in x.shape]
    b.apply(
        "pad",
        [x, b.source((), x.element)],
        f"edge_padding_low = {array(low)}, edge_padding_high = {array(high)},"
        f" interior_padding = {array(inner)}",
        [s + p + q + (s - 1) * i for s, p, q, i in zip(x.shape, low, high, inner)],
    )


def replaced(shape, dim, size):
    return [*shape[:dim], size, *shape[dim + 1 :]]


def concatenate(b):
    x = b.any()
    dim = b.integer(0, x.rank - 1)
    sizes = [b.choose([1, 2, 5, x.shape[dim]]) for _ in range(b.integer(1, 2))]
    parts = [x, *(b.of(replaced(x.shape, dim, size), x.element) for size in sizes)]
    shape = replaced(x.shape, dim, x.shape[dim] + sum(sizes))
    parts = [parts[i] for i in b.permutation(len(parts))]
    b.apply("concatenate", parts, f"dimension = {dim} : i64", shape)


def part_of(b, x):
    return [b.choose([size, b.integer(1, size)]) for size in x.shape]


def dynamic_slice(b):
    x = b.any()
    sizes, starts = part_of(b, x), [b.of((), "i32") for _ in x.shape]
    b.move("dynamic_slice", [x, *starts], sizes, f"slice_sizes = {array(sizes)}")


def dynamic_update_slice(b):
    x = b.any()
    operands = [x, b.of(part_of(b, x), x.element), *(b.of((), "i32") for _ in x.shape)]
    b.apply("dynamic_update_slice", operands, shape=x.shape, element=x.element)


def index_slices(b, x):
    """Indices, the shape of the slices, their sizes, and the five lists of dimensions."""
    order, sizes = b.permutation(x.rank), part_of(b, x)
    indexed = order[: b.integer(1, 2)]
    batching = order[len(indexed) :][: b.integer(0, 1)]
    collapsed = sorted(d for d in indexed if b.chance(0.6))
    picking = [*(x.shape[d] for d in batching), b.choose([1, 3, 9])]
    window = [size for d, size in enumerate(sizes) if d not in collapsed + batching]
    sizes = [1 if d in collapsed + batching else size for d, size in enumerate(sizes)]
    rank = len(picking) + len(window)
    offsets = sorted(b.permutation(rank)[: len(window)])
    indices = b.of([*picking, len(indexed)], b.choose(["i32", "i64", "ui8"]))
    shape = [(window if d in offsets else picking).pop(0) for d in range(rank)]
    return indices, shape, sizes, [offsets, collapsed, batching, [0] * len(batching), indexed]


def dimension_numbers(fields, lists, indices):
    given = "".join(f"{name} = {dims}, " for name, dims in zip(fields.split(), lists) if dims)
    return f"<{given}index_vector_dim = {indices.rank - 1}>"


def gather(b):
    x = b.any()
    indices, shape, sizes, lists = index_slices(b, x)
    fields = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims"
    numbers = dimension_numbers(f"{fields} start_index_map", lists, indices)
    attributes = f"dimension_numbers = #stablehlo.gather{numbers}, slice_sizes = {array(sizes)}"
    b.move("gather", [x, indices], shape, attributes)


def monoid(b, x):
    """An operand that can be combined in any order, and the region that combines it."""
    op = b.choose(["and", "or"] if x.element == "i1" else ["add", "add", "maximum", "minimum"])
    if op == "add" and x.is_float:
        x = b.convert(b.tame(x), b.choose(["f32", "f32", "f64"]))
    return x, b.region([((), x.element)] * 2, lambda p, q: [b.apply(op, [p, q])])


def scatter(b):
    x, region = monoid(b, b.any())
    indices, shape, _, lists = index_slices(b, x)
    fields = "update_window_dims inserted_window_dims input_batching_dims"
    fields += " scatter_indices_batching_dims scatter_dims_to_operand_dims"
    numbers = dimension_numbers(fields, lists, indices)
    operands = [x, indices, b.tame(b.of(shape, x.element))]
    attributes = f"scatter_dimension_numbers = #stablehlo.scatter{numbers}"
    b.emit("scatter", operands, [b.fresh(x.shape, x.element)], attributes, [region])


def reduce(b):
    x, region = monoid(b, b.any())
    dims = [x.rank - 1] if b.chance(0.5) else b.permutation(x.rank)[: b.integer(1, 3)]
    kept = [d for d in range(x.rank) if d not in dims]
    result = b.fresh([x.shape[d] for d in kept], x.element)
    operands = [x, b.source((), x.element, is_tame=True)]
    b.emit("reduce", operands, [result], f"dimensions = {array(dims)}", [region])
    if b.chance(0.5):
        attributes = f"broadcast_dimensions = {array(kept)}"
        spread = b.move("broadcast_in_dim", [result], x.shape, attributes)
        b.apply(BINARY[kind(x)][0], [spread, x])


def window_over(b, shape, dilates):
    """Sizes, strides, padding, both dilations, and the number of positions."""
    rows = []
    for size in shape:
        window, stride = b.integer(1, min(size, 3)), b.choose([1, 1, 2, 3])
        base, spread = (b.choose([1, 1, 2]) if dilates else 1 for _ in range(2))
        span, dilated = (window - 1) * spread + 1, (size - 1) * base + 1
        low = b.integer(-(size > 4), window - 1)
        high = max(b.integer(0, window - 1), span - dilated - low)
        count = (dilated + low + high - span) // stride + 1
        rows.append((window, stride, [low, high], base, spread, count))
    sizes, strides, padding, bases, spreads, counts = map(list, zip(*rows))
    common = f"window_strides = {array(strides)}, padding = dense<{padding}>"
    return sizes, f"{common} : tensor<{len(shape)}x2xi64>", bases, spreads, counts


def reduce_window(b):
    x, region = monoid(b, b.any())
    sizes, common, bases, spreads, counts = window_over(b, x.shape, dilates=x.rank < 3)
    attributes = (
        f"window_dimensions = {array(sizes)}, {common},"
        f" base_dilations = {array(bases)}, window_dilations = {array(spreads)}"
    )
    operands = [x, b.constant((), x.element, 0)]
    b.emit("reduce_window", operands, [b.fresh(counts, x.element)], attributes, [region])


def select_and_scatter(b):
    x, region = monoid(b, b.any())
    sizes, common, _, _, counts = window_over(b, x.shape, dilates=False)
    choice = b.region([((), x.element)] * 2, lambda p, q: [compare(b, p, q, "GE")])
    operands = [x, b.tame(b.of(counts, x.element)), b.constant((), x.element, 0)]
    attributes = f"window_dimensions = {array(sizes)}, {common}"
    results = [b.fresh(x.shape, x.element)]
    b.emit("select_and_scatter", operands, results, attributes, [choice, region])


def sort(b):
    x = b.tame(b.any())
    operands, direction = [x, b.of(x.shape, b.choose(ELEMENTS))], b.choose(["LT", "GT"])
    scalars = [((), value.element) for value in operands for _ in range(2)]
    region = b.region(scalars, lambda p, q, *_: [compare(b, p, q, direction)])
    attributes = f"dimension = {b.integer(0, x.rank - 1)} : i64, is_stable = true"
    results = [b.fresh(x.shape, value.element) for value in operands]
    b.emit("sort", operands, results, attributes, [region])


def dot_general(b):
    x = b.tame(b.any())
    order = b.permutation(x.rank)
    summed = order[: b.integer(1, 2)]
    batch = order[len(summed) :][: b.integer(0, 1)]
    sizes = [*(x.shape[d] for d in batch + summed), b.choose([1, 2, 5, 17, 35])]
    places = b.permutation(len(sizes))
    y = b.tame(b.of([sizes[places.index(d)] for d in range(len(sizes))], x.element))
    lists = {
        "lhs_batching": batch,
        "rhs_batching": places[: len(batch)],
        "lhs_contracting": summed,
        "rhs_contracting": places[len(batch) : -1],
    }
    numbers = ", ".join(f"{name}_dimensions = {dims}" for name, dims in lists.items() if dims)
    free = [d for d in range(x.rank) if d not in batch + summed]
    shape = [*(x.shape[d] for d in batch + free), sizes[-1]]
    b.apply("dot_general", [x, y], f"dot_dimension_numbers = #stablehlo.dot<{numbers}>", shape)


def convolution(b):
    x = b.tame(b.any(3))
    spatial = [str(d) for d in range(x.rank - 2)]
    layouts = [[*ends, *spatial] for ends in ("bf", "io", "bf")]
    layouts = [[labels[d] for d in b.permutation(x.rank)] for labels in layouts]
    given = dict(zip(layouts[0], x.shape))
    sizes, common, bases, spreads, counts = window_over(b, [given[d] for d in spatial], x.rank < 5)
    groups, split = {"b": 1, "f": 1}, b.choose("bff")
    groups[split] = b.choose([d for d in (1, 1, 2, 3, 8) if given[split] % d == 0])
    features = groups[split] * b.choose([1, 2, 5])
    kernel = {"i": given["f"] // groups["f"], "o": features, **dict(zip(spatial, sizes))}
    output = {"b": given["b"] // groups["b"], "f": features, **dict(zip(spatial, counts))}
    reversal = ", ".join(b.choose(["true", "false"]) for _ in spatial)
    b.apply(
        "convolution",
        [x, b.tame(b.of([kernel[label] for label in layouts[1]], x.element))],
        "dimension_numbers = #stablehlo.conv<[{}]x[{}]->[{}]>, ".format(*map(", ".join, layouts))
        + f"{common}, lhs_dilation = {array(bases)}, rhs_dilation = {array(spreads)},"
        f" window_reversal = array<i1: {reversal}>, batch_group_count = {groups['b']} : i64,"
        f" feature_group_count = {groups['f']} : i64",
        [output[label] for label in layouts[2]],
    )


def compute(b, like):
    add_ops(b, b.integer(1, 3), SIMPLE_OPS)
    return [b.of(x.shape, x.element) for x in like]


def loop(b):
    x = b.any()
    carried = [b.constant((), "i32", 0), x, b.choose([b.any(), b.of(x.shape, x.element)])]
    kinds = [(value.shape, value.element) for value in carried]
    limit = b.constant((), "i32", b.integer(0, 3))
    if b.chance(0.3):
        limit = b.apply("minimum", [b.of((), "i32"), limit])

    def step(i, *rest):
        return [b.apply("add", [i, b.constant((), "i32", 1)]), *compute(b, rest)]

    regions = [b.region(kinds, lambda i, *_: [compare(b, i, limit, "LT")]), b.region(kinds, step)]
    b.emit("while", carried, [b.fresh(*kind) for kind in kinds], regions=regions)


def case(b):
    like, index = [b.any(), b.any()], b.of((), "i32")
    regions = [b.region([], lambda: compute(b, like)) for _ in range(2)]
    b.emit("case", [index], [b.fresh(x.shape, x.element) for x in like], regions=regions)


SIMPLE_OPS = [
    *[unary, select, convert, broadcast, reverse, slice_, pad, concatenate, dynamic_slice],
    *[gather, scatter, dot_general],
    *[binary, binary, reshape, transpose, reduce, dynamic_update_slice] * 2,
]
OPS = [*SIMPLE_OPS, reduce_window, select_and_scatter, sort, convolution, loop, case]


def add_ops(b, count, ops):
    for _ in range(count):
        b.choose(ops)(b)
        # What grew too large is used no further.
        b.visible[:] = [x for x in b.visible if math.prod(x.shape) <= MAX_ELEMENTS and x.rank <= 4]


def make_program(seed):
    b = Builder(seed)
    add_ops(b, b.integer(2, 8), OPS)
    computed = [value for statement in b.statements for value in statement.results]
    outputs = [*computed[-1:], *(b.choose(b.visible or computed) for _ in range(b.integer(1, 2)))]
    return Program(b.inputs, b.statements, outputs).pruned()
