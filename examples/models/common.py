"""What the three export scripts share. Each fills a folder with:

model.jax              the program
weights.safetensors    for --freeze
inputs.npz             an example
expected.npz           PyTorch's answer to it
model.onnx             the same model for ONNX Runtime, which `./dev bench` compares with
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import torch
from safetensors.numpy import save_file

Weights = dict[str, jax.Array]


def make_folder() -> Path:
    if len(sys.argv) != 2:
        sys.exit(f"usage: {sys.argv[0]} FOLDER")
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_onnx(model: torch.nn.Module, inputs: Sequence[torch.Tensor], folder: Path) -> None:
    names = [f"input{i}" for i in range(len(inputs))]
    torch.onnx.export(model, tuple(inputs), folder / "model.onnx", input_names=names, dynamo=False)
    np.savez(folder / "onnx_inputs.npz", **{name: x.numpy() for name, x in zip(names, inputs)})


def normalize(weights: Weights, name: str, x: jax.Array, epsilon: float) -> jax.Array:
    centred = x - x.mean(-1, keepdims=True)
    scale = jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + epsilon)
    return centred * scale * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def write_export(jitted: Any, inputs: Sequence[Any], source: torch.nn.Module, folder: Path) -> None:
    """After its inputs, `jitted` takes the parameters of `source`, as `weights`."""
    weights = {name: x.detach().numpy() for name, x in source.named_parameters()}
    (folder / "model.jax").write_bytes(jax.export.export(jitted)(*inputs, weights).serialize())
    named = {f"weights['{name}']": x for name, x in weights.items()}
    save_file(named, folder / "weights.safetensors")


def export_module(model: torch.nn.Module, inputs: Sequence[torch.Tensor], folder: Path) -> None:
    with torch.no_grad():
        np.savez(folder / "expected.npz", model.eval()(*inputs).numpy())
    write_onnx(model, inputs, folder)
    program = torch.export.export(model, tuple(inputs))

    # Importing it changes how PyTorch behaves, so that comes last.
    from torchax.export import exported_program_to_stablehlo

    weights, exported = exported_program_to_stablehlo(program)
    (folder / "model.jax").write_bytes(exported.serialize())
    # Arguments that the program never reads are left out, and the rest are renumbered.
    arrays = [np.asarray(x) for x in (*weights, *inputs)]
    kept = {f"arg{i}": given for i, given in enumerate(exported.module_kept_var_idx)}
    frozen = {name: arrays[i] for name, i in kept.items() if i < len(weights)}
    save_file(frozen, folder / "weights.safetensors")
    np.savez(folder / "inputs.npz", **{k: arrays[i] for k, i in kept.items() if k not in frozen})
