"""Writes gp.mlir and jax_answer.inc beside itself. Needs JAX; building the example does not."""

from __future__ import annotations

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_solve, solve_triangular

HERE = Path(__file__).parent


def kernel(a: jax.Array, b: jax.Array) -> jax.Array:
    return jnp.exp(-0.5 * (a[:, None] - b[None]) ** 2)


def posterior(x: jax.Array, y: jax.Array, queries: jax.Array) -> dict[str, jax.Array]:
    factor = jnp.linalg.cholesky(kernel(x, x) + 0.1 * jnp.eye(len(x)))
    cross = kernel(x, queries)
    explained = solve_triangular(factor, cross, lower=True)
    return {"mean": cross.T @ cho_solve((factor, True), y), "variance": 1 - (explained**2).sum(0)}


def main() -> None:
    # Main.cpp makes the same data.
    x = np.arange(256, dtype=np.float32) / 32
    arguments = x, np.sin(x), np.arange(8, dtype=np.float32) * 1.5
    jax.config.update("jax_hlo_source_file_canonicalization_regex", r".*/")
    exported = jax.export.export(jax.jit(posterior))(*arguments)
    (HERE / "gp.mlir").write_text(exported.mlir_module())
    rows = (f"{{{m:.7g}, {v:.7g}}},\n" for m, v in zip(*posterior(*arguments).values()))
    (HERE / "jax_answer.inc").write_text("// Written by export_gp.py.\n" + "".join(rows))


if __name__ == "__main__":
    main()
