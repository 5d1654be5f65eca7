# RUN: %python %s cpu %t
# RUN: %if cuda %{ %python %s gpu %t %}
"""A profile names every step as the graph does. No time is judged here."""

import json
from pathlib import Path

import numpy as np
from dumps import Bench, attempt

bench = Bench()
inputs, trace = bench.path(".npz"), bench.path(".json")
np.savez(inputs, x=np.float32([9, 8, 7, 6]), step=np.ones(4, np.float32))
words = [
    "hloc",
    "bench",
    Path(__file__).with_name("Inputs") / "scan.mlir",
    "--inputs",
    inputs,
    "--calls",
    "2",
]
if bench.on_gpu:
    words = ["hloc-gpusim", *words, "--device", "gpu:0", "--place", "*/abs=cpu"]

table = attempt(*words, "--profile").stdout
assert "median" in table and "jit(f)/prepare/abs" in table and "lib/scan.py:3" in table
rows = json.loads(attempt(*words, "--json", "--trace", trace).stdout)["profile"]
calls = {(row["kind"], row["name"]): row["calls"] for row in rows}
assert calls["kernel", "jit(f)/prepare/abs"] == 1
# The loop is small: one launch on a GPU, and inlined kernels on a CPU.
assert calls["kernel" if bench.on_gpu else "loop", "jit(f)/while"] == 1
if bench.on_gpu:
    assert calls["copy", "jit(f)/prepare/abs"] == 1
    assert {row["device"] for row in rows} == {"cpu", "gpu:0"}
assert [row["median_us"] for row in rows] == sorted(
    (row["median_us"] for row in rows), reverse=True
)

events = [event for event in json.loads(trace.read_text())["traceEvents"] if event["ph"] == "X"]
assert len(events) == sum(row["calls"] for row in rows)
assert {event["name"] for event in events} == {row["name"] for row in rows}
for event, following in zip(events, events[1:]):
    assert event["dur"] > 0 and abs(event["ts"] + event["dur"] - following["ts"]) < 0.002
