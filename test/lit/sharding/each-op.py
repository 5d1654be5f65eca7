# RUN: %python %s cpu 0 4
# RUN: %if cuda %{ %python %s gpu 4 5 %}
"""Each kind of op, on random shapes that are cut at random, against JAX on one device."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from meshes import check, constrain, export, make_mesh

MESHES = [{"x": 4}, {"x": 2, "y": 3}, {"x": 2, "y": 2, "z": 2}, {"x": 3}, {"x": 4, "y": 2}]
OPS_IN_A_PROGRAM = 8


class Drawing:
    """The same seed makes the same function, with or without annotations."""

    def __init__(self, seed, mesh):
        self.random, self.cuts = np.random.default_rng(seed), np.random.default_rng([*seed, 1])
        self.mesh, self.inputs, self.given = mesh, [], None

    def size(self):
        return int(self.random.choice([2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 16]))

    def number(self, low, high):
        return int(self.random.integers(low, high + 1))

    def cut(self, x):
        if not self.mesh:
            return x
        spec = [[] for _ in range(x.ndim + 1)]
        for axis in self.cuts.permutation(self.mesh.axis_names):
            spec[min(self.cuts.integers(3 * x.ndim + 1) // 3, x.ndim)].append(str(axis))
        return constrain(x, self.mesh, *(tuple(axes) or None for axes in spec[:-1]))

    def take(self, value):
        self.inputs.append(value)
        return self.cut(jnp.asarray(value) if self.given is None else next(self.given))

    def floats(self, *shape):
        return self.take(self.random.uniform(-1, 1, shape).astype(np.float32))

    def matrix(self, rank=2):
        return self.floats(*(self.size() for _ in range(rank)))

    def indices(self, limit, *shape):
        return self.take(self.random.integers(-1, limit + 1, shape).astype(np.int32))


def pointwise(d):
    x = d.matrix(3)
    return jnp.where(x > 0, x * d.floats(x.shape[1], 1), lax.broadcasted_iota(x.dtype, x.shape, 2))


def constant(d):
    x = d.floats(d.size() * 9, d.size())
    return x * d.random.uniform(-1, 1, x.shape).astype(np.float32)


def weights(d):
    x = d.floats(d.size(), d.size() * 5)
    return x @ d.cut(jnp.float32(d.random.uniform(-1, 1, (x.shape[1], d.size() * 7))))


def reductions(d):
    x, axis = d.matrix(3), d.number(0, 2)
    return (
        x.sum(axis),
        x.max(axis),
        (x + 1).prod(axis),
        x.argmin(axis),
        (x > -0.9).all(axis),
        x.mean(),
    )


def first_nan(d):
    x = d.matrix()
    return jnp.where(x > 0.5, np.nan, x).argmax(0), x.round().argmax(1)


def started_sum(d):
    return lax.reduce(d.matrix(), np.float32(-3), lax.max, [0]), jax.nn.softmax(d.matrix())


def product(d):
    x = d.matrix(3)
    return jnp.einsum("bik,bkj->bij", x, d.floats(x.shape[0], x.shape[2], d.size()))


def reshape(d):
    a, b, c = d.size(), d.size(), d.size()
    return (
        d.floats(a, b, c).reshape(a * b, c),
        d.floats(a, b * c).reshape(a, b, c),
        d.floats(a, b).reshape(b, a),
    )


def transpose(d):
    return d.matrix(3).transpose(d.random.permutation(3))


def slices(d):
    x = d.matrix()
    return (
        x[d.number(0, x.shape[0] - 1) :: d.number(1, 3), : d.number(1, x.shape[1])],
        x[::-1],
        x[-1],
    )


def pad(d):
    return lax.pad(
        d.matrix(), 0.5, [(d.number(-1, 5), d.number(0, 5), d.number(0, 2)) for _ in "ij"]
    )


def join(d):
    x = d.matrix()
    others = [d.floats(d.size(), x.shape[1]) for _ in "ab"]
    return jnp.concatenate([x, *others]), jnp.roll(x, d.number(-5, 5), 0)


def window(d):
    x = d.floats(d.size() + 4, d.size() + 4)
    sizes, strides = ([d.number(1, 3) for _ in "ij"] for _ in "ab")
    return (
        lax.reduce_window(x, -np.inf, lax.max, sizes, strides, "SAME"),
        x.cumsum(0),
        lax.cummax(x, 1, True),
    )


def pool_gradient(d):
    size, stride = d.number(2, 3), d.number(2, 3)

    def pool(x):
        return lax.reduce_window(x, -np.inf, lax.max, (1, size), (1, stride), "VALID").sum()

    return jax.grad(pool)(d.floats(d.size(), d.size() * 2))


def convolution(d):
    groups = int(d.random.choice([1, 1, 2, 4]))
    x = d.floats(d.size(), d.number(1, 3) * groups, d.size() + 6)
    w = d.floats(d.number(1, 3) * groups, x.shape[1] // groups, d.number(1, 4))
    settings = (
        [d.number(1, 3)],
        [(d.number(0, 3), d.number(-1, 3))],
        [d.number(1, 2)],
        [d.number(1, 2)],
    )
    y, back = jax.vjp(lambda x, w: lax.conv_general_dilated(x, w, *settings, None, groups), x, w)
    return y, *back(d.floats(*y.shape))


def gather(d):
    x = d.matrix()
    rows = jnp.take(x, d.indices(len(x), d.size(), 2), 0, mode="clip")
    return rows, jnp.take_along_axis(
        x, d.indices(x.shape[1], len(x), 3), 1, mode="fill", fill_value=2
    )


def scatter(d):
    x = d.matrix()
    rows = d.indices(len(x), d.size())
    updates = d.floats(len(rows), x.shape[1])
    distinct = d.take(d.random.permutation(len(x))[:2].astype(np.int32))
    return x.at[rows].add(updates), x.at[rows].max(updates), x.at[distinct].set(updates[:2])


def moving_window(d):
    x = d.matrix()
    starts = [d.indices(size) for size in x.shape]
    sizes = [int(d.random.choice([1, 2, size])) for size in x.shape]
    return lax.dynamic_slice(x, starts, sizes), lax.dynamic_update_slice(
        x, d.floats(*sizes), starts
    )


def order(d):
    x = d.matrix()
    return jnp.argsort(x, d.number(0, 1)), *lax.top_k(x, 2)


def solvers(d):
    x = d.matrix(3)
    square = x @ x.mT + 4 * jnp.eye(x.shape[1])
    return jnp.linalg.cholesky(d.cut(square)), jnp.linalg.solve(square, x), jnp.fft.fft(x)


def loop(d):
    x = d.matrix()
    layers = d.floats(d.number(2, 4), x.shape[1], x.shape[1])
    return lax.scan(lambda x, w: (d.cut(jnp.tanh(x @ w)), x.sum(0)), x, layers)


def branch(d):
    x = d.matrix()
    grown = lax.while_loop(lambda x: abs(x).sum() < 999, lambda x: 3 * x, x)
    return lax.cond(x.sum() > 0, lambda: x - x.mean(0), lambda: x[::-1]), grown


def bits(d):
    x = d.matrix()
    noise = jax.random.uniform(jax.random.key(d.size()), x.shape)
    return (
        lax.bitcast_convert_type(x, jnp.uint8),
        noise,
        (x * 99).astype(jnp.int16).sum(0, jnp.int16),
    )


OPS = [pointwise, constant, weights, reductions, started_sum, product, reshape, transpose, slices]
OPS += [pad, join, window, pool_gradient, convolution, gather, scatter, moving_window, order]
OPS += [solvers, loop, branch, bits, first_nan]


def try_ops(seed, ops):
    def make(mesh, given):
        inputs, outputs = [], []
        for op in ops:
            d = Drawing([seed, OPS.index(op)], mesh)
            d.given = given
            outputs += map(d.cut, jax.tree.leaves(op(d)))
            inputs += d.inputs
        return inputs, outputs

    inputs = []
    jax.eval_shape(lambda: inputs.extend(make(None, None)[0]))
    expected = jax.jit(lambda *given: make(None, iter(given))[1])(*inputs)
    mesh = make_mesh(**MESHES[seed % len(MESHES)])
    jax.config.update("jax_use_shardy_partitioner", seed % 4 != 3)
    text = export(jax.jit(lambda *given: make(mesh, iter(given))[1]), *inputs)
    assert f"num_partitions = {mesh.size} " in text
    try:
        check(text, inputs, expected, 1e-4)
    except (AssertionError, RuntimeError) as error:
        if len(ops) == 1:
            return [f"seed {seed}, {ops[0].__name__}: {str(error)[:600]}"]
        return sum((try_ops(seed, [op]) for op in ops), []) or [f"seed {seed}: {error}"]
    return []


problems = []
for seed in range(int(sys.argv[2]), int(sys.argv[3])):
    for first in range(0, len(OPS), OPS_IN_A_PROGRAM):
        problems += try_ops(seed, OPS[first : first + OPS_IN_A_PROGRAM])
assert not problems, "\n".join(problems)
