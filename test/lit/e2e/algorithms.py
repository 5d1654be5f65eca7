"""Tuning, its file, and deterministic mode, with the engines of the real cuDNN."""

# REQUIRES: cuda
# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %source

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import harness
import numpy as np
from convolutions import Convolution, assemble

rng = np.random.default_rng(0)


def compile_step(name, dtype, depth, *flags):
    """The three directions of one convolution."""

    def draw(shape):
        return rng.normal(size=shape).astype(dtype)

    convolution = Convolution((1, 1), [(1, 1)] * 2, (1, 1), (1, 1))
    cases = convolution.list_directions(draw((8, 32, 32, depth)), draw((3, 3, depth, 8)), draw)
    body, inputs, expected = assemble(cases)
    Path(f"{name}.mlir").write_text(harness.function(inputs, expected, body))
    np.savez(f"{name}.npz", **{f"arg{i}": x for i, x in enumerate(inputs)})
    harness.command("hloc", f"{name}.mlir", "--target", "cuda", "-o", f"{name}.so", *flags)
    return expected


def run(flags="", simulator="", name="step", status=0, **environment):
    """The log, and the outputs."""
    words = f"hloc-gpusim --no-ptxas {simulator} hloc run {name}.so --inputs {name}.npz"
    words += f" --outputs out.npz --log-algorithms {flags}"
    done = subprocess.run(
        words.split(), capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == status, done.stderr
    if status != 0:
        return done.stderr, None
    with np.load("out.npz") as arrays:
        return done.stderr, [arrays[key] for key in arrays.files]


def bits(arrays):
    return b"".join(x.tobytes() for x in arrays)


def engines(log):
    return re.findall(r"cuDNN (engine [^,]*)", log)


def check_values(arrays):
    for actual, wanted in zip(arrays, EXPECTED, strict=True):
        harness.assert_close(actual, wanted, rtol=1e-6, atol=1e-6)


EXPECTED = compile_step("step", np.float32, 3)

# Without the mode, some engine's bits follow the seed.
log, first = run("--no-autotune", "--seed 1")
assert log.count("the first heuristic choice") == 3 and "nondeterministic" in log, log
assert "tensor cores" not in log, log
other_log, second = run("", "--seed 2", TF_CUDNN_USE_AUTOTUNE="0")
assert other_log == log and bits(first) != bits(second)
check_values(first)

# Every way to ask for the mode gives one choice, whatever else is asked.
Path("junk.json").write_text("junk")
log, first = run("--deterministic", "--seed 1")
assert log.count("the first deterministic choice") == 3 and "nondeterministic" not in log, log
check_values(first)
for seed, (flags, environment) in enumerate(
    [
        ("--tuning-file junk.json", {"HLOC_DETERMINISTIC": "TRUE"}),
        ("", {"TF_CUDNN_DETERMINISTIC": "1"}),
        ("", {"TF_CUDNN_DETERMINISTIC": "true", "TF_CUDNN_USE_AUTOTUNE": "0"}),
    ]
):
    other_log, second = run(flags, f"--seed {seed + 2}", **environment)
    assert other_log == log and bits(first) == bits(second), other_log

compile_step("half", np.float16, 8, "--deterministic")
log, _ = run(name="half")
assert log.count("on tensor cores, the first deterministic choice") == 3, log

# The heuristic's favourites turn a NaN into 0 in a fused ReLU.
LAYER = Path(sys.argv[1], "test/runtime/gpu-models/convolution.mlir").read_text()
for spelling, dtype in (("f32", np.float32), ("f16", np.float16)):
    Path("relu.mlir").write_text(LAYER.replace("f32", spelling))
    harness.command("hloc", "relu.mlir", "--target", "cuda", "-o", "relu.so")
    image = np.ones((2, 16, 16, 8), dtype)
    image[0, 0, 0, 0] = np.nan
    np.savez("relu.npz", arg0=image, arg1=np.ones((3, 3, 8, 8), dtype), arg2=np.ones(8, dtype))
    log, [result] = run("--no-autotune", name="relu")
    wanted = np.full((2, 14, 14, 8), 73, dtype)
    wanted[0, 0, 0] = np.nan
    assert len(engines(log)) == 1, log
    np.testing.assert_array_equal(result, wanted)

# The bad engine is the fastest, so only the checks keep it from being chosen.
bad = engines(run("--no-autotune")[0])
for kind, words in (("overrun", "writes out of bounds"), ("wrong", "disagrees with the others")):
    log, results = run("", f"--bad-engine {kind}")
    for line, chosen, engine in zip(re.findall(".*cuDNN.*", log), engines(log), bad, strict=True):
        assert f"; {engine} {words}" in line and chosen != engine, line
    check_values(results)
log, _ = run("--no-autotune --redzones", "--bad-engine overrun", status=1)
assert re.search(r"library call 'step.mlir:2' wrote past .* a library's workspace", log), log

log, _ = run("--tuning-file tuned.json")
tuned = json.loads(Path("tuned.json").read_text())
assert log.count("the fastest of") == 3 and tuned["version"] == 1, log
assert [row["choice"] for row in tuned["choices"]] == engines(log)
other_log, results = run(HLOC_TUNING_FILE="tuned.json")
assert other_log.count("as tuned before") == 3 and engines(other_log) == engines(log), other_log
check_values(results)

# A choice holds for one GPU and one version, and only if cuDNN still offers it.
for row, key in zip(tuned["choices"], ("gpu", "library", "choice")):
    row[key] += '"other"'
Path("tuned.json").write_text(json.dumps(tuned))
log, _ = run("--tuning-file tuned.json")
assert log.count("the fastest of") == 3, log
assert len(json.loads(Path("tuned.json").read_text())["choices"]) == 5

Path("later.json").write_text('{"version": 2}')
for flags, simulator, words in (
    ("--tuning-file later.json", "", "has version 2"),
    ("--tuning-file junk.json", "", "is not a tuning file"),
    ("--tuning-file missing/tuned.json", "", "cannot write the tuning file"),
    ("", "--no-algorithm", "cuDNN has no algorithm"),
):
    log, _ = run(flags, simulator, status=1)
    assert words in log, log
