"""Runs models with watches, and reads what they record."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import DTYPES


class Bench:
    """A folder to work in. With "gpu" among the test's arguments, runs are simulated."""

    def __init__(self):
        self.folder = Path(sys.argv[-1])
        self.on_gpu = "gpu" in sys.argv[1:]
        self.count = 0
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def path(self, suffix=""):
        self.count += 1
        return self.folder / f"{self.count}{suffix}"

    def write(self, text):
        path = self.path(".model")
        path.write_text(text)
        return path

    def run(self, model, *flags, inputs=(), status=0, **settings):
        """`inputs` is a dictionary, or a list by position."""
        given, self.outputs = self.path(".npz"), self.path(".npz")
        if not isinstance(inputs, dict):
            inputs = {f"arg{i}": np.asarray(x) for i, x in enumerate(inputs)}
        opaque = {
            name: x.view(f"V{x.itemsize}") if x.dtype.isbuiltin == 2 else x
            for name, x in inputs.items()
        }
        np.savez(given, **opaque)
        words = ["hloc", "run", model, "--inputs", given, "--outputs", self.outputs, *flags]
        if self.on_gpu:
            words = ["hloc-gpusim", "--gpus", "2", *words]
            words += [] if model.suffix == ".so" else ["--target", "cuda"]
        return attempt(*words, status=status, **settings)

    def results(self):
        return list(np.load(self.outputs).values())

    def record(self, model, *flags, **settings):
        """The folder of a run's dump."""
        dump = self.path()
        self.run(model, *flags, "--debug-url", f"file://{dump}", **settings)
        return dump


def attempt(*words, status=0, **settings):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=300, **settings
    )
    assert done.returncode == status, (done.returncode, done.stderr)
    return done


def read(dump):
    """The records, where an identity has its array under "value"."""
    records = [json.loads(line) for line in (dump / "index.jsonl").read_text().splitlines()]
    for record in records:
        if "file" in record:
            record["value"] = np.load(dump / record["file"]).view(DTYPES[record["type"]])
    return records
