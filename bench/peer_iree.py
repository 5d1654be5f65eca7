"""peer_iree.py FOLDER: prints IREE's time for one workload, and writes its outputs."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

TOOLS = Path(sys.executable).parent
COMPILE_SECONDS = 120
COMPILE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
)


def output_of(tool: str, *words: object) -> bytes:
    command = [str(word) for word in (TOOLS / tool, *words)]
    return subprocess.run(command, check=True, capture_output=True, timeout=COMPILE_SECONDS).stdout


def build(folder: Path) -> Path:
    """A failure is remembered too, since it may have taken minutes."""
    module, tried = folder / "iree.vmfb", folder / "iree.tried"
    if not tried.exists():
        tried.touch()
        output_of("iree-compile", folder / "iree.mlirbc", *COMPILE_FLAGS, "-o", module)
    return module


def main(folder: Path) -> None:
    flags = [f"--module={build(folder)}", "--device=local-task", "--function=main"]
    for name, array in np.load(folder / "inputs.npz").items():
        np.save(folder / f"{name}.npy", array)
        flags.append(f"--input=@{folder}/{name}.npy")
    outputs = [folder / f"iree{i}.npy" for i in range(len(np.load(folder / "expected.npz")))]
    output_of("iree-run-module", *flags, *(f"--output=@{path}" for path in outputs))
    np.savez(folder / "out.npz", *map(np.load, outputs))
    timing = ["--benchmark_format=json", "--benchmark_repetitions=5", "--benchmark_min_time=0.15s"]
    rows = json.loads(output_of("iree-benchmark-module", *flags, *timing, "--time_unit=us"))
    median = next(row for row in rows["benchmarks"] if row.get("aggregate_name") == "median")
    print(json.dumps({"us": median["real_time"]}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
