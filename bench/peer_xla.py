"""peer_xla.py NAME: prints XLA's figures for one workload, less Python's dispatch time."""

from __future__ import annotations

import json
import sys
import time

import jax
import numpy as np

from cases import WORKLOADS, freeze
from timing import median_us
from workloads import Workload


def measure(workload: Workload) -> dict[str, float]:
    leaves, structure = jax.tree.flatten(workload.args)
    leaves = jax.device_put(leaves)
    flat = jax.jit(lambda *given: jax.tree.leaves(workload.fn(*structure.unflatten(given))))
    lowered = flat.lower(*leaves)
    start = time.perf_counter()
    executable = lowered.compile()
    return {
        "compile_s": time.perf_counter() - start,
        "us": median_us(lambda: [x.block_until_ready() for x in executable(*leaves)]),
        "arena_bytes": getattr(executable.memory_analysis(), "temp_size_in_bytes", 0),
    }


if __name__ == "__main__":
    entry = WORKLOADS[sys.argv[1]]
    dispatch = measure(Workload(lambda x: x, (np.zeros(1, np.float32),)))["us"]
    workload = entry.build()
    figures = measure(workload)
    if workload.weights:
        figures["us"] = min(figures["us"], measure(freeze(workload))["us"])
    # There the dispatch is most of the time, and what is left would be noise.
    if entry.group != "latency":
        figures["us"] -= dispatch
    print(json.dumps(figures))
