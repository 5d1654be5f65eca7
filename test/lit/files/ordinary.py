# RUN: %python %s
"""Files as editors, NumPy and other operating systems leave them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from graphs import const, node, typed

LIT = Path(__file__).resolve().parent.parent
MODELS = {
    """// Doubles.
func.func @main(%x: tensor<2x2xf32> loc("x")) -> tensor<2x2xf32> {
  %y = stablehlo.add %x, %x : tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}""": [],
    """// Doubles.
HloModule m
ENTRY e {
  x = f32[2,2] parameter(0)
  ROOT y = f32[2,2] add(x, x)
}""": [],
    "# Doubles.\n"
    + typed("x", "Placeholder", [2, 2])
    + const("two", 2)
    + node("y", "Mul", "x", "two"): ["--fetch", "y"],
}
X = np.float32([[1, 2], [3, 4]])


def hloc(*words, status=0, stdin=b""):
    done = subprocess.run(["hloc", *words], input=stdin, capture_output=True)
    assert done.returncode == status, (words, done.returncode, done.stderr)
    return (done.stdout + done.stderr).decode(errors="replace")


def check_doubles(*words, stdin=b""):
    printed = hloc("run", *words, stdin=stdin)
    assert "f32[2,2] = 2 4 6 8" in printed, (words, printed)
    return printed


scratch = tempfile.TemporaryDirectory(suffix=" été")
os.chdir(scratch.name)
np.savez("in.npz", x=X)

for text, flags in MODELS.items():
    windows = "\ufeff" + text.replace("\n", "\r\n")
    for variant in (text, windows, "\n\n" + text.replace("  ", "\t") + " \n\n"):
        Path("modèle 1.txt").write_bytes(variant.encode())
        check_doubles("modèle 1.txt", "--inputs", "in.npz", *flags)
    check_doubles("-", "--inputs", "in.npz", *flags, stdin=windows.encode())

# The artifact's name is no C identifier, nor even UTF-8.
for name in ("modèle 1", os.fsdecode(b"caf\xe9")):
    hloc("modèle 1.txt", "--fetch", "y", "-o", f"{scratch.name}/{name}.so")
    assert "_artifact(void)" in Path(f"{name}.h").read_text()
    check_doubles(f"{name}.so", "--inputs", "in.npz")
    hloc("inspect", f"{name}.so", "--json")
shutil.copy("modèle 1.so", "m.so")
subprocess.run(["strip", "m.so"], check=True)

np.savez_compressed("packed.npz", x=X)
np.savez("fortran.npz", x=np.asfortranarray(X))
np.savez("big-endian.npz", x=X.astype(">f4"))
np.save("données 1.npy", X)
header = b'{"__metadata__":{"by":"me"},"x":{"dtype":"F32","shape":[2,2],"data_offsets":[0,16]}} '
Path("x.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + X.tobytes())
for arrays in ("packed.npz", "fortran.npz", "big-endian.npz", "données 1.npy", "x.safetensors"):
    assert "note" not in check_doubles("m.so", "--inputs", arrays)
check_doubles("m.so", "--inputs", "/dev/stdin", stdin=Path("in.npz").read_bytes())
check_doubles("/dev/stdin", "--inputs", "in.npz", stdin=next(iter(MODELS)).encode())

for dtype, name in [(np.float64, "f64"), (np.int64, "i64")]:
    np.savez("wide.npz", x=X.astype(dtype))
    assert f"converted 'x' from {name} to f32" in check_doubles("m.so", "--inputs", "wide.npz")
np.savez("wide.npz", x=np.int64([[1, 2], [3, 2**24 + 1]]))
assert "16777217 does not fit" in hloc("run", "m.so", "--inputs", "wide.npz", status=1)
np.savez("flat.npz", x=X.ravel())
for flags in (["--inputs", "flat.npz"], []):
    assert "inputs are:\n  x (arg0): f32[2,2]" in hloc("run", "m.so", *flags, status=1)

shutil.copytree(LIT / "tensorflow/Inputs/scaler", "modèle sauvé")
np.savez("row.npz", x=np.float32([[1, 2, 3]]))
expected = hloc("run", "modèle sauvé/", "--inputs", "row.npz")
assert hloc("run", "modèle sauvé/saved_model.pb", "--inputs", "row.npz") == expected
os.chdir("modèle sauvé")
assert hloc("run", "saved_model.pb", "--inputs", "../row.npz") == expected

# Git LFS usually holds the weights, and not always the graph.
for part in sorted(Path("variables").iterdir()):
    part.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n")
    assert "git lfs pull" in hloc("run", ".", "--inputs", "../row.npz", status=1)
for words in (["inspect", part], ["run", "../m.so", "--inputs", part]):
    assert "git lfs pull" in hloc(*words, status=1)
