"""A lowered JAX function, compiled, with the shortest way from its arguments to a run."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hloc import _handlers
from hloc._compiler import OptionsAndBinding, compile
from hloc._specs import TensorSpec
from hloc.errors import HandlerError, InvalidArgumentError

# Marks the memory of a result that a later call may update in place.
DONATABLE = np.dtype(np.uint8, metadata={"hloc": "donatable"})
# XLA's own handlers reach into it.
INTERNAL_TARGETS = ("xla_", "__", "mosaic_", "triton_")


def drop_token(callback: Callable[..., Any]) -> Callable[..., Any]:
    """An ordered callback hands on a token, which a handler in Python does not see."""
    if "token" not in inspect.signature(callback).parameters:
        return callback
    return lambda *args: callback(None, *args)[1:]


def find_handlers(lowered: Any, text: str, platform: str) -> dict[str, Any]:
    """The function's callbacks, and what jax.ffi.register_ffi_target was given for its calls."""
    callbacks = lowered._lowering.compile_args["host_callbacks"]
    handlers = {f"callback_{index}": drop_token(each) for index, each in enumerate(callbacks)}
    known = sys.modules["jaxlib._jax"].custom_call_targets(platform)
    for name in set(re.findall(r'custom_call @"?([^"(]+)', text)) & set(known):
        # Other stages have states, whose types only XLA has been told of.
        is_plain = isinstance(known[name], dict) and set(known[name]) == {"execute"}
        if is_plain and not name.startswith(INTERNAL_TARGETS):
            handlers[name] = known[name]["execute"]
    return handlers


def is_key(value: Any) -> bool:
    jax = sys.modules["jax"]
    return hasattr(value, "dtype") and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key)


def choose_conversion(leaf: Any, spec: TensorSpec) -> Callable[[Any], Any] | None:
    if is_key(leaf):
        return sys.modules["jax"].random.key_data
    is_ready = getattr(leaf, "dtype", None) == spec.dtype and not isinstance(leaf, np.generic)
    return None if is_ready else partial(np.asarray, dtype=spec.dtype)


def take_donated(given: Any, spec: TensorSpec) -> Any:
    """Where a result goes. Only an earlier result, with no other view of it, is overwritten."""
    # The references to its memory are the array's and getrefcount's.
    if (
        type(given) is np.ndarray
        and getattr(given.base, "dtype", None) is DONATABLE
        and sys.getrefcount(given.base) == 2
        and given.flags.carray
        and (given.dtype, given.shape) == (spec.dtype, spec.shape)
    ):
        return given
    return np.ndarray(spec.shape, spec.dtype, np.empty(spec.nbytes, DONATABLE))


class Specialized:
    def __init__(self, lowered: Any, leaves: Sequence[Any], options: OptionsAndBinding) -> None:
        if options.get("state") or options.get("freeze"):
            raise InvalidArgumentError(
                "a call through hloc.jit takes all its arguments; "
                "use hloc.compile for `state` and `freeze`"
            )
        jax = sys.modules["jax"]
        text = lowered.as_text(debug_info=True)
        is_on_gpu = (options.get("device") or "").startswith("gpu")
        handlers = find_handlers(lowered, text, "CUDA" if is_on_gpu else "Host")
        settings: Any = {"checkify": "return", **options}
        settings["handlers"] = {**handlers, **options.get("handlers", {})}
        self.lowered = lowered
        self.model = compile(text, **settings)
        self.is_on_host = self.model.device == "cpu" and not options.get("check_solvers")
        self.session = self.model._session
        self.unflatten = lowered.out_tree.unflatten
        self.blanks = [(spec.shape, spec.dtype) for spec in self.model.outputs]
        self.donors = self.model._artifact.donors(0)
        self.donates = any(donor >= 0 for donor in self.donors)
        self.conversions = [
            (index, convert)
            for index, pair in enumerate(zip(leaves, self.model.inputs, strict=True))
            if (convert := choose_conversion(*pair))
        ]
        self.keys = [
            (index, partial(jax.random.wrap_key_data, impl=result.dtype._impl))
            for index, result in enumerate(jax.tree_util.tree_leaves(lowered.out_info))
            if is_key(result)
        ]

    def run(self, leaves: list[Any]) -> Any:
        for index, convert in self.conversions:
            leaves[index] = convert(leaves[index])
        if self.donates:
            pairs = zip(self.donors, self.model.outputs, strict=True)
            results = [take_donated(leaves[i] if i >= 0 else None, spec) for i, spec in pairs]
        else:
            results = [np.empty(shape, dtype) for shape, dtype in self.blanks]
        try:
            if not (self.is_on_host and self.session.run_on_host(leaves, results)):
                results = self.model._run(0, leaves)
        except HandlerError as error:
            raise _handlers.find_cause(self.model._raised, error) from None
        for index, wrap in self.keys:
            results[index] = wrap(np.asarray(results[index]))
        return self.unflatten(results)
