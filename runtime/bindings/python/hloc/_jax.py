"""What a jax.export.Exported knows beyond its module. JAX itself is never imported."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hloc._specs import TensorSpec
from hloc.errors import InvalidArgumentError


def is_exported(source: object) -> bool:
    return hasattr(source, "mlir_module_serialized")


def serialize(exported: Any) -> bytes:
    # Only the whole export names its platforms, but it cannot hold every kind of pytree.
    if len(exported.platforms) > 1:
        return bytes(exported.serialize())
    return bytes(exported.mlir_module_serialized)


@dataclass(frozen=True)
class Trees:
    """The pytrees of a function, and which of its arguments' leaves the module kept."""

    arguments: Any
    results: Any
    kept: Sequence[int]

    @staticmethod
    def of(exported: Any) -> Trees:
        return Trees(exported.in_tree, exported.out_tree, exported.module_kept_var_idx)

    def flatten(
        self, args: Sequence[Any], named: Mapping[str, Any], inputs: Sequence[TensorSpec]
    ) -> list[Any]:
        try:
            leaves = self.arguments.flatten_up_to((args, named))
        except ValueError as error:
            message = f"the function was exported with the arguments {self.arguments}"
            raise InvalidArgumentError(message) from error
        return [leaves[self.kept[spec.position]] for spec in inputs]

    def unflatten(self, results: Sequence[Any]) -> Any:
        return self.results.unflatten(results)
