"""Watching the tensors of a model that was compiled with `probe`."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hloc import _core
from hloc._specs import TensorSpec
from hloc.errors import Error, InvalidArgumentError, RecordsDroppedWarning

DebugOp = Literal["identity", "nan_count", "summary", "find_nan"]
DEBUG_OPS = {"identity": 1, "nan_count": 2, "summary": 4, "find_nan": 8}


@dataclass(frozen=True)
class Record:
    """What one debug op found in one tensor.

    `fields` has all that a line of a dump's index has: "device", "iteration", "nan_count", ...
    """

    name: str
    debug_op: DebugOp
    value: NDArray[Any] | None
    fields: Mapping[str, Any]


def read_record(text: str, data: bytes) -> Record:
    fields, value = json.loads(text), None
    if fields["debug_op"] == "identity":
        spec = TensorSpec("", 0, fields["type"], tuple(fields["shape"]))
        value = np.frombuffer(data, spec.dtype).reshape(spec.shape)
    return Record(fields["name"], fields["debug_op"], value, fields)


class Watch:
    """For `Model.run`. The records of each run are added to `records`, or sent to `url`.

    A URL is file://DIR or tcp://HOST:PORT, and gets at most `max_bytes`, by default 1 GiB.
    """

    def __init__(
        self,
        glob: str,
        ops: DebugOp | Sequence[DebugOp] = "identity",
        *,
        url: str | None = None,
        max_bytes: int = 0,
    ) -> None:
        names = {ops} if isinstance(ops, str) else set(ops)
        if not names or not names <= set(DEBUG_OPS):
            raise InvalidArgumentError(f"the debug ops are {', '.join(DEBUG_OPS)}, not {ops}")
        self.records: list[Record] = []
        self._watch = _core.Watch(glob, sum(DEBUG_OPS[name] for name in names), url, max_bytes)

    def _collect(self) -> None:
        self.records += [read_record(*record) for record in self._watch.take_records()]
        try:
            self._watch.check_sink()
        except Error as error:
            warnings.warn(str(error), RecordsDroppedWarning, stacklevel=4)
