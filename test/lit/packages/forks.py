# REQUIRES: installed
# RUN: env PYTHONPATH=%installed/python:%S/../support %python %s %source
"""Workers that multiprocessing forks use the models of a parent whose threads are running them."""

import multiprocessing
import sys
import threading
from pathlib import Path

import numpy as np
from graphs import const, node, typed

import hloc

INPUTS = Path(sys.argv[1], "test/lit/compatibility/Inputs/0.1.0/libraries")
counter = hloc.compile(
    (
        typed("n", "VariableV2", [1000000], dtype="int32")
        + const("one", 1, dtype="int32")
        + node("next", "AddV2", "n", "one")
        + node("keep", "Assign", "n", "next")
        + node("step", "NoOp", "^keep")
    ).encode(),
    fetch="step",
    threads=3,
)
counter.variables["n"] = np.zeros(1000000, np.int32)
solver = hloc.load(INPUTS / "lapack.so", threads=3)
solver.variables["calls"] = np.int32(0)
matrices = dict(np.load(INPUTS / "lapack.inputs.npz"))
expected = solver.run(matrices)["syevd"]


def work():
    global counter
    before = counter.variables["n"]
    assert before.min() == before.max(), "the fork came in the middle of an update"
    counter.run([])
    np.testing.assert_array_equal(counter.variables["n"], before + 1)
    np.testing.assert_array_equal(solver.run(matrices)["syevd"], expected)
    del counter


def keep_running(model, inputs):
    while not done.is_set():
        model.run(inputs)


done = threading.Event()
for job in [(counter, []), (solver, matrices)]:
    threading.Thread(target=keep_running, args=job).start()
del job
try:
    for _ in range(20):
        worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        worker.start()
        worker.join(30)
        assert worker.exitcode == 0, worker.exitcode
finally:
    done.set()
