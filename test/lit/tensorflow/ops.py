# RUN: %python %s cpu
"""Ops against TensorFlow's own results, which Inputs/generate.py recorded."""

from pathlib import Path

import numpy as np
from graphs import attempt, fetch

records = sorted(Path(__file__).with_name("Inputs").glob("*.npz"))
assert records
wrong = []
for record in records:
    expected = dict(np.load(record))
    status, messages, outputs = attempt(record.with_suffix(".pb"), *fetch(*expected))
    if status != 0:
        wrong.append(messages)
        continue
    for name, wanted in expected.items():
        actual = outputs[name]
        alike = actual.dtype == wanted.dtype and actual.shape == wanted.shape
        if not (alike and np.allclose(actual, wanted, rtol=1e-5, atol=2e-6)):
            wrong.append(f"{name}: {actual.ravel()[:6]}, not {wanted.ravel()[:6]}")
assert not wrong, "\n".join(wrong)
