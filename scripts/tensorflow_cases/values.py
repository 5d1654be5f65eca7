"""What the cases are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

tf = import_module("tensorflow")
v1, raw = tf.compat.v1, tf.raw_ops
rng = np.random.RandomState()

Cases = Iterator[Any]
Family = Callable[[], Cases]
FAMILIES: dict[str, Family] = {}


def family(function: Family) -> Family:
    """Registers a function that yields tensors, in any nesting, as one graph."""
    FAMILIES[function.__name__] = function
    return function


def given(value: Any, dtype: Any = np.float32) -> Any:
    """An input, which is a constant unless it is fed."""
    array = np.asarray(value, dtype)
    tensor = v1.placeholder_with_default(array, array.shape, name="in")
    v1.add_to_collection("inputs", tensor)
    return tensor


def ints(value: Any) -> Any:
    return given(value, np.int32)


def normal(*shape: int) -> Any:
    return given(rng.normal(size=shape))


def positive(*shape: int) -> Any:
    return given(rng.uniform(0.1, 0.9, size=shape))


def phasors(*shape: int) -> Any:
    return given(rng.normal(size=shape) + 1j * rng.normal(size=shape), np.complex64)


def call(op: str, *inputs: Any, **attributes: Any) -> Any:
    """A raw op, with its inputs by position."""
    return getattr(raw, op).__wrapped__(*inputs, **attributes)


def each(ops: str, *inputs: Any, **attributes: Any) -> list[Any]:
    return [call(op, *inputs, **attributes) for op in ops.split()]


def through_xla(function: Callable[..., Any], *inputs: Any) -> Any:
    """For what TensorFlow's own CPU kernels lack. The graph still holds the plain ops."""
    return tf.function(lambda *given: function(*given), jit_compile=True, autograph=False)(*inputs)


def gradients(function: Callable[..., Any], *inputs: Any) -> list[Any]:
    y = function(*inputs)
    weights = tf.cast(rng.normal(size=y.shape), y.dtype) if y.shape.is_fully_defined() else y
    return [y, *map(tf.convert_to_tensor, tf.gradients(y, list(inputs), weights))]
