"""How every peer is timed: as `hloc bench` times hloc."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable

WARM_UP_SECONDS, MEASURED_SECONDS, MIN_CALLS = 0.15, 1.0, 3


def time_calls(call: Callable[[], object], seconds: float) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < MIN_CALLS or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def median_us(call: Callable[[], object]) -> float:
    time_calls(call, WARM_UP_SECONDS)
    return statistics.median(time_calls(call, MEASURED_SECONDS)) * 1e6
