"""Compiles seeded random programs once, with ranges, and compares them at several sizes with the
reference evaluator on the same text at a fixed size.

With build/bin and build/test-bin on PATH, and test/lit/support on PYTHONPATH, it also runs on its
own, for any range of seeds. A program that fails stays in the folder given.
"""

# RUN: %python %s --count 40 --keep %t cpu
# RUN: %if cuda %{ %python %s --first 40 --count 20 --keep %t gpu %}

import argparse
import sys
from pathlib import Path

import numpy as np
from harness import command, evaluate
from varying_programs import Open, Tensor, make_program

# Programs are compiled together, which saves starting a process for each.
BATCH = 10
RANGES = [{"n": (0, 6), "m": (0, 5)}, {"n": (1, 9), "m": (2, 4)}, {"n": (0, 1), "m": (1, 18)}]
SHAPES = [("n", "m"), ("n", "m"), ("m", 3, "n"), ("n",), (4, "m")]


def write(seeds, ranges, path):
    sizes = {name: Open(name, most) for name, (_, most) in ranges.items()}
    inputs = [Tensor(f"%arg{i}", tuple(sizes.get(d, d) for d in s)) for i, s in enumerate(SHAPES)]
    programs = [make_program(seed, inputs) for seed in seeds]
    types = ", ".join(result.type for _, result in programs)
    path.write_text(
        f"func.func @main({', '.join(f'{x.name}: {x.type}' for x in inputs)}) -> ({types}) {{\n"
        + "".join(f"{line}\n" for lines, _ in programs for line in lines)
        + f"return {', '.join(result.name for _, result in programs)} : {types}\n}}\n"
    )


def get_flags(sizes):
    shapes = ["x".join(str(sizes.get(d, d)) for d in shape) for shape in SHAPES]
    return [f"--input-shape=arg{i}={shape}" for i, shape in enumerate(shapes)]


def find_fault(seeds, ranges, target, model):
    rng = np.random.default_rng(seeds[0])
    artifact, given, got = (model.with_suffix(suffix) for suffix in (".so", ".npz", ".out.npz"))
    launcher, flag = (["hloc-gpusim"], "cuda") if target == "gpu" else ([], "cpu")
    write(seeds, ranges, model)
    # The largest comes first and the least next; the others are random.
    cases = [{name: ends[end] for name, ends in ranges.items()} for end in (1, 0)]
    cases += [{d: rng.integers(a, b + 1) for d, (a, b) in ranges.items()} for _ in range(3)]
    try:
        spans = {name: f"{least}..{most}" for name, (least, most) in ranges.items()}
        command("hloc", "compile", model, "--target", flag, "-o", artifact, *get_flags(spans))
        for sizes in cases:
            inputs = [rng.integers(-2, 9, [sizes.get(d, d) for d in s], np.int32) for s in SHAPES]
            np.savez(given, **{f"arg{i}": x for i, x in enumerate(inputs)})
            words = ["hloc", "run", artifact, "--inputs", given, "--outputs", got, "--redzones"]
            command(*launcher, *words)
            expected = evaluate(model, inputs, get_flags(sizes))
            for seed, actual, wanted in zip(seeds, np.load(got).values(), expected, strict=True):
                if not np.array_equal(actual, wanted):
                    return f"seed {seed} differs at {sizes}"
    except RuntimeError as error:
        return str(error)
    return None


def check_batch(seeds, target, folder):
    ranges = RANGES[seeds[0] // BATCH % len(RANGES)]
    fault = find_fault(seeds, ranges, target, folder / f"batch-{seeds[0]}.mlir")
    if fault:
        print(f"{folder}/batch-{seeds[0]}.mlir with {ranges}: {fault}")
        for seed in seeds:
            if alone := find_fault([seed], ranges, target, folder / f"seed-{seed}.mlir"):
                print(f"{folder}/seed-{seed}.mlir: {alone}", flush=True)
    return not fault


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["cpu", "gpu"])
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--keep", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[i : i + BATCH] for i in range(0, len(seeds), BATCH)]
    passed = [check_batch(batch, options.target, options.keep) for batch in batches]
    print(f"{sum(passed)} of {len(passed)} batches of {BATCH} programs agree")
    return 0 if all(passed) else 1


sys.exit(main())
