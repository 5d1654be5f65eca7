"""What sharded programs move and hold beside XLA's, and how they scale.

Given StableHLO files, it compares those with XLA instead, and writes nothing.
"""

from __future__ import annotations

import json
import math
import os
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import jax.extend
import numpy as np

from places import HERE, HLOC, WORK, output_of
from report import get_processor, make_table, replace_figures
from sharded_workloads import WORKLOADS, tensor_parallel

DEVICES = 8
FOLDER = WORK / "sharded"
KINDS = "all-reduce|all-gather|reduce-scatter|all-to-all|collective-permute"


def count_group(line: str, devices: int) -> int:
    if iota := re.search(r"replica_groups=\[\d+,(\d+)\]", line):
        return int(iota[1])
    if listed := re.search(r"replica_groups=\{\{([\d,]+)\}", line):
        return listed[1].count(",") + 1
    if mesh := re.search(r"replica_groups=mesh\[(.*?)\].*? \{(.*?)\}", line):
        sizes = dict(re.findall(r"'(\w+)'=(\d+)", mesh[1]))
        axes = re.findall(r"'(\w+)'(?::\(\d+\)(\d+))?", mesh[2])
        return math.prod(int(part or sizes[name]) for name, part in axes)
    assert "replica_groups={}" in line, line
    return devices


def count_received(line: str, devices: int) -> float:
    """By one device, on average, as `hloc inspect` counts."""
    if not (found := re.search(rf" = (.*) ({KINDS})\(", line)):
        return 0
    size = sum(
        int(bits or 8) // 8 * math.prod(int(dim) for dim in dims.split(",") if dim)
        for bits, dims in re.findall(r"[a-z]+(\d*)\[([\d,]*)\]", found[1])
    )
    if found[2] == "collective-permute":
        pairs = re.findall(r"\{(\d+),(\d+)\}", line.partition("source_target_pairs")[2])
        return float(size * sum(source != target for source, target in pairs) / devices)
    count = count_group(line, devices)
    factor = {"all-reduce": 2, "reduce-scatter": count}.get(found[2], 1)
    return float(size * factor * (count - 1) / count)


def count_moved(text: str, devices: int) -> float:
    """Computations come before their callers, and the entry comes last."""
    moved: dict[str, float] = {}
    for name, body in re.findall(r"^(?:ENTRY )?%(\S+) .*\{\n((?: .*\n)*)\}", text, re.MULTILINE):
        moved[name] = 0
        for line in body.splitlines():
            trips = re.search(r'known_trip_count":\{"n":"(\d+)', line)
            inner = sum(moved.get(callee, 0) for callee in re.findall(r"%([\w.-]+)", line))
            moved[name] += count_received(line, devices) + inner * int(trips[1] if trips else 1)
    return moved[name]


def measure_xla(text: str, devices: int) -> tuple[float, int]:
    backend: Any = jax.extend.backend.get_backend()
    options: Any = jax.extend.backend.get_compile_options(1, devices)
    options.executable_build_options.use_spmd_partitioning = True
    options.executable_build_options.use_shardy_partitioner = "sdy." in text
    executable = backend.compile_and_load(text, backend.devices()[:devices], options)
    sizes = executable.get_compiled_memory_stats()
    memory = sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes
    return count_moved(executable.hlo_modules()[0].to_string(), devices), memory


def compile_text(text: str, name: str = "model") -> Path:
    (FOLDER / "model.mlir").write_text(text)
    output_of(
        HLOC,
        "compile",
        FOLDER / "model.mlir",
        "-o",
        FOLDER / f"{name}.so",
        "--target",
        "cpu:native",
    )
    return FOLDER / f"{name}.so"


def compare(texts: dict[str, str]) -> str:
    rows = []
    for name, text in texts.items():
        info = json.loads(output_of(HLOC, "inspect", compile_text(text), "--json"))
        moved = sum(each["bytes"] * (each["runs"] or 1) for each in info["collectives"])
        memory = sum(size for key, size in info["memory"][0].items() if key.endswith("_bytes"))
        their_moved, their_memory = measure_xla(text, info["devices"])
        figures = (
            f"{moved:,}",
            f"{moved / their_moved:.2f}",
            f"{memory:,}",
            f"{memory / their_memory:.2f}",
        )
        rows.append([name, str(info["devices"]), *figures])
    return make_table(
        ["Program", "Devices", "Bytes received", "Of XLA's", "Memory", "Of XLA's"], rows
    )


def time_ranks() -> str:
    workload, random = WORKLOADS["data_parallel"], np.random.default_rng(0)
    arrays = (random.normal(0, 0.05, x.shape).astype(x.dtype) for x in workload.inputs)
    named: Any = {f"arg{i}": array for i, array in enumerate(arrays)}
    np.savez(FOLDER / "in.npz", **named)
    artifacts = {ranks: compile_text(workload.export(ranks), f"ranks{ranks}") for ranks in (1, 2)}
    times: dict[int, list[float]] = {1: [], 2: []}
    for ranks in [1, 2] * 5:
        launcher = "mpirun.openmpi", "--oversubscribe", "-n", ranks
        words = HLOC, "bench", artifacts[ranks], "--inputs", FOLDER / "in.npz", "--json"
        result = output_of(*launcher, *words, "--distributed", "--threads", 1, "--calls", 10)
        times[ranks].append(json.loads(result)["median_us"] / 1e3)
    one, two = map(statistics.median, times.values())
    return (
        f"On {get_processor()}, data_parallel takes {one:.0f} ms as one rank of one thread,"
        f"\nand {two:.0f} ms as two: {one / two:.2f} times as fast."
    )


def time_compilations() -> str:
    rows = []
    for name, workload in (WORKLOADS | {"tensor_parallel": tensor_parallel(512)}).items():
        if name in ("data_parallel", "fully_sharded", "tensor_parallel", "stencil"):
            rows.append([name])
            for text in map(workload.export, (8, 512)):
                times = []
                for _ in range(3):
                    start = time.perf_counter()
                    artifact = compile_text(text)
                    times.append(time.perf_counter() - start)
                rows[-1] += f"{min(times):.2f}", f"{artifact.stat().st_size:,}"
    return make_table(["Compiling", "Seconds for 8", "Bytes", "Seconds for 512", "Bytes"], rows)


def main() -> None:
    jax.config.update("jax_num_cpu_devices", DEVICES)
    os.environ["OMPI_ALLOW_RUN_AS_ROOT"] = os.environ["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1"
    FOLDER.mkdir(parents=True, exist_ok=True)
    if paths := sys.argv[1:]:
        print(compare({path: Path(path).read_text() for path in paths}))
        return
    texts = {name: workload.export(DEVICES) for name, workload in WORKLOADS.items()}
    parts = [compare(texts), time_compilations(), time_ranks()]
    replace_figures(HERE.parent / "docs/performance.md", "./dev bench sharded", parts)
    print(*parts, sep="\n\n")


if __name__ == "__main__":
    main()
