"""How a caller limits and watches a fit."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Control:
    """`on_progress` gets a rising fraction. `threads` is asked again and again, so fits can share cores."""

    time_limit: float | None = None
    on_progress: Callable[[float], None] | None = None
    threads: Callable[[], int] = available_cores


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end
