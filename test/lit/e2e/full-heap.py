# RUN: %python %s %cc %source %build %if cuda %{ gpu %}
"""Wherever the runtime's heap runs out, the call returns a status and nothing leaks."""

import os
import sys
import tempfile
from pathlib import Path

from graphs import const, fetch, node, typed
from harness import command

COMPILER, SOURCE, BUILD = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
PROGRAM = Path(__file__).with_name("Inputs") / "FullHeap.c"
# Doubles x until its largest element, 2, has passed 10. The rest is there to call libraries.
FRAME = {"frame_name": 's: "loop"'}
MODEL = (
    typed("x", "Placeholder", [4096])
    + typed("total", "VariableV2", [4096])
    + const("ten", 10)
    + const("zero", [0], dtype="int32")
    + node("enter", "Enter", "x", **FRAME)
    + node("limit", "Enter", "ten", is_constant="b: true", **FRAME)
    + node("axes", "Enter", "zero", is_constant="b: true", **FRAME)
    + node("v", "Merge", "enter", "next")
    + node("most", "Max", "v", "axes")
    + node("less", "Less", "most", "limit")
    + node("goes", "LoopCond", "less")
    + node("switch", "Switch", "v", "goes")
    + node("twice", "AddV2", "switch:1", "switch:1")
    + node("next", "NextIteration", "twice")
    + node("y", "Exit", "switch")
    + node("sum", "AddV2", "total", "y")
    + const("count", [16], dtype="int32")
    + const("sides", [4, 4], dtype="int32")
    + const("margins", [[4080, 0]], dtype="int32")
    + node("corner", "Slice", "x", "zero", "count")
    + node("m", "Reshape", "corner", "sides")
    + node("square", "MatMul", "m", "m")
    + node("factor", "Cholesky", "square")
    + node("flat", "Reshape", "factor", "count")
    + node("padded", "Pad", "flat", "margins")
    + node("kept", "AddV2", "sum", "padded")
    + node("keep", "Assign", "total", "kept")
    + node("step", "NoOp", "^keep")
    # From this version on, a failed factorization does not end the run.
    + "versions { producer: 898 }"
)

scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
Path("model.pbtxt").write_text(MODEL)
wrapped = [f"-Wl,--wrap={name}" for name in ("malloc", "free", "_Znwm", "_ZdlPv", "_ZdlPvm")]
libraries = [BUILD / "lib/libhloc_runtime.a", "-lstdc++", "-lm"]
command(COMPILER, f"-I{SOURCE}/runtime/include", PROGRAM, *libraries, *wrapped, "-o", "app")

for target, device, under in [("cpu", "cpu", []), ("cuda", "gpu:0", ["hloc-gpusim"])]:
    if target == "cpu" or sys.argv[4:]:
        flags = ["--target", target, "--libraries", "always", "--probe", "sum"]
        command("hloc", "model.pbtxt", "-o", "model.so", *fetch("sum", "step"), *flags)
        failures = int(command(*under, "./app", "model.so", device))
        print(f"{failures} calls ran out of memory on {device}")
        assert failures > 50 and not list(Path().glob("*.tmp"))
