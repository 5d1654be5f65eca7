"""JAX's linear algebra, as each version and platform spells it, against JAX's own results."""

# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

from pathlib import Path

import numpy as np
from graphs import attempt

models = sorted(Path(__file__).with_name("Inputs").glob("exports/*.mlirbc"))
assert models
for model in models:
    expected = dict(np.load(model.with_suffix(".npz")))
    status, messages, outputs = attempt(model, arg0=expected.pop("a"))
    assert status == 0 and not messages and len(outputs) == len(expected), messages
    for actual, wanted in zip(outputs.values(), expected.values()):
        tolerance = 200 * np.finfo(wanted.dtype).eps
        np.testing.assert_allclose(
            actual, wanted, tolerance, tolerance, equal_nan=False, err_msg=model.name
        )
