"""Python functions as the handlers of custom calls, and as the sink of a graph's prints."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hloc._specs import TensorSpec
from hloc.errors import HandlerError

# An address, an element type and a shape.
Place = tuple[int, str, list[int]]

# What a model's handlers have raised, by the thread whose run that was. A sharded model's
# devices have threads of their own, which count as 0.
Raised = dict[int, BaseException]


def view(address: int, element_type: str, shape: Sequence[int]) -> NDArray[Any]:
    spec = TensorSpec("", 0, element_type, tuple(shape))
    if spec.nbytes == 0:
        return np.empty(spec.shape, spec.dtype)
    memory = (ctypes.c_char * spec.nbytes).from_address(address)
    return np.ndarray(spec.shape, spec.dtype, memoryview(memory))


def call(
    raised: Raised, function: Callable[..., Any], inputs: list[Place], outputs: list[Place]
) -> bool:
    try:
        # The function may keep its arguments, and the run will reuse their memory.
        given = function(*(view(*place).copy() for place in inputs))
        results = given if isinstance(given, (tuple, list)) else [given] * bool(outputs)
        if outputs and len(results) != len(outputs):
            raise HandlerError(f"the handler gives {len(results)} results, not {len(outputs)}")
        for place, result in zip(outputs, results, strict=False):
            target, array = view(*place), np.asarray(result)
            if (array.dtype, array.shape) != (target.dtype, target.shape):
                wanted = f"{target.dtype}{list(target.shape)}"
                raise HandlerError(
                    f"the handler gives {array.dtype}{list(array.shape)}, not {wanted}"
                )
            target[...] = array
    except BaseException as error:
        raised[threading.get_ident() if sys._getframe().f_back else 0] = error
        return False
    return True


def find_cause(raised: Raised, error: HandlerError) -> BaseException:
    """What a Python handler raised, if that is why the run failed."""
    return raised.pop(threading.get_ident(), raised.pop(0, error))


def adapt(raised: Raised, handlers: Mapping[str, Any]) -> dict[str, object]:
    for name, handler in handlers.items():
        if not callable(handler) and type(handler).__name__ not in ("str", "PyCapsule"):
            raise TypeError(f"the handler of '{name}' is no function, capsule or symbol's name")
    return {
        name: partial(call, raised, each) if callable(each) else each
        for name, each in handlers.items()
    }


def print_text(sink: Callable[[str], object] | None, stream: int, content: bytes) -> None:
    text = content.decode(errors="backslashreplace")
    if sink:
        sink(text)
    else:
        print(text, end="", file=sys.stdout if stream == 1 else sys.stderr, flush=True)
