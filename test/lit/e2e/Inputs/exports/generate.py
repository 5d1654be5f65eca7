"""Writes JAX's linear algebra, lowered for each platform, beside this file.

Run it with JAX 0.4.31 for `old.*`, and with a current JAX for `new.*`. Each .npz has the input and
JAX's results on the CPU. Vectors whose sign is free are multiplied out.
"""

import re
import struct
import sys
import types
from importlib import metadata
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
IS_OLD = metadata.version("jax") == "0.4.31"
DTYPES = [np.float32, np.float64, np.complex64, np.complex128]
WORKSPACE = 64


def stand_in_for_cuda_plugin():
    """The real one asks a GPU for each workspace's size. These pack the same C structs."""

    def pack(dtype, *fields, end=b""):
        return WORKSPACE, struct.pack(f"<{len(fields) + 1}i", DTYPES.index(dtype), *fields) + end

    def plain(*fields):
        return pack(*fields, WORKSPACE)

    def hermitian(dtype, lower, *sizes):
        return plain(dtype, not lower, *sizes)

    def gesvd(dtype, batch, m, n, compute_uv, full_matrices):
        job = b"N" if not compute_uv else b"A" if full_matrices else b"S"
        return pack(dtype, batch, m, n, WORKSPACE, end=job + job + b"\xff\xff")

    builders = {
        **dict.fromkeys(("getrf", "geqrf", "orgqr"), plain),
        **dict.fromkeys(("getrf_batched", "geqrf_batched"), pack),
        **dict.fromkeys(("syevd", "syevj"), hermitian),
        "sytrd": lambda dtype, lower, batch, n: hermitian(dtype, lower, batch, n, n),
        "gesvd": gesvd,
        "gesvdj": lambda dtype, batch, m, n, *job: pack(dtype, batch, m, n, WORKSPACE, *job),
    }
    functions = {f"build_{name}_descriptor": builder for name, builder in builders.items()}
    plugin = types.SimpleNamespace(registrations=dict, **functions)
    sys.modules.update(
        {f"jax_cuda12_plugin.{part}": plugin for part in ("_solver", "_blas", "_linalg")}
    )


if IS_OLD:
    stand_in_for_cuda_plugin()

import jax  # noqa: E402
import jax.export  # noqa: E402
import jax.numpy as jnp  # noqa: E402
from jax.lax import linalg  # noqa: E402


def adjoint(a):
    return jnp.conj(a.mT)


def on_every_platform(a):
    for matrices in (a, a[0, :3]):
        yield linalg.lu(matrices)[:2]
    yield linalg.qr(a[0, :, :3]), linalg.qr(a[:, :3], full_matrices=False)
    lower = linalg.cholesky(a @ adjoint(a) + jnp.eye(4, dtype=a.dtype))
    yield lower, linalg.triangular_solve(lower[0], a[1], lower=True, transpose_a=True)
    yield linalg.triangular_solve(
        a[0], a[1, :, :2], left_side=True, transpose_a=True, conjugate_a=True, unit_diagonal=True
    )


def decompose(a, full_matrices):
    u, s, vt = linalg.svd(a, full_matrices=full_matrices)
    k = s.shape[-1]
    return s, (u[..., :k] * s[..., None, :] @ vt[..., :k, :])[..., :4, :4]


def spectral(a):
    for matrices, lower in ((a, True), (jnp.pad(a[0], (0, 29)), False)):
        v, w = linalg.eigh(matrices, lower=lower, symmetrize_input=False)
        yield (v * w[..., None, :] @ adjoint(v))[..., :4, :4]
    yield decompose(a[:, :3], False), decompose(a[0, :, :2], False), decompose(a[0, :3], True)
    # Past 1,024, CUDA exports leave Jacobi's method.
    tall = jnp.pad(a[0, :, :2], ((0, 1021), (0, 0)))
    yield decompose(tall, False), decompose(tall.T, False)
    yield [linalg.svd(matrix, compute_uv=False) for matrix in (a, tall.T)]
    yield linalg.tridiagonal(a[0] + adjoint(a[0]), lower=False)[1:]


def general(a):
    w, left, right = linalg.eig(a)
    yield right * w[:, None, :] @ jnp.linalg.inv(right)
    yield jnp.linalg.inv(adjoint(left)) @ (w[..., None] * adjoint(left))


def pivoted_and_reflected(a):
    yield linalg.qr(a, pivoting=True)
    packed, tau = jnp.linalg.qr(a[:, :, :3], mode="raw")
    yield linalg.ormqr(packed.mT, tau, a[:, :, :2], left=True, transpose=True)
    yield linalg.ormqr(packed.mT, tau, a[:, :2], left=False, transpose=False)


def write(name, platform, *families):
    def compute(a):
        # Libraries differ on a diagonal that should be real and is not.
        a = a - 1j * a.imag * jnp.eye(4)
        typed = [(a if np.dtype(t).kind == "c" else a.real).astype(t) for t in DTYPES]
        results = [[list(family(x)) for family in families] for x in typed]
        return [jax.tree.leaves(each) for each in results]

    def packed(a):
        """One result for each element type keeps the files small."""
        return [
            jnp.concatenate([x.ravel().astype(jnp.result_type(t, np.complex64)) for x in results])
            for t, results in zip(DTYPES, compute(a))
        ]

    a = np.random.default_rng(0).normal(size=(2, 4, 4, 2)).view(np.complex128)[..., 0]
    lowered = jax.jit(packed).trace(a).lower(lowering_platforms=(platform,))
    calls = set(re.findall(r"custom_call @(\w+)", lowered.as_text()))
    # JAX exports only the calls that it promises to keep, unless it is told otherwise.
    allowed = [jax.export.DisabledSafetyCheck.custom_call(call) for call in calls]
    export = jax.export.export(jax.jit(packed), platforms=[platform], disabled_checks=allowed)
    data = export(a).mlir_module_serialized
    (HERE / f"{name}.{platform}.mlirbc").write_bytes(data)
    np.savez_compressed(HERE / f"{name}.{platform}.npz", *jax.jit(packed)(a), a=a)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    # Locations would name this file's folder.
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    jax.config.update("jax_traceback_in_locations_limit", 0)
    if IS_OLD:
        write("old", "cpu", on_every_platform, spectral, general)
        write("old", "cuda", on_every_platform, spectral)
    else:
        write("new", "cpu", pivoted_and_reflected)
        write("new", "cuda", general, pivoted_and_reflected)
        write("new", "tpu", on_every_platform)
