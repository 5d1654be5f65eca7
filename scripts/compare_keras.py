"""Compares hloc with TensorFlow on keras.applications, with random weights.

    python scripts/compare_keras.py build/bin/hloc [MODEL...]

Needs TensorFlow, so it is not among the tests.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

MODELS = ("MobileNetV2", "ResNet50", "EfficientNetB0")
# Of the largest logit.
TOLERANCE = 1e-4


def compare(hloc: str, name: str, folder: Path) -> bool:
    keras = import_module("keras")
    keras.utils.set_random_seed(0)
    model = getattr(keras.applications, name)(weights=None, classifier_activation=None)
    images = np.random.default_rng(0).uniform(0, 255, (2, 224, 224, 3)).astype(np.float32)
    # With untrained statistics the signal dies out, and any answer would be close.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)
    expected = np.asarray(model(images))
    model.export(str(folder / "model"), verbose=False)
    np.savez(folder / "in.npz", arg0=images)

    errors = []
    for flags in ([], ["--freeze-variables"]):
        files = ["--inputs", f"{folder}/in.npz", "--outputs", f"{folder}/out.npz"]
        subprocess.run([hloc, "run", f"{folder}/model", *files, *flags], check=True)
        (actual,) = np.load(folder / "out.npz").values()
        errors.append(np.abs(actual - expected).max() / np.abs(expected).max())
    print(
        f"{name}: off by {errors[0]:.1e} of the largest logit, and {errors[1]:.1e} frozen",
        flush=True,
    )
    return all(error <= TOLERANCE for error in errors)


def main() -> int:
    verdicts = []
    for name in sys.argv[2:] or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            verdicts.append(compare(sys.argv[1], name, Path(folder)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
