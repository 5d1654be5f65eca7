"""The ops that import expands into others, against NumPy."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import ml_dtypes
import numpy as np
from harness import check, type_of

rng = np.random.default_rng(5)


def floats(*shape):
    return rng.normal(size=shape)


def check_op(op, attributes, inputs, expected, rtol=1e-12):
    operands = ", ".join(f"%arg{i}" for i in range(len(inputs)))
    results = ", ".join(f"%out{i}" for i in range(len(expected)))
    types = [", ".join(type_of(np.asarray(x)) for x in xs) for xs in (inputs, expected)]
    body = f'{results} = "{op}"({operands}) {{{attributes}}} : ({types[0]}) -> ({types[1]})'
    check(body, inputs, expected, rtol=rtol, atol=1e-13)


def test_einsum():
    for config, *shapes in [
        ("bik,kjb->jbi", (2, 3, 4), (4, 5, 2)),
        ("...ii,xi->i...", (2, 3, 3), (4, 3)),
        ("abc->ca", (2, 3, 4)),
    ]:
        inputs = [floats(*shape) for shape in shapes]
        op = "stablehlo.einsum" if len(inputs) == 2 else "stablehlo.unary_einsum"
        check_op(op, f'einsum_config = "{config}"', inputs, [np.einsum(config, *inputs)])


def test_deprecated():
    a, v, index = floats(2, 3, 4), floats(4), np.array([[3, 0], [1, 1]], np.int32)
    check_op("stablehlo.dot", "", [a[0], v], [a[0] @ v])
    check_op("stablehlo.broadcast", "broadcast_sizes = array<i64: 2>", [v], [np.stack([v, v])])
    picked = np.stack([a[i][:, index[i]] for i in range(2)])
    check_op("stablehlo.torch_index_select", "dim = 2, batch_dims = 1", [a, index], [picked])


def test_batch_norm():
    x, gradient, scale, offset = floats(4, 3, 5), floats(4, 3, 5), floats(3), floats(3)
    mean, variance = x.mean((0, 2)), x.var((0, 2))

    def normalize(x, scale):
        deviation = np.sqrt(x.var((0, 2), keepdims=True) + 0.25)
        return (x - x.mean((0, 2), keepdims=True)) / deviation * scale[:, None] + offset[:, None]

    def differentiate(at, loss):
        steps = np.eye(at.size).reshape(-1, *at.shape) * 1e-5
        return np.reshape([(loss(at + h) - loss(at - h)) / 2e-5 for h in steps], at.shape)

    op, options = "stablehlo.batch_norm_", "epsilon = 0.25 : f32, feature_index = 1"
    y = normalize(x, scale)
    check_op(op + "training", options, [x, scale, offset], [y, mean, variance])
    check_op(op + "inference", options, [x, scale, offset, mean, variance], [y])
    gradients = [
        differentiate(x, lambda x: np.sum(normalize(x, scale) * gradient)),
        differentiate(scale, lambda scale: np.sum(normalize(x, scale) * gradient)),
        gradient.sum((0, 2)),
    ]
    check_op(op + "grad", options, [x, scale, mean, variance, gradient], gradients, rtol=1e-6)


def test_bitcast():
    for wide, narrow in ("f8", "i2"), ("u4", "u1"), ("c16", "c8"):
        pieces = rng.uniform(1, 60, (3, 8)).astype(narrow)
        words = pieces.view(wide)
        pieces = pieces.reshape(*words.shape, -1)
        check_op("stablehlo.bitcast_convert", "", [words], [pieces], rtol=0)
        check_op("stablehlo.bitcast_convert", "", [pieces], [words], rtol=0)
    byte = np.array([0b10010110, 1], np.uint8)
    bits = np.unpackbits(byte[:, None], 1, bitorder="little").astype(bool)
    check_op("stablehlo.bitcast_convert", "", [byte], [bits])
    check_op("stablehlo.bitcast_convert", "", [bits], [byte])


def test_ragged_dot():
    lhs, rhs, sizes = floats(2, 6, 4), floats(3, 2, 4, 5), np.array([[1, 0, 4], [2, 3, 1]])
    ends = sizes.cumsum(1)[..., None]

    def get_members(length):
        return (ends - sizes[..., None] <= np.arange(length)) & (np.arange(length) < ends)

    def multiply(rhs, dims, expected):
        numbers = f"""#chlo.ragged_dot<lhs_batching_dimensions = [0],
            rhs_batching_dimensions = [{rhs.ndim - 3}], lhs_contracting_dimensions = [2],
            rhs_contracting_dimensions = [{rhs.ndim - 2}], {dims}>"""
        options = f"ragged_dot_dimension_numbers = {numbers}"
        check_op("chlo.ragged_dot", options, [lhs, rhs, sizes], [expected])

    rows = np.einsum("bgm,bmk,gbkn->bmn", get_members(6), lhs, rhs)
    multiply(rhs, "lhs_ragged_dimensions = [1], rhs_group_dimensions = [0]", rows)
    sums = np.einsum("bgk,bmk,bkn->gbmn", get_members(4), lhs, rhs[0])
    multiply(rhs[0], "lhs_ragged_dimensions = [2]", sums)


def test_dot_algorithm():
    a, b = floats(2, 3).astype("f4"), floats(3, 2).astype("f4")
    rounded = [x.astype(ml_dtypes.bfloat16).astype("f4") for x in (a, b)]
    options = """dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
        rhs_contracting_dimensions = [0]>, algorithm = #stablehlo.dot_algorithm<
        lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32,
        lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = %d,
        allow_imprecise_accumulation = false>"""
    check_op("stablehlo.dot_general", options % 1, [a, b], [rounded[0] @ rounded[1]], rtol=1e-5)
    check_op("stablehlo.dot_general", options % 6, [a, b], [a @ b], rtol=1e-5)


def test_mixed_dot():
    options = """dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1],
        rhs_contracting_dimensions = [0]>"""
    a, b = rng.integers(0, 8, (2, 3)), rng.integers(-8, 8, (3, 2))
    for lhs, rhs, result in ("u1", "i1", "i4"), ("f2", "f4", "f8"), ("f4", "c8", "c8"):
        inputs = [a.astype(lhs), b.astype(rhs)]
        check_op("stablehlo.dot_general", options, inputs, [(a @ b).astype(result)])


def test_top_k():
    x = np.array([[1, 7, np.nan, 7, -0.0, 0.0], [6, 5, 4, 3, 2, 9]], np.float32)
    order = np.array([[2, 1, 3, 0, 5], [5, 0, 1, 2, 3]], np.int32)
    check_op("chlo.top_k", "k = 5", [x], [np.take_along_axis(x, order, 1), order])


def test_multiply_high():
    for dtype in np.int8, np.uint32, np.int64, np.uint64:
        x, y = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, 20), dtype)
        high = (x.astype(object) * y.astype(object)) >> (8 * x.itemsize)
        check_op("chlo.mulhi", "", [x, y], [high.astype(dtype)])


def test_broadcasting():
    m, v = floats(3, 1), floats(3)
    check_op("chlo.broadcast_subtract", "", [m, v], [m - v])
    options = """broadcast_dimensions = array<i64: 0>,
        comparison_direction = #chlo<comparison_direction LT>"""
    check_op("chlo.broadcast_compare", options, [v, m], [v[:, None] < m])


def test_map():
    x, table, index = floats(2, 3), floats(5), rng.integers(0, 5, (2, 3))
    check(
        """
        %two = stablehlo.constant dense<2.0> : tensor<f64>
        %out0 = "stablehlo.map"(%arg0) ({
        ^bb0(%x: tensor<f64>):
          %y = chlo.sinh %x : tensor<f64> -> tensor<f64>
          %z = stablehlo.multiply %y, %two : tensor<f64>
          stablehlo.return %z : tensor<f64>
        }) {dimensions = array<i64: 0, 1>} : ($arg0) -> $out0
        %out1 = "stablehlo.map"(%arg2) ({
        ^bb0(%i: tensor<i64>):
          %s = stablehlo.dynamic_slice %arg1, %i, sizes = [1]
              : ($arg1, tensor<i64>) -> tensor<1xf64>
          %r = stablehlo.reshape %s : (tensor<1xf64>) -> tensor<f64>
          stablehlo.return %r : tensor<f64>
        }) {dimensions = array<i64: 0, 1>} : ($arg2) -> $out1
        """,
        [x, table, index],
        [2 * np.sinh(x), table[index]],
        rtol=1e-14,
    )


def test_scan():
    x, start = floats(2, 5), floats(2)
    sums = start[:, None] + x[:, ::-1].cumsum(1)[:, ::-1]
    for promise in ("", ", is_associative = true"):
        check(
            f"""
            %out0, %out1 = chlo.scan(%arg0) inits (%arg1) dimension=1
                attributes {{is_reverse = true{promise}}} {{
            ^bb0(%x: $arg1, %sum: $arg1):
              %next = stablehlo.add %x, %sum : $arg1
              stablehlo.return %next, %next : $arg1, $arg1
            }} : ($arg0, $arg1) -> ($out0, $out1)
            """,
            [x, start],
            [sums, sums[:, 0]],
            rtol=1e-13,
        )


def test_slice_at_a_computed_start():
    x = floats(9)
    check(
        """
        %stride = stablehlo.constant dense<2> : tensor<1xi64>
        %out0 = stablehlo.real_dynamic_slice %arg0, %arg1, %arg2, %stride
            : ($arg0, $arg1, $arg2, tensor<1xi64>) -> $out0
        """,
        [x, [3], [8]],
        [x[3:8:2]],
    )


for name, test in list(globals().items()):
    if name.startswith("test_"):
        test()
