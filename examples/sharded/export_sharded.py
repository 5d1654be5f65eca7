"""Writes a tensor-parallel transformer and a data-parallel training step into a folder.

    export_sharded.py FOLDER DEVICES

The mesh is abstract, so this machine needs none of the devices.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AbstractMesh, NamedSharding, PartitionSpec

VOCABULARY, WIDTH, HEADS, HIDDEN, LAYERS, TOKENS = 256, 64, 8, 256, 2, 16
BATCH = 256
Tensors = dict[str, Any]

# Each weight's shape, and the dimension that is cut: heads, hidden features or words.
WEIGHTS = {
    "words": ((VOCABULARY, WIDTH), 0),
    "qkv": ((LAYERS, 3, WIDTH, HEADS, WIDTH // HEADS), 3),
    "out": ((LAYERS, HEADS, WIDTH // HEADS, WIDTH), 1),
    "up": ((LAYERS, WIDTH, HIDDEN), 2),
    "down": ((LAYERS, HIDDEN, WIDTH), 1),
}


def transformer(words: Any, qkv: Any, out: Any, up: Any, down: Any, tokens: Any) -> Tensors:
    """Nothing here speaks of devices. Each layer needs two all-reduces."""

    def layer(x: jax.Array, weights: Any) -> tuple[jax.Array, None]:
        qkv, out, up, down = weights
        q, k, v = jnp.einsum("td,cdhe->cthe", jax.nn.standardize(x), qkv)
        x += jnp.einsum("the,hed->td", jax.nn.dot_product_attention(q, k, v, is_causal=True), out)
        return x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down, None

    x, _ = jax.lax.scan(layer, words[tokens], (qkv, out, up, down))
    return {"logits": jax.nn.standardize(x) @ words.T}


def init() -> Tensors:
    first, second = jax.random.split(jax.random.key(0))
    up, down = jax.random.normal(first, (2, WIDTH)), jax.random.normal(second, (WIDTH,)) / WIDTH
    return {"state": {"up": up, "bias": jnp.zeros(WIDTH), "down": down}}


def train(state: Tensors, points: jax.Array, heights: jax.Array) -> Tensors:
    """The mean is over all devices' points, so each gradient is all-reduced."""

    def measure(state: Tensors) -> jax.Array:
        guesses = jax.nn.relu(points @ state["up"] + state["bias"]) @ state["down"]
        return jnp.mean((guesses - heights) ** 2)

    loss, gradients = jax.value_and_grad(measure)(state)
    return {"state": jax.tree.map(lambda x, dx: x - 0.02 * dx, state, gradients), "loss": loss}


def main(folder: Path, devices: int) -> None:
    mesh = AbstractMesh((devices,), ("devices",))
    whole = NamedSharding(mesh, PartitionSpec())

    def cut(shape: tuple[int, ...], dim: int) -> jax.ShapeDtypeStruct:
        sharding = NamedSharding(mesh, PartitionSpec(*[None] * dim, "devices"))
        return jax.ShapeDtypeStruct(shape, jnp.float32, sharding=sharding)

    def save(function: Any, *arguments: Any) -> None:
        exported = jax.export.export(jax.jit(function, out_shardings=whole))(*arguments)
        (folder / f"{function.__name__}.jax").write_bytes(exported.mlir_module_serialized)

    random = np.random.default_rng(0)
    tokens = random.integers(VOCABULARY, size=TOKENS, dtype=np.int32)
    weights: Any = {
        name: random.normal(0, 0.1, shape).astype(np.float32)
        for name, (shape, _) in WEIGHTS.items()
    }
    np.savez(folder / "tokens.npz", tokens=tokens)
    np.savez(folder / "weights.npz", **weights)
    save(transformer, *(cut(*each) for each in WEIGHTS.values()), tokens)
    save(init)
    save(train, jax.eval_shape(init)["state"], cut((BATCH, 2), 0), cut((BATCH,), 0))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
