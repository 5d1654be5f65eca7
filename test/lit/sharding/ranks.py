# RUN: %python %s cpu mpirun.openmpi
# RUN: %python %s cpu mpirun.mpich
# RUN: %if cuda %{ %python %s gpu mpirun.openmpi %}
"""One process for each device: results, variables, debugging, and ranks that go wrong."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from harness import command
from meshes import export, lying, make_mesh

IS_ON_GPU, MPIRUN = sys.argv[1] == "gpu", sys.argv[2]
SIMULATOR = ["hloc-gpusim", "--gpus", "4"] if IS_ON_GPU else []
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)


def build(name, function, mesh, specs, inputs, *flags):
    function = jax.jit(function, in_shardings=[lying(mesh, *spec) for spec in specs])
    Path("m.mlir").write_text(export(function, *inputs))
    target = "cuda:sm_90" if IS_ON_GPU else "cpu"
    command("hloc", "compile", "m.mlir", "-o", name, "--target", target, *flags)


def ranks(count, artifact, *flags, inputs="in.npz"):
    return [
        "-n",
        str(count),
        "hloc-run",
        "run",
        artifact,
        "--distributed",
        "--inputs",
        inputs,
        *flags,
    ]


def launch(*words):
    return command(*SIMULATOR, MPIRUN, *words).decode()


def expect_failure(process, message):
    """No rank is left, and no output."""
    errors = process.communicate(timeout=60)[1].decode()
    assert process.returncode != 0 and message in errors, errors
    assert not Path("lost.npz").exists()


def start(*words):
    return subprocess.Popen(
        [*SIMULATOR, MPIRUN, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def step(w, x):
    return {"w": w + x.T @ x, "y": jnp.log(x).sum(0) @ w}


w, x = np.random.default_rng(0).uniform(0.1, 1, (2, 12, 12)).astype(np.float32)
np.savez("in.npz", x=x)
np.savez("w.npz", w=w)
STATE = "--state", "w=result['w']"
build("four.so", step, make_mesh(a=4), [["a"], ["a"]], [w, x], *STATE, "--probe", "*")
build("three.so", step, make_mesh(a=3), [[None, "a"], ["a"]], [w, x], *STATE)
LOAD, LOST = ("--load-variables", "w.npz"), ("--outputs", "lost.npz")

# Ranks give the bits that threads give, and variables go from one mesh to another.
launch(*ranks(4, "four.so", *LOAD, "--outputs", "ranks.npz", "--save-variables", "ranks.st"))
alone = [*SIMULATOR, "hloc-run", "run", "four.so", "--inputs", "in.npz"]
command(*alone, *LOAD, "--outputs", "threads.npz", "--save-variables", "threads.st")
for kind in ("npz", "st"):
    assert Path(f"ranks.{kind}").read_bytes() == Path(f"threads.{kind}").read_bytes()
launch(*ranks(3, "three.so", "--load-variables", "ranks.st", "--outputs", "next.npz"))
expected = step(step(w, x)["w"], x)["y"]
np.testing.assert_allclose(*np.load("next.npz").values(), expected, 1e-5)
assert launch(*ranks(4, "four.so", *LOAD)).count("result['y']") == 1
bench = ["bench" if word == "run" else word for word in ranks(4, "four.so", *LOAD)]
assert json.loads(launch(*bench, "--json", "--calls", "2", "--trace", "trace"))["calls"] == 2

# Row 7 is device 2's.
x[7, 3] = -1
np.savez("bad.npz", x=x)
for output in (
    launch(*ranks(4, "four.so", *LOAD, "--find-nan", "--json", inputs="bad.npz")),
    command(*alone[:-1], "bad.npz", *LOAD, "--find-nan", "--json"),
):
    found = json.loads(output)["first_nonfinite"]
    assert (found["shard"], found["op"], found["shape"]) == (2, "log", [3, 12]), found
assert "run 0 of device 2" in launch(*ranks(4, "four.so", *LOAD, "--find-nan", inputs="bad.npz"))
watch = "--watch", "*log=nan_count", "--debug-url", "file://dump"
launch(*ranks(4, "four.so", *LOAD, *watch, inputs="bad.npz"))
for rank in range(4):
    line = command("hloc-run", "debug", f"dump/rank{rank}").decode()
    assert f"of device {rank}" in line and line.endswith(f"nan_count: {int(rank == 2)}\n"), line

expect_failure(start(*ranks(3, "four.so", *LOAD, *LOST)), "start it with mpirun -n 4")
build("other.so", lambda w, x: step(w, 2 * x), make_mesh(a=4), [["a"], ["a"]], [w, x], *STATE)
most = ranks(3, "four.so", *LOAD, *LOST)
expect_failure(start(*most, ":", *ranks(1, "other.so", *LOAD)), "hold different artifacts")
expect_failure(start(*most, ":", *ranks(1, "four.so", *LOAD, inputs="none.npz")), "none.npz")


def endless(x):
    return jax.lax.while_loop(lambda x: x.sum() < np.inf, lambda x: x / x.sum(), x)


build("endless.so", endless, make_mesh(a=2), [["a"]], [x])
first = ranks(1, "endless.so", *LOST, "--peer-timeout", "2")
expect_failure(start(*first, ":", *ranks(1, "endless.so", "--timeout", "0.2")), "ran out of time")
# A stopped rank could hold one of the simulator's own locks.
FATES = {signal.SIGKILL: ""} | ({} if IS_ON_GPU else {signal.SIGSTOP: "--peer-timeout"})
for fate, message in FATES.items():
    Path("pid").unlink(missing_ok=True)
    victim = ranks(1, "endless.so")
    victim[2:2] = "sh", "-c", 'echo $$ > next; mv next pid; exec "$@"', "sh"
    process = start(*first, ":", *victim)
    while (
        not Path("pid").exists()
        or "endless.so" not in Path(f"/proc/{Path('pid').read_text().strip()}/maps").read_text()
    ):
        time.sleep(0.05)
    time.sleep(0.5)
    os.kill(int(Path("pid").read_text()), fate)
    expect_failure(process, message)
