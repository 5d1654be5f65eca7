# RUN: %python %s
"""A damaged model is imported or refused, and never crashes the compiler."""

import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from graphs import fetch

inputs = Path(__file__).with_name("Inputs")
rounds = int(sys.argv[1]) if sys.argv[1:] else 6
rng = random.Random(rounds)


def damage(data):
    data = bytearray(data)
    # Small values are mostly sizes, axes and types, and leave the file readable.
    small = [i for i, byte in enumerate(data) if byte < 8]
    for _ in range(rng.randint(1, 4)):
        data[rng.choice(small)] = rng.choice([0, 1, 2, 3, 5, 9, 127])
    if rng.random() < 0.15:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


def survives(file, model, flags):
    whole, refused = file.read_bytes(), 0
    for _ in range(rounds):
        file.write_bytes(damage(whole))
        words = ["hloc", "compile", model, "--emit", "hlo", *flags]
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=60)
        is_refused = done.returncode == 1 and "error" in done.stderr
        assert done.returncode == 0 or is_refused, (file.name, done.returncode, done.stderr)
        assert "without saying why" not in done.stderr, file.name
        refused += is_refused
    file.write_bytes(whole)
    return refused


with tempfile.TemporaryDirectory() as scratch:
    copy = Path(shutil.copytree(inputs, Path(scratch, "inputs")))
    count = 0
    for recorded in sorted(copy.glob("*.npz")):
        graph, results = recorded.with_suffix(".pb"), [x for x in np.load(recorded) if ":" in x]
        count += survives(graph, graph, fetch(*results))
    for part in sorted(path for path in (copy / "scaler").rglob("*") if path.is_file()):
        count += survives(part, copy / "scaler", ["--input-shape", "x=1x3"])
    assert count > 0
