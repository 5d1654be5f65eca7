"""Exports one step of GPT-2, which takes a token and updates its cache of keys and values.

It also writes vocabulary.bin for Generate.cpp, and PyTorch's greedy text as expected.txt.
"""

from __future__ import annotations

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import torch
from safetensors.numpy import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from common import make_folder, write_onnx

NAME = "openai-community/gpt2"
PROMPT = "The best way to learn a language is"
LAYERS, HEADS, HEAD_SIZE, SLOTS = 12, 12, 64, 256
NEW_TOKENS = 32

Weights = dict[str, jax.Array]


def normalize(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    centred = x - x.mean()
    scale = jax.lax.rsqrt((centred**2).mean() + 1e-5)
    return centred * scale * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def project(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def step(
    token: jax.Array, position: jax.Array, cache: jax.Array, weights: Weights
) -> tuple[jax.Array, jax.Array]:
    x = weights["wte.weight"][token] + weights["wpe.weight"][position]
    for i in range(LAYERS):
        mixed = project(weights, f"h.{i}.attn.c_attn", normalize(weights, f"h.{i}.ln_1", x))
        mixed = mixed.reshape(1, 3, HEADS, 1, HEAD_SIZE)
        cache = jax.lax.dynamic_update_slice(cache, mixed[:, 1:], (i, 0, 0, position, 0))
        scores = jnp.einsum("hd,hsd->hs", mixed[0, 0, :, 0], cache[i, 0]) / HEAD_SIZE**0.5
        shares = jax.nn.softmax(jnp.where(jnp.arange(SLOTS) <= position, scores, -jnp.inf))
        seen = jnp.einsum("hs,hsd->hd", shares, cache[i, 1]).ravel()
        x += project(weights, f"h.{i}.attn.c_proj", seen)
        hidden = project(weights, f"h.{i}.mlp.c_fc", normalize(weights, f"h.{i}.ln_2", x))
        x += project(weights, f"h.{i}.mlp.c_proj", jax.nn.gelu(hidden))
    return weights["wte.weight"] @ normalize(weights, "ln_f", x), cache


class TorchStep(torch.nn.Module):
    """The same step as transformers runs it, with a cache that grows."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, token: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = DynamicCache()
        for i in range(LAYERS):
            cache.update(past[2 * i], past[2 * i + 1], i)
        logits = self.model(token, past_key_values=cache).logits[0, 0]
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


def write_vocabulary(spellings: list[str], path: Path) -> None:
    """Each token's length, in a byte, and then its bytes. GPT-2 spells bytes as letters."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in plain]
    to_byte = {chr(byte): byte for byte in plain} | {chr(256 + i): b for i, b in enumerate(others)}
    tokens = (bytes(to_byte[letter] for letter in spelling) for spelling in spellings)
    path.write_bytes(b"".join(bytes([len(token)]) + token for token in tokens))


@torch.no_grad()
def main() -> None:
    folder = make_folder()
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    model = AutoModelForCausalLM.from_pretrained(NAME, attn_implementation="eager").eval()
    spellings = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    write_vocabulary(spellings, folder / "vocabulary.bin")
    prompt = tokenizer(PROMPT, return_tensors="pt")
    generated = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False)
    (folder / "expected.txt").write_text(tokenizer.decode(generated[0]) + "\n")

    # The example is the step that fills the last slot.
    tokens = generated.repeat(1, SLOTS)[:, :SLOTS]
    layers = model(tokens[:, :-1], use_cache=True).past_key_values.layers
    past = [x for layer in layers for x in (layer.keys, layer.values)]
    np.savez(folder / "expected.npz", TorchStep(model)(tokens[:, -1:], *past)[0].numpy())
    write_onnx(TorchStep(model), [tokens[:, -1:], *past], folder)
    cache = np.zeros((LAYERS, 2, HEADS, SLOTS, HEAD_SIZE), np.float32)
    cache[:, :, :, :-1] = torch.stack(past).reshape(LAYERS, 2, HEADS, -1, HEAD_SIZE).numpy()
    token, position = np.int32(tokens[0, -1]), np.int32(SLOTS - 1)
    np.savez(folder / "inputs.npz", token=token, position=position, cache=cache)

    weights = {name: x.numpy() for name, x in model.transformer.named_parameters()}
    exported = jax.export.export(jax.jit(step, donate_argnums=2))(token, position, cache, weights)
    (folder / "model.jax").write_bytes(exported.serialize())
    named = {f"weights['{name}']": x for name, x in weights.items()}
    save_file(named, folder / "weights.safetensors")


if __name__ == "__main__":
    main()
