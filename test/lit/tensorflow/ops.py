# RUN: %python %s cpu
"""Ops against TensorFlow's own results.

Inputs/generate.py and scripts/compare_tensorflow.py recorded them.
A name without a slot is an input.
"""

from pathlib import Path

import numpy as np
from graphs import attempt, fetch


def is_close(actual, wanted):
    if wanted.dtype.kind in "biu":
        return np.array_equal(actual, wanted)
    return np.allclose(actual, wanted, rtol=1e-5, atol=2e-6, equal_nan=True)


records = sorted(Path(__file__).with_name("Inputs").glob("*.npz"))
assert records
wrong = []
for record in records:
    expected = dict(np.load(record))
    inputs = {name: expected.pop(name) for name in list(expected) if ":" not in name}
    status, messages, outputs = attempt(record.with_suffix(".pb"), *fetch(*expected), **inputs)
    if status != 0:
        wrong.append(messages)
        continue
    for name, wanted in expected.items():
        actual = outputs[name]
        alike = actual.dtype == wanted.dtype and actual.shape == wanted.shape
        if not (alike and is_close(actual, wanted)):
            wrong.append(f"{record.stem}, {name}: {actual.ravel()[:6]}, not {wanted.ravel()[:6]}")
assert not wrong, "\n".join(wrong)
