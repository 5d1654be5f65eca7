# REQUIRES: cuda, browser
# RUN: %python %s %t
"""What `hloc explain` estimates for GPU kernels, from its own counts and the simulator's."""

import json
import re
import subprocess

import numpy as np
from dumps import Bench, attempt
from harness import function, type_of

bench = Bench()
FLAGS = "--target", "cuda", "--libraries", "never"


def get_bounds(model, *flags):
    """Those of the program's slowest kernel, by name and largest first."""
    page = attempt("hloc", "explain", model, "-o", "-", *FLAGS, *flags).stdout
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])
    slowest = max(data["program"]["estimates"].values(), key=lambda one: one["bounds"][0]["us"])
    assert slowest["isSimulated"] == bool(flags)
    return {bound["name"]: bound for bound in slowest["bounds"]}


def add(size):
    x = np.broadcast_to(np.float32(1), size)
    return [x, x], function([x, x], [x], f"%out0 = stablehlo.add %arg0, %arg1 : {type_of(x)}")


def multiply(side):
    x = np.broadcast_to(np.float16(1), (side, side))
    body = f"""%out0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0]
        : ({type_of(x)}, {type_of(x)}) -> {type_of(x)}"""
    return [x, x], function([x, x], [x], body)


def iterate(trips):
    body = f"""%zero = stablehlo.constant dense<0> : !i
      %one = stablehlo.constant dense<1> : !i
      %end = stablehlo.constant dense<{trips}> : !i
      %out0, %n = stablehlo.while(%v = %arg0, %i = %zero) : !f, !i cond {{
        %more = stablehlo.compare LT, %i, %end : (!i, !i) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      }} do {{
        %next = stablehlo.tanh %v : !f
        %j = stablehlo.add %i, %one : !i
        stablehlo.return %next, %j : !f, !i
      }}"""
    x = np.ones((), np.float32)
    return [x], "!i = tensor<i32>\n!f = tensor<f32>\n" + function([x], [x], body)


for (_, text), name, microseconds in [
    (add(1000), "the launch", None),
    (add(1 << 26), "memory", 3 * 4 * 2**26 / 3.35e6),
    (multiply(8192), "tensor cores", 2 * 8192**3 / 989.4e6),
    (iterate(5000), "the longest thread", None),
]:
    first = next(iter(get_bounds(bench.write(text)).values()))
    assert first["name"] == name, (name, first)
    assert not microseconds or np.isclose(first["us"], microseconds, rtol=0.01), first

stats = bench.path(".json")
for arrays, text in add(1 << 16), multiply(256), iterate(500):
    model, inputs = bench.write(text), bench.path(".npz")
    np.savez(inputs, **{f"arg{i}": x for i, x in enumerate(arrays)})
    attempt("hloc-gpusim", "--stats", stats, "hloc", "run", model, "--inputs", inputs, *FLAGS)
    predicted, counted = get_bounds(model), get_bounds(model, "--stats", stats)
    kernels = json.loads(stats.read_text())["kernels"]
    assert counted["the longest thread"]["count"] == max(one["longest_thread"] for one in kernels)
    for name in {"arithmetic", "tensor cores", "the longest thread"} & counted.keys():
        assert 0.5 <= predicted[name]["count"] / counted[name]["count"] <= 2, (predicted, counted)

other = bench.write(add(1 << 16)[1])
for file, words in (stats, "counts for none of"), (other, "is not from `hloc-gpusim"):
    command = ["hloc", "explain", other, "-o", "-", *FLAGS, "--stats", file]
    refusal = subprocess.run(command, capture_output=True, text=True)
    assert refusal.returncode == 1 and words in refusal.stderr, refusal.stderr
