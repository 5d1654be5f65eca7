"""Exports all-MiniLM-L6-v2, from the tokens of some sentences to an embedding of each."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from common import Weights, make_folder, normalize, write_export, write_onnx

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE = "A compiler turns a saved graph into an ordinary library."
LAYERS, HEADS, MAX_BATCH, MAX_LENGTH = 6, 12, 32, 512


def embed(tokens: jax.Array, mask: jax.Array, weights: Weights) -> jax.Array:
    """Both are [batch, length]. `mask` is 0 where a shorter sentence is padded."""

    def project(name: str, x: jax.Array) -> jax.Array:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def add(name: str, x: jax.Array, hidden: jax.Array) -> jax.Array:
        return normalize(weights, f"{name}.LayerNorm", x + project(f"{name}.dense", hidden), 1e-12)

    x = weights["embeddings.word_embeddings.weight"][tokens]
    x += weights["embeddings.token_type_embeddings.weight"][0]
    x += weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
    x = normalize(weights, "embeddings.LayerNorm", x, 1e-12)
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        q, k, v = (
            project(f"{layer}.attention.self.{part}", x).reshape(*tokens.shape, HEADS, -1)
            for part in ("query", "key", "value")
        )
        seen = jax.nn.dot_product_attention(q, k, v, mask=mask[:, None, None] != 0)
        x = add(f"{layer}.attention.output", x, seen.reshape(x.shape))
        hidden = project(f"{layer}.intermediate.dense", x)
        x = add(f"{layer}.output", x, jax.nn.gelu(hidden, approximate=False))
    total = (x * mask[..., None]).sum(1)
    return total / jnp.linalg.norm(total, axis=1, keepdims=True)


class Embedder(torch.nn.Module):
    """The same as transformers runs it."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            NAME, attn_implementation="eager", add_pooling_layer=False
        )

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        weights = mask.float()
        hidden = self.encoder.embeddings(tokens)
        bias = (1 - weights)[:, None, None] * torch.finfo(torch.float32).min
        hidden = self.encoder.encoder(hidden, bias).last_hidden_state
        mean = (hidden * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)
        return torch.nn.functional.normalize(mean)


@torch.no_grad()
def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    batch = tokenizer([SENTENCE], padding="max_length", max_length=128, return_tensors="pt")
    inputs = batch["input_ids"].int(), batch["attention_mask"].int()
    folder, model = make_folder(), Embedder().eval()
    np.savez(folder / "expected.npz", model(*inputs).numpy())
    np.savez(folder / "inputs.npz", tokens=inputs[0].numpy(), mask=inputs[1].numpy())
    write_onnx(model, inputs, folder)

    ranges = f"batch <= {MAX_BATCH}", f"length <= {MAX_LENGTH}"
    shape = jax.export.symbolic_shape("batch, length", constraints=ranges)
    write_export(jax.jit(embed), [jax.ShapeDtypeStruct(shape, np.int32)] * 2, model.encoder, folder)


if __name__ == "__main__":
    main()
