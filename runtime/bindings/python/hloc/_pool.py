"""Device memory for outputs, used again once the caller has dropped them."""

from __future__ import annotations

import weakref
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from hloc import _core
from hloc._specs import TensorSpec

# In `y = model(y)`, one run's outputs live until the next has made its own.
SPARE_SETS = 2


def list_sizes(spec: TensorSpec) -> list[int]:
    """The blocks that an output may take. One that varies takes at most twice its size."""
    if spec.dims is None:
        return [spec.nbytes]
    return list({spec.nbytes >> halvings for halvings in range(spec.nbytes.bit_length() + 1)})


class OutputPool:
    """Threads may share one. Allocating and freeing on a GPU each wait for all of it."""

    def __init__(self, session: _core.Session, outputs: Iterable[TensorSpec]) -> None:
        sizes = (size for spec in outputs for size in list_sizes(spec))
        self._session = session
        self._spare: dict[int, deque[_core.Memory]] = {
            size: deque(maxlen=SPARE_SETS * count) for size, count in Counter(sizes).items()
        }
        self._sizes = sorted(self._spare)

    def round_up(self, size: int) -> int:
        return self._sizes[bisect_left(self._sizes, size)]

    def take(self, size: int) -> _core.Memory:
        with suppress(IndexError):
            return self._spare[size].popleft()
        return self._session.allocate(size)

    def give_back(self, size: int, memory: _core.Memory) -> None:
        self._spare[size].append(memory)


@dataclass
class Lease:
    """Gives memory back once no array has it, unless the pool is gone or has been forgotten."""

    memory: _core.Memory
    size: int
    pool: weakref.ref[OutputPool] | None

    def __del__(self) -> None:
        if pool := self.pool and self.pool():
            pool.give_back(self.size, self.memory)
