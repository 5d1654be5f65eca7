"""export.py FOLDER: writes each workload that is not there yet, with JAX's answer."""

from __future__ import annotations

import sys
from pathlib import Path

import jax
import numpy as np

from workloads import WORKLOADS, Tree, Workload


def write_case(workload: Workload, folder: Path) -> None:
    fn, args, weights = workload
    folder.mkdir(parents=True, exist_ok=True)
    jitted = jax.jit(fn, keep_unused=True)
    leaves = [(i in weights, x) for i, arg in enumerate(args) for x in jax.tree.leaves(arg)]
    for name, wanted in [("weights", True), ("inputs", False)]:
        chosen = {f"arg{i}": x for i, (is_weight, x) in enumerate(leaves) if is_weight == wanted}
        np.savez(folder / f"{name}.npz", **chosen)
    np.savez(folder / "expected.npz", *jax.tree.leaves(jitted(*args)))

    # IREE gets the weights as constants, and a TPU's export, which has no calls to LAPACK.
    def with_weights(*rest: Tree) -> Tree:
        given = iter(rest)
        held = jax.tree.map(jax.numpy.asarray, args)
        return fn(*(arg if i in weights else next(given) for i, arg in enumerate(held)))

    rest = [arg for i, arg in enumerate(args) if i not in weights]
    closed = jax.export.export(jax.jit(with_weights, keep_unused=True), platforms=["tpu"])(*rest)
    (folder / "iree.mlirbc").write_bytes(closed.mlir_module_serialized)
    (folder / "model.jax").write_bytes(jax.export.export(jitted)(*args).serialize())


if __name__ == "__main__":
    for name, entry in WORKLOADS.items():
        if not Path(sys.argv[1], name, "model.jax").exists():
            write_case(entry.build(), Path(sys.argv[1], name))
        print(name, entry.group)
