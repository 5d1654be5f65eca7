"""Random ops without a seed differ between sessions and calls, unless the session has one."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

from pathlib import Path

import graphs
import harness
from graphs import const, node

RNG = (Path(__file__).parent / "Inputs/uniform.mlir").read_text()


def from_stablehlo(*flags):
    return harness.run(RNG, flags=flags)[0].tolist()


def from_tensorflow(*flags, **seeds):
    graph = const("shape", [8], dtype="int32")
    graph += node("drawn", "RandomUniform", "shape", dtype="type: DT_FLOAT", **seeds)
    return graphs.run(graph, "--fetch", "drawn", *flags)["drawn"]


for draw in from_stablehlo, from_tensorflow:
    assert draw() != draw()
    seven = draw("--seed", "7")
    assert seven == draw("--seed", "7", "--deterministic") != draw("--seed", str(2**64 - 1))
    assert seven != draw("--seed", "7", "--calls", "2") == draw("--seed", "7", "--calls", "2")
    assert draw("--deterministic") == draw("--seed", "0") != seven
    # A watch takes no numbers away.
    assert draw("--seed", "7", "--calls", "2", "--watch", "*=nan_count") == draw(
        "--seed", "7", "--calls", "2"
    )

# A node's own seed wins.
assert from_tensorflow(seed="i: 5") == from_tensorflow("--seed", "9", seed="i: 5")
