"""Runs StableHLO text on NumPy arrays, for the tests that check numbers.

A test is a script whose RUN lines give it a device:

    # RUN: %python %s cpu
    # RUN: %if cuda %{ %python %s gpu %}
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.bool_,
    **{f"i{bits}": getattr(np, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": getattr(np, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": getattr(np, f"float{bits}") for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
ELEMENTS = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def tensor(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{ELEMENTS[np.dtype(dtype)]}>"


def type_of(array):
    return tensor(array.shape, array.dtype)


def command(*words, stdin=b""):
    done = subprocess.run([str(word) for word in words], input=stdin, capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} gave {done.returncode}: {done.stderr.decode()[-3000:]}")
    return done.stdout


def evaluate(model, inputs, flags=()):
    imported = model.with_name("imported.mlir")
    command("hloc", "compile", model, "--emit", "hlo", "-o", imported, *flags)
    if "stablehlo.fft" in imported.read_text():
        imported.write_bytes(command("hloc-opt", imported, "--hloc-expand-fft"))
    data = command("hloc-eval", imported, stdin=b"".join(x.tobytes() for x in inputs))
    signature = next(line for line in imported.read_text().splitlines() if "func.func" in line)
    results = []
    for sizes, element in re.findall(
        r"tensor<((?:\d+x)*)(complex<\w+>|\w+)>", signature.partition("->")[2]
    ):
        shape = [int(size) for size in sizes.split("x")[:-1]]
        array = np.frombuffer(data, DTYPES[element], int(np.prod(shape)))
        results.append(array.reshape(shape))
        data = data[array.nbytes :]
    return results


def run(text, *inputs, device=None, flags=(), stats=None, calls=None, simulator=()):
    """The outputs on "cpu", on a simulated "gpu", or from the "reference" evaluator.

    Types that NumPy lacks come back from the first two as void of the same width.
    A dict given as `stats` receives the simulator's counts. With `calls`, the buffers share
    one arena, as in an application.
    """
    device = device or sys.argv[1]
    inputs = [np.asarray(x, order="C") for x in inputs]
    with tempfile.TemporaryDirectory() as scratch:
        model, given, results = (Path(scratch, name) for name in ("m.mlir", "in.npz", "out.npz"))
        model.write_text(text)
        if device == "reference":
            return evaluate(model, inputs)
        opaque = [x.view(f"V{x.itemsize}") if x.dtype.isbuiltin == 2 else x for x in inputs]
        np.savez(given, **{f"arg{i}": x for i, x in enumerate(opaque)})
        words = ["hloc", "run", model, "--inputs", given, "--outputs", results]
        words += ["--calls", calls] if calls else ["--exact-buffers"]
        if device == "gpu":
            counts = Path(scratch, "stats.json")
            launcher = ["hloc-gpusim", "--gpus", "2", "--stats", counts, *simulator]
            words = [*launcher, *words, "--target", "cuda"]
        command(*words, *flags)
        if stats is not None:
            stats.update(json.loads(counts.read_text()))
        with np.load(results) as arrays:
            return [arrays[name] for name in arrays.files]


def function(inputs, outputs, body):
    """@main around `body`, which takes %arg0, %arg1, ... and defines %out0, %out1, ..."""
    arguments = ", ".join(f"%arg{i}: {type_of(x)}" for i, x in enumerate(inputs))
    names = ", ".join(f"%out{i}" for i in range(len(outputs)))
    types = ", ".join(map(type_of, outputs))
    return f"func.func @main({arguments}) -> ({types}) {{\n{body}\n  return {names} : {types}\n}}\n"


def assert_close(actual, expected, rtol=0.0, atol=0.0):
    actual = actual.view(expected.dtype) if actual.dtype.kind == "V" else actual
    assert type_of(actual) == type_of(expected), f"{type_of(actual)}, not {type_of(expected)}"
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
    else:
        wide = np.complex128 if expected.dtype.kind == "c" else np.float64
        np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), rtol, atol)


def check(body, inputs, expected, rtol=0.0, atol=0.0, **options):
    """In `body`, $arg0 and $out0 stand for the types of %arg0 and %out0, and so on."""
    inputs, expected = [np.asarray(x) for x in inputs], [np.asarray(x) for x in expected]
    arrays = {"arg": inputs, "out": expected}
    body = re.sub(r"\$(arg|out)(\d+)", lambda name: type_of(arrays[name[1]][int(name[2])]), body)
    results = run(function(inputs, expected, body), *inputs, **options)
    assert len(results) == len(expected)
    for actual, wanted in zip(results, expected):
        assert_close(actual, wanted, rtol, atol)
