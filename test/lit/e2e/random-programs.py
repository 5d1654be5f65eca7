"""Compares compiled code with the reference evaluator on seeded random programs, bit for bit.

A failure is shrunk and written to the folder given. With build/bin and build/test-bin on PATH,
and test/lit/support on PYTHONPATH, it also runs on its own, for any range of seeds.
"""

# RUN: %python %s --count 200 --keep %t cpu
# RUN: %python %s --first 200 --count 40 --keep %t cpu:x86-64
# RUN: %if cuda %{ %python %s --first 240 --count 60 --keep %t gpu mixed %}

import argparse
import re
import sys
from pathlib import Path

import numpy as np
from harness import run
from programs import Program
from random_ops import make_program

# Programs are compiled together, which saves starting a process for each.
BATCH = 20


def evaluate(program):
    return run(program.text(), *program.inputs.values(), device="reference")


def is_same(actual, expected):
    actual = actual.view(expected.dtype)
    bits = f"u{expected.itemsize}"
    both_nan = (actual != actual) & (expected != expected)
    return np.all((actual.view(bits) == expected.view(bits)) | both_nan)


def spread(text):
    """Asks for a device for each op, by the number of its first result."""

    def place(match):
        device = ["gpu:0", "cpu", "gpu:0", "gpu:1", "gpu:1"][int(match[2]) % 5]
        return f'{match[0]} loc(fused<{{device = "{device}"}}>["{match[1]}"])'

    return re.sub(r"(?m)^ *(%p\d+_(\d+)).*\)$", place, text)


def find_fault(program, target, expected=None):
    expected = expected or evaluate(program)
    device, flags = ("cpu", ["--target", target]) if target.startswith("cpu") else ("gpu", [])
    flags += ["--libraries=always", "--calls=3"] if target == "libraries" else []
    text = spread(program.text()) if target == "mixed" else program.text()
    try:
        results = run(text, *program.inputs.values(), device=device, flags=flags)
    except RuntimeError as error:
        return str(error)
    wrong = [x.name for x, *pair in zip(program.outputs, results, expected) if not is_same(*pair)]
    return f"{', '.join(wrong)} differs" if wrong else None


def list_smaller(program):
    """The program with fewer outputs, with an earlier output, or with an op made an input."""
    inputs, statements, outputs = program.inputs, program.statements, program.outputs
    for i in range(len(outputs) if len(outputs) > 1 else 0):
        yield Program(inputs, statements, outputs[:i] + outputs[i + 1 :])
    for statement in statements[:-1]:
        yield Program(inputs, statements, statement.results)
    for statement in reversed(statements[:-1]):
        arrays = evaluate(Program(inputs, statements, statement.results))
        rest = [other for other in statements if other is not statement]
        yield Program({**inputs, **dict(zip(statement.results, arrays))}, rest, outputs)


def shrink(program, target):
    smaller = (candidate.pruned() for candidate in list_smaller(program))
    failing = next((candidate for candidate in smaller if find_fault(candidate, target)), None)
    return shrink(failing, target) if failing else program


def report(program, target, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".mlir").write_text(program.text())
    np.savez(path, **{f"arg{i}": x for i, x in enumerate(program.inputs.values())})
    print(f"{path}.mlir on {target}: {find_fault(program, target)}", flush=True)


def check_batch(seeds, targets, folder):
    programs = [make_program(seed) for seed in seeds]
    merged = Program(
        {value: array for program in programs for value, array in program.inputs.items()},
        [statement for program in programs for statement in program.statements],
        [value for program in programs for value in program.outputs],
    )
    expected = evaluate(merged)
    failed = [target for target in targets if find_fault(merged, target, expected)]
    for target in failed:
        alone = [pair for pair in zip(seeds, programs) if find_fault(pair[1], target)]
        for seed, program in alone or [(seeds[0], merged)]:
            report(shrink(program, target), target, folder / f"seed-{seed}")
    return not failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", help="cpu, cpu:LEVEL, gpu, libraries, or mixed")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, required=True)
    parser.add_argument("--keep", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[i : i + BATCH] for i in range(0, len(seeds), BATCH)]
    passed = [check_batch(batch, options.targets, options.keep) for batch in batches]
    print(f"{sum(passed)} of {len(passed)} batches of {BATCH} programs agree")
    return 0 if all(passed) else 1


with np.errstate(invalid="ignore"):
    sys.exit(main())
