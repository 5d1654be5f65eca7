"""generate_libraries.py FOLDER: writes artifacts that between them call every routine of abi.h.

It needs JAX, and on PATH hloc 0.1.0, which took a variable from StableHLO. Beside them go the
inputs, and JAX's own results. Vectors whose sign is free are multiplied out.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import linalg


def solve(a, tall):
    square = a[0]
    symmetric = a @ a.mT + jnp.eye(4)
    lower = linalg.cholesky(symmetric, symmetrize_input=False)
    with jax.named_scope("watched"):
        gram = tall.T @ tall
    v, w = linalg.eigh(symmetric, symmetrize_input=False)
    u, s, vt = linalg.svd(a, full_matrices=False)
    eigenvalues, right = linalg.eig(square, compute_left_eigenvectors=False)
    t, z = linalg.schur(square)
    bands = square[0].at[0].set(0), square[1] + 5, square[2].at[-1].set(0)
    return {
        "gram": gram,
        "potrf": lower,
        "trsm": linalg.triangular_solve(lower[0], tall[:3], lower=True, transpose_a=True),
        "getrf": linalg.lu(a)[0],
        "qr": jnp.abs(linalg.qr(square[:, :3], full_matrices=False)[0]),
        "syevd": v * w[:, None, :] @ v.mT,
        "gesvdj": u * s[:, None, :] @ vt,
        "gesvd": linalg.svd(tall, compute_uv=False),
        "geev": jnp.abs(right * eigenvalues).sum(1),
        "gees": z @ t @ z.T,
        "gehrd": linalg.hessenberg(square)[0],
        "sytrd": linalg.tridiagonal(symmetric[0])[1],
        "gtsv": linalg.tridiagonal_solve(*bands, a[1, :, :2]),
        "geqp3": linalg.qr(square, pivoting=True)[1],
    }


def convolve(x, w, stride=2):
    numbers = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, w, (stride, 1), "SAME", dimension_numbers=numbers)


def attend(q, k, v, bias=None, is_causal=False):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k, preferred_element_type=jnp.float32) * 0.25
    scores = scores if bias is None else scores + bias
    if is_causal:
        scores = jnp.where(jnp.arange(8) <= jnp.arange(8)[:, None], scores, -jnp.inf)
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores).astype(v.dtype), v)


def learn(m, b, x, w, q, k, v):
    y, pull_back = jax.vjp(convolve, x, w)
    dx, dw = pull_back(jnp.ones_like(y) + y)
    spectrum = jnp.fft.rfft2(m[:4, :6])
    return {
        "gemm": m[:4] @ m,
        "gemm_strided": m[4:, 4:].T @ m[:4, 4:],
        "gemm_bias": m[:6] @ m.T + b,
        "fft": jnp.fft.irfft2(jnp.fft.ifft(jnp.fft.fft(spectrum) * 2)),
        "conv_forward": y,
        "conv_bias": jax.nn.relu(convolve(x, w, 1) + m[0, :4]),
        "conv_backward_data": dx,
        "conv_backward_filter": dw,
        "attention": attend(q, k, v, is_causal=True),
        "attention_bias": attend(k, q, v, bias=m),
    }


def export(function, inputs):
    """Its text and its results. The last argument and the last result are the variable."""

    def counted(given, calls):
        return function(**given), calls + 1

    lowered = jax.jit(counted).lower(inputs, np.int32(0))
    text = re.sub(r"(?:given|result\[0\])\['(\w+)'\]", r"\1", lowered.as_text(debug_info=True))
    variable = '{hloc.variable = "calls"}'
    text = text.replace('tensor<i32> loc("calls")', f"tensor<i32> {variable}", 1)
    text = text.replace('{jax.result_info = "result[1]"}', variable)
    return text, jax.jit(function)(**inputs)


def write(name, function, inputs, *flags):
    text, expected = export(function, inputs)
    command = ["hloc", "-", "-o", f"{name}.so", *flags]
    subprocess.run(command, input=text.encode(), check=True)
    Path(f"{name}.h").unlink()
    np.savez_compressed(f"{name}.inputs.npz", **inputs)
    np.savez_compressed(f"{name}.expected.npz", **expected)


def draw(*shape, dtype=np.float32):
    return (rng.integers(-16, 17, shape) / 8).astype(dtype)


# Locations would name this file's folder.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 0)
rng = np.random.default_rng(0)
os.chdir(sys.argv[1])
matrices = {"a": draw(2, 4, 4), "tall": draw(33, 4)}
layers = {"m": draw(8, 8), "b": draw(8), "x": draw(2, 6, 5, 4), "w": draw(3, 3, 4, 4)}
layers |= {name: draw(1, 8, 2, 8, dtype=np.float16) for name in "qkv"}
GPU = ("--target", "cuda:sm_80", "--libraries", "always")
write("lapack", solve, matrices, "--target", "cpu:x86-64", "--probe", "*watched/dot_general")
write("solvers", solve, matrices, *GPU)
write("layers", learn, layers, *GPU)
