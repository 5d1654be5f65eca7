# REQUIRES: cuda
# RUN: %python %s
"""Holds the placement log against the kernels that the simulator saw launched on each GPU."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from graphs import const, node, typed
from harness import command

# Neighbours are on different devices, so each node has a kernel to itself.
GRAPH = "".join(
    [
        typed("x", "Placeholder", [3]),
        node("asked", "Sin", "x", device="/gpu:1"),
        node("host", "Cos", "asked", device="/cpu:0"),
        node("overridden", "Exp", "host", device="/gpu:1"),
        node("beside", "Tanh", "overridden", _class='list { s: "loc:@asked" }'),
        node("spelled", "Sqrt", "beside", device="/job:localhost/replica:0/task:0/device:GPU:2"),
        typed("v", "VariableV2", [3], device="/device:GPU:1"),
        const("start", [1, 2, 3]),
        node("v/Assign", "Assign", "v", "start"),
        node("update", "AssignAdd", "v", "spelled", device="/cpu:0"),
        node("last", "Log", "update", device="/gpu:2"),
    ]
)
EXPECTED = {"asked": 1, "overridden": 3, "beside": 1, "spelled": 2, "update": 1, "last": 2}
CALLS = 3

with tempfile.TemporaryDirectory() as scratch:
    model, artifact, stats, given, results = (
        Path(scratch, name) for name in ("m.pbtxt", "m.so", "stats.json", "in.npz", "out.npz")
    )
    model.write_text(GRAPH)
    x = np.float32([0.5, 1, 2])
    np.savez(given, x=x)
    words = ["hloc", "compile", model, "--fetch", "last", "--target", "cuda", "-o", artifact]
    words += ["--place", "over*=gpu:3", "--log-placement"]
    log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    log = log.partition("placement of initialize")[0]
    lines = re.findall(r"^  (\S+): (cpu|gpu:\d) \((.*)\)$", log, re.MULTILINE)
    working = {name: device for name, device, why in lines if "no kernel" not in why}
    assert working == {"host": "cpu", **{name: f"gpu:{n}" for name, n in EXPECTED.items()}}, log
    # Nothing is on the default GPU, and no line may say that the input is.
    assert "x: gpu:1 (asked for nothing; the inputs arrive there" in log, log

    kernels = json.loads(command("hloc", "inspect", artifact, "--json"))["kernels"]
    sources = {kernel["name"]: kernel["source"] for kernel in kernels if kernel["entry"] == "main"}
    others = {kernel["name"] for kernel in kernels} - set(sources)
    for flags, bound in (
        ([], {1: 1, 2: 2, 3: 3}),
        (["--device-map", "gpu:1=3,gpu:3=0"], {1: 3, 2: 2, 3: 0}),
        (["--device", "gpu:2"], {1: 2, 2: 2, 3: 2}),
    ):
        files = ["--inputs", given, "--outputs", results, "--calls", CALLS]
        command(
            "hloc-gpusim", "--gpus", 4, "--stats", stats, "hloc", "run", artifact, *files, *flags
        )
        step = np.sqrt(np.tanh(np.exp(np.cos(np.sin(x)))))
        np.testing.assert_allclose(np.load(results)["last"], np.log([1, 2, 3] + CALLS * step), 1e-5)
        seen = json.loads(stats.read_text())
        launched = sorted(
            (sources[kernel["name"]], kernel["device"], kernel["launches"])
            for kernel in seen["kernels"]
            if kernel["name"] not in others
        )
        logged = sorted(
            (name, bound[int(device[4:])], CALLS)
            for name, device in working.items()
            if device != "cpu"
        )
        assert launched == logged, (launched, logged)
        assert seen["devices_used"] == sorted(set(bound.values()))
