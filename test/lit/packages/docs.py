# REQUIRES: installed, cuda
# RUN: %python %s %installed %source
"""Runs the commands and the Python that the README and the docs show, against an installation.

A comment "# prints TEXT" is held against the output. Each page has a folder of its own, which
starts with the files that its reader is assumed to have.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnx
from graphs import const, node, typed
from onnx_models import parse
from torch_programs import Program

INSTALLED, SOURCE = map(Path, sys.argv[1:])
LAYER = SOURCE / "examples/cmake/layer.mlir"
# These download pretrained models, or run tests at length.
NOT_RUN = ("models.md", "development.md", "numerics.md")
FRAMEWORKS = ("jax", "torch")


def write_layer(folder):
    for name in ("model.mlir", "model.jax", "layer.mlir"):
        shutil.copy(LAYER, folder / name)
    np.savez(folder / "in.npz", x=np.float32([1, 2, 3]))
    program = LAYER.with_name("main.c").read_text()
    (folder / "app.c").write_text(program.replace("layer", "model").replace("LAYER", "MODEL"))
    (folder / "my_application").write_text("#!/bin/sh\nhloc run model.mlir --inputs in.npz")
    (folder / "my_application").chmod(0o755)


def write_export(folder):
    """In place of what JAX or PyTorch would write."""
    weights = ", ".join(f"%w{n}: tensor<f32>" for n in range(4))
    (folder / "model.jax").write_text(
        f'func.func @main({weights}, %x: tensor<?x16xf32> loc("x")) -> tensor<f32> '
        "{ return %w0 : tensor<f32> }"
    )
    np.savez(folder / "weights.npz", **{f"arg{n}": np.float32(n) for n in range(4)})
    program = Program()
    y = program.call("relu", [8, 16], self=program.input("x", [8, 16]))
    (folder / "model.pt2").write_bytes(program.save(y))
    np.savez(folder / "in.npz", x=np.ones((8, 16), np.float32))


def write_onnx(folder, shape="batch_size,sequence_length"):
    text = f"g (float[{shape}] x) => (y) {{ y = Neg(x) }}"
    onnx.save(parse(text), folder / "model.onnx")
    np.savez(folder / "in.npz", x=np.ones((2, 3), np.float32))


def write_graphs(folder):
    graph = typed("x", "Placeholder", [3]) + const("w", 2) + node("logits", "Mul", "x", "w")
    (folder / "frozen.pb").write_text(graph)
    graph = typed("image", "Placeholder", [-1, 224, 224, 3]) + node("y", "Neg", "image")
    ports = """inputs { key: "image" value { name: "image:0" dtype: DT_FLOAT } }
      outputs { key: "y" value { name: "y:0" dtype: DT_FLOAT } }"""
    (folder / "saved_model").mkdir()
    (folder / "saved_model/saved_model.pbtxt").write_text(
        f"meta_graphs {{ graph_def {{ {graph} }} "
        f'signature_def {{ key: "serving_default" value {{ {ports} }} }} }}'
    )


def write_symbolic_export(folder):
    """JAX names the dimensions in the messages of its assertions."""
    (folder / "model.jax").write_text(
        """func.func @main(%x: tensor<?x?x768xf32>) -> tensor<?x?x768xf32> {
          %holds = stablehlo.constant dense<true> : tensor<i1>
          stablehlo.custom_call @shape_assertion(%holds) {has_side_effect = true, error_message =
              "shapes specifications: args[0].shape = (batch, n, 768). "} : (tensor<i1>) -> ()
          return %x : tensor<?x?x768xf32>
        }"""
    )


def write_torch_program(folder):
    shutil.copy(SOURCE / "test/lit/torch/Inputs/named.pt2", folder / "model.pt2")
    np.savez(folder / "in.npz", x=np.ones((2, 16), np.float32))


FIXTURES = {
    "pytorch.md": write_torch_program,
    "exporting.md": write_export,
    "onnx.md": write_onnx,
    "quantization.md": partial(write_onnx, shape="2,3"),
    "sizes.md": write_symbolic_export,
    "tensorflow.md": write_graphs,
}


def get_command(language, code):
    if language == "sh":
        # The tests are what `./dev` runs, so its commands are only looked up.
        code = re.sub(r"^\./dev (\w+)", rf"{SOURCE}/dev \1 --help", code, flags=re.MULTILINE)
        return ["bash", "-e", "-o", "pipefail", "-c", code]
    is_possible = all(find_spec(name) or name not in code for name in FRAMEWORKS)
    if language == "python" and re.search(r"import .*\bhloc\b", code) and is_possible:
        return ["hloc-gpusim", "--gpus", "2", sys.executable, "-c", code]
    return None


count = 0
for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]:
    text = page.read_text()
    for link in re.findall(r"\]\(([\w./-]+)", text):
        assert link == "https" or (page.parent / link).exists(), (page.name, link)
    if page.name in NOT_RUN:
        continue
    with tempfile.TemporaryDirectory() as scratch:
        write_layer(Path(scratch))
        FIXTURES.get(page.name, Path)(Path(scratch))
        environment = {
            **os.environ,
            "HLOC": str(INSTALLED),
            "PATH": f"{INSTALLED}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": f"{INSTALLED}/python",
            "GOCACHE": f"{scratch}/go-cache",
        }
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
            if command := get_command(language, code):
                done = subprocess.run(
                    command, cwd=scratch, env=environment, capture_output=True, text=True
                )
                assert done.returncode == 0, (page.name, code, done.stderr)
                for expected in re.findall(r"# prints (.*)", code):
                    assert expected in done.stdout, (page.name, expected, done.stdout)
                count += 1
assert count >= 10, count
