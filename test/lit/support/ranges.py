"""Compiles StableHLO text once with ranges, and runs it at any sizes."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command


class Ranged:
    def __init__(self, text, *shapes):
        """Each of `shapes` is that of an input, as --input-shape takes it."""
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self.is_gpu = sys.argv[1] == "gpu"
        (self.folder / "m.mlir").write_text(text)
        flags = [f"--input-shape=arg{i}={shape}" for i, shape in enumerate(shapes)]
        self.compile = ["hloc", "compile", self.folder / "m.mlir", *flags]
        target = "cuda:sm_90" if self.is_gpu else "cpu"
        command(*self.compile, "--target", target, "-o", self.folder / "m.so")

    def imported(self):
        command(*self.compile, "--emit=hlo", "-o", self.folder / "imported.mlir")
        return (self.folder / "imported.mlir").read_text()

    def run(self, *inputs):
        given, results = self.folder / "in.npz", self.folder / "out.npz"
        np.savez(given, **{f"arg{i}": x for i, x in enumerate(inputs)})
        launcher = ["hloc-gpusim", "--stats", self.folder / "stats.json"] if self.is_gpu else []
        words = ["hloc", "run", self.folder / "m.so", "--inputs", given, "--outputs", results]
        command(*launcher, *words, "--redzones")
        with np.load(results) as arrays:
            return [arrays[name] for name in arrays.files]

    def list_kernels(self):
        """The simulator's counts for the last run."""
        return json.loads((self.folder / "stats.json").read_text())["kernels"]
