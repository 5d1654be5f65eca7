# RUN: %python %s
"""No output replaces what the command reads, another output, or a header that a person wrote."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from graphs import node, typed
from harness import command

LIT = Path(__file__).resolve().parent.parent


def read_all():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuse(line, words="would overwrite"):
    before = read_all()
    done = subprocess.run(f"hloc {line}", shell=True, capture_output=True, text=True)
    assert done.returncode == 1 and words in done.stderr, (line, done)
    assert read_all() == before, line


scratch = tempfile.TemporaryDirectory()
os.chdir(shutil.copytree(LIT / "compatibility/Inputs/0.1.0", Path(scratch.name, "files")))
shutil.copytree(LIT / "tensorflow/Inputs/scaler", "scaler")
shutil.copy(LIT / "compatibility/Inputs/double.mlir", "model.mlir")
os.symlink("model.mlir", "link.so")
os.link("model.mlir", "hard.txt")
RUN = "run model.so --inputs inputs.npz"

for output in ("model.mlir", "./dump/../model.mlir", "link.so", "hard.txt"):
    refuse(f"model.mlir --emit hlo -o {output}")
refuse("model.mlir -o link.so")
refuse("- --emit hlo -o model.mlir < model.mlir")
refuse("model.mlir --freeze inputs.npz --emit hlo -o inputs.npz")
for output in ("model.mlir", "trace.json", "dump/index.jsonl"):
    refuse(f"explain model.mlir --trace trace.json --dump dump -o {output}")
for flag in ("--outputs", "--save-variables", "--tuning-file"):
    refuse(f"{RUN} {flag} model.so")
    refuse(f"{RUN} {flag} inputs.npz")
refuse("bench model.so --inputs inputs.npz --trace model.so")
refuse(f"{RUN} --load-variables variables.safetensors --outputs variables.safetensors")
refuse(f"{RUN} --save-variables new.safetensors --outputs ./new.safetensors")
refuse(f"{RUN} --save-variables linked.o", "an artifact")
refuse(f"{RUN} --save-variables new.npz --outputs out.npz", "safetensors")

Path("graph.pbtxt").write_text(typed("x", "Placeholder", [3]) + node("y", "Neg", "x"))
PREFIX = "scaler/variables/variables"
for part in (f"{PREFIX}.index", f"{PREFIX}.data-00000-of-00001"):
    refuse(f"scaler --input-shape x=1x3 --emit hlo -o {part}")
    for checkpoint in (PREFIX, f"{PREFIX}.index"):
        refuse(f"graph.pbtxt --fetch y --checkpoint {checkpoint} --emit hlo -o {part}")
refuse("scaler --input-shape x=1x3 --emit hlo -o scaler/saved_model.pb")

# Nor any other model's weights, or a name that would pass for them.
for path in LIT.glob("tensorflow/Inputs/trained.[di]*"):
    shutil.copy(path, path.name)
os.symlink("trained.index", "link.npz")
for part in ("trained", "trained.index", "trained.data-00000-of-00001", "trained.meta", "link.npz"):
    refuse(f"{RUN} --outputs {part}", "part of a TensorFlow checkpoint")
refuse(f"{RUN} --save-variables {PREFIX}", "part of a TensorFlow checkpoint")
for part in ("saved_model.pb", "fingerprint.pb", "assets/words.txt", "variables/v.safetensors"):
    refuse(f"{RUN} --save-variables scaler/{part}", "part of a SavedModel")
command("hloc", *RUN.split(), "--outputs", "trained.npz")
command("hloc", "scaler", "--input-shape", "x=1x3", "-o", "scaler/scaler.so")

Path("mine.h").write_text("int mine(void);\n")
refuse("model.mlir -o mine.o", "'mine.h', which hloc did not write")
# An earlier release's header is hloc's to replace, and training goes on in one file.
command("hloc", "model.mlir", "-o", "linked.o")
state = ("--load-variables", "variables.safetensors", "--save-variables", "variables.safetensors")
command("hloc", *RUN.split(), *state)

Path("none.mlir").write_text("func.func @main() { return }")
refuse("run none.mlir --save-variables none.safetensors", "the model has none")
