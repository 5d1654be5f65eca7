"""Programs that are sharded by annotations, for any mesh."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import AbstractMesh, NamedSharding, PartitionSpec

WIDTH, HIDDEN, HEADS, TOKENS = 512, 2048, 8, 1024


class Tensor(NamedTuple):
    shape: Sequence[int]
    cuts: Sequence[Any] = ()
    dtype: Any = np.float32


class Workload(NamedTuple):
    """Its mesh has the axis "d", and then "t" if `tensor_devices` is more than 1."""

    function: Callable[..., Any]
    inputs: Sequence[Tensor]
    outputs: Sequence[Sequence[Any]]
    tensor_devices: int = 1

    def export(self, devices: int) -> str:
        mesh = AbstractMesh((devices // self.tensor_devices, self.tensor_devices), ("d", "t"))

        def lying(cuts: Sequence[Any]) -> NamedSharding:
            return NamedSharding(mesh, PartitionSpec(*cuts))

        inputs = [
            jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=lying(x.cuts)) for x in self.inputs
        ]
        function = jax.jit(self.function, out_shardings=tuple(map(lying, self.outputs)))
        return str(jax.export.export(function)(*inputs).mlir_module())


def train(up: Array, down: Array, x: Array, labels: Array) -> tuple[Array, ...]:
    def measure(up: Array, down: Array) -> Array:
        logits = jax.nn.log_softmax(jax.nn.gelu(x @ up) @ down)
        return -jnp.take_along_axis(logits, labels[:, None], 1, mode="clip").mean()

    loss, (d_up, d_down) = jax.value_and_grad(measure, (0, 1))(up, down)
    return up - 0.1 * d_up, down - 0.1 * d_down, loss


def training(up: Sequence[Any], down: Sequence[Any], batch: int, split: int = 1) -> Workload:
    weights = [Tensor((WIDTH, HIDDEN), up), Tensor((HIDDEN, WIDTH), down)]
    data = [Tensor((batch, WIDTH), ["d"]), Tensor((batch,), ["d"], np.int32)]
    return Workload(train, weights + data, [up, down, ()], split)


def transformer(qkv: Array, out: Array, up: Array, down: Array, x: Array) -> tuple[Array]:
    q, k, v = jnp.einsum("td,cdhe->cthe", jax.nn.standardize(x), qkv)
    x += jnp.einsum("the,hed->td", jax.nn.dot_product_attention(q, k, v, is_causal=True), out)
    return (x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down,)


def layers(ups: Array, downs: Array, x: Array) -> tuple[Array]:
    return (jax.lax.scan(lambda x, w: (x + jnp.tanh(x @ w[0]) @ w[1], None), x, (ups, downs))[0],)


def embed(table: Array, ids: Array) -> tuple[Array, Array]:
    logits = table[ids] @ table.T
    return jax.nn.logsumexp(logits, 1), logits.argmax(1)


def convolve(x: Array, w: Array) -> tuple[Array, ...]:
    def measure(w: Array) -> Array:
        y = jax.nn.relu(jax.lax.conv(x, w, (1, 1), "SAME"))
        return jnp.square(jax.lax.conv(y, w, (2, 2), "SAME")).mean()

    return jax.value_and_grad(measure)(w)


def diffuse(x: Array) -> tuple[Array]:
    def step(_: Array, x: Array) -> Array:
        return sum(jnp.roll(x, by, axis) for by in (-1, 1) for axis in (0, 1)) / 8 + x / 2

    return (jax.lax.fori_loop(0, 10, step, x),)


def experts(gates: Array, weights: Array, x: Array) -> tuple[Array]:
    sent = jnp.einsum("gsec,gsm->egcm", gates, x)
    return (
        jnp.einsum("gsec,egcm->gsm", gates, jnp.tanh(jnp.einsum("egcm,emn->egcn", sent, weights))),
    )


def across(x: Array) -> tuple[Array, ...]:
    return jnp.sort(x, 0), x.cumsum(0), x.T @ x, x.reshape(WIDTH, -1)


def tensor_parallel(heads: int = HEADS) -> Workload:
    size = WIDTH // HEADS
    attention = [
        Tensor((3, WIDTH, heads, size), [None, None, "d"]),
        Tensor((heads, size, WIDTH), ["d"]),
    ]
    dense = [Tensor((WIDTH, HIDDEN), [None, "d"]), Tensor((HIDDEN, WIDTH), ["d"])]
    return Workload(transformer, [*attention, *dense, Tensor((256, WIDTH))], [()])


ROWS = Tensor((TOKENS, WIDTH), ["d"])
WORKLOADS = {
    "data_parallel": training((), (), 4 * TOKENS),
    "fully_sharded": training(["d"], ["d"], 16 * TOKENS),
    "two_axes": training(["d", "t"], ["t", "d"], 4 * TOKENS, 2),
    "tensor_parallel": tensor_parallel(),
    "scan_of_layers": Workload(
        layers,
        [
            Tensor((4, WIDTH, HIDDEN), [None, None, "t"]),
            Tensor((4, HIDDEN, WIDTH), [None, "t"]),
            ROWS,
        ],
        [["d"]],
        2,
    ),
    "vocabulary": Workload(
        embed, [Tensor((8192, WIDTH), ["d"]), Tensor((256,), (), np.int32)], [(), ()]
    ),
    "image_rows": Workload(
        convolve, [Tensor((2, 16, 128, 128), [None, None, "d"]), Tensor((16, 16, 3, 3))], [(), ()]
    ),
    "stencil": Workload(diffuse, [ROWS], [["d"]]),
    "experts": Workload(
        experts,
        [
            Tensor((8, 128, 8, 32), ["d"]),
            Tensor((8, WIDTH, WIDTH), ["d"]),
            Tensor((8, 128, WIDTH), ["d"]),
        ],
        [["d"]],
    ),
    "across_shards": Workload(across, [ROWS], [["d"], ["d"], ["d"], [None, "d"]]),
}
