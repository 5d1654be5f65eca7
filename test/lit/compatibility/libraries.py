# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Runs released artifacts that call every library routine; see Inputs/generate_libraries.py."""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import command

ON_GPU = sys.argv[1] == "gpu"
FOLDER = Path(__file__).resolve().parent / "Inputs/0.1.0/libraries"
# Of ABI version 2.
LAPACK = {"getrf", "geqrf", "orgqr", "syevd", "gesvd", "geev", "gees", "gehrd", "sytrd", "gtsv"}
LAPACK |= {"geqp3"}
NVIDIA = {"gemm", "gemm_bias", "potrf", "trsm", "gesvdj", "fft", "attention", "conv_forward"}
NVIDIA |= {"conv_bias", "conv_backward_data", "conv_backward_filter"}


def check(name, *flags):
    """Gives the routines that the artifact calls."""
    artifact = FOLDER / f"{name}.so"
    header = b'{"calls":{"dtype":"I32","shape":[],"data_offsets":[0,4]}}'
    state = Path("state.safetensors")
    state.write_bytes(len(header).to_bytes(8, "little") + header + np.int32(40).tobytes())
    words = ["hloc-run", "run", artifact, "--inputs", FOLDER / f"{name}.inputs.npz", "--calls", 2]
    words += ["--outputs", "out.npz", "--load-variables", state, "--save-variables", state]
    command(*["hloc-gpusim"] * ON_GPU, *words, "--check-solvers", *flags)
    assert state.read_bytes().endswith(np.int32(42).tobytes())

    actual, expected = np.load("out.npz"), np.load(FOLDER / f"{name}.expected.npz")
    assert sorted(actual) == sorted(expected)
    for key, wanted in expected.items():
        roundings = 2 if wanted.dtype == np.float16 else 50
        tolerance = roundings * np.finfo(wanted.dtype).eps * np.abs(wanted).max()
        np.testing.assert_allclose(actual[key], wanted, 0, tolerance, False, key)
    calls = json.loads(command("hloc-run", "inspect", artifact, "--json"))["library_calls"]
    return {call["routine"] for call in calls}


scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
if ON_GPU:
    assert check("solvers") | check("layers", "--deterministic") == LAPACK | NVIDIA
else:
    assert check("lapack") == LAPACK
    check("lapack", "--watch", "*watched*=identity,summary", "--debug-url", "file://dump")
    gram = np.load(FOLDER / "lapack.expected.npz")["gram"]
    np.testing.assert_array_equal(np.load("dump/000000.npy"), gram)
