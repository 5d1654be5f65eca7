"""Each kernel's share of the bandwidth that a copy on the same GPU reaches."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

# Ten times the cache of an H100.
COPIED_ELEMENTS = 1 << 27


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def profile(hloc: Path, folder: Path, weights: list[str]) -> tuple[Any, Any]:
    """The rows of the model's profile, and its kernels."""
    artifact, frozen, rest = (folder / name for name in ("model.so", "frozen.npz", "rest.npz"))
    with np.load(folder / "inputs.npz") as arrays:
        np.savez(frozen, **{name: arrays[name] for name in weights})
        np.savez(rest, **{name: arrays[name] for name in arrays.files if name not in weights})
    flags = ["--target", "cuda", *(["--freeze", frozen] if weights else [])]
    output_of(hloc, "compile", folder / "model.mlir", "-o", artifact, *flags)
    timed = output_of(hloc, "bench", artifact, "--inputs", rest, "--profile", "--json")
    described = output_of(hloc, "inspect", artifact, "--json")
    return json.loads(timed)["profile"], json.loads(described)["kernels"]


def time_one_step(hloc: Path, folder: Path, size: int, body: str) -> float:
    tensor = f"tensor<{size}xf32>"
    folder.mkdir()
    (folder / "model.mlir").write_text(
        f"func.func @main(%x: {tensor}) -> {tensor} {{\n{body.format(tensor)}\n}}"
    )
    np.savez(folder / "inputs.npz", arg0=np.zeros(size, np.float32))
    (row,), _ = profile(hloc, folder, [])
    return float(row["median_us"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hloc", type=Path)
    parser.add_argument("export", type=Path, help="the script that writes workloads as cases")
    parser.add_argument("--copied-elements", type=int, default=COPIED_ELEMENTS)
    options, selection = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # A profile waits for each step, which takes as long as a kernel that does nothing.
        negate = "%y = stablehlo.negate %x : {0}\nreturn %y : {0}"
        overhead = time_one_step(options.hloc, scratch / "idle", 1, negate)

        def get_rate(size: float, microseconds: float) -> float:
            return size / (microseconds - overhead) / 1e3 if microseconds > overhead else np.nan

        size = options.copied_elements
        copy = time_one_step(options.hloc, scratch / "copy", size, "return %x : {0}")
        peak = get_rate(8 * size, copy)
        print(f"A copy moves {peak:.1f} GB/s. Each step has {overhead:.1f} us taken off.")
        print(f"{'workload':18}{'kernel':14}{'us':>10}{'GB/s':>10}{'of copy':>9}")
        output_of(sys.executable, options.export, scratch / "cases", *selection)
        for folder in sorted((scratch / "cases").iterdir()):
            weights = json.loads((folder / "case.json").read_text())["weights"]
            rows, kernels = profile(options.hloc, folder, weights)
            sizes = {kernel["name"]: kernel["bytes"] for kernel in kernels}
            for row in (row for row in rows if row["kernel"] in sizes):
                each = row["median_us"] / row["calls"]
                rate = get_rate(sizes[row["kernel"]], each)
                print(
                    f"{folder.name:18}{row['kernel']:14}{each:10.1f}{rate:10.1f}{rate / peak:9.0%}"
                )


if __name__ == "__main__":
    main()
