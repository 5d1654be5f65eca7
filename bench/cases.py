"""All the workloads, and the form in which a peer has their weights as constants."""

from __future__ import annotations

import jax

import wide
from workloads import WORKLOADS, Tree, Workload

__all__ = ["WORKLOADS", "freeze", "get_file"]


def get_file(name: str) -> str:
    return "wide.py" if WORKLOADS[name].build.__module__ == wide.__name__ else "workloads.py"


def freeze(workload: Workload) -> Workload:
    fn, args, weights = workload

    def with_weights(*rest: Tree) -> Tree:
        given = iter(rest)
        held = jax.tree.map(jax.numpy.asarray, args)
        return fn(*(arg if i in weights else next(given) for i, arg in enumerate(held)))

    return Workload(with_weights, tuple(arg for i, arg in enumerate(args) if i not in weights))
