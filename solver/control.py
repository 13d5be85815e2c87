"""How a caller limits and watches a fit."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from joblib import cpu_count

from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.placement import ComputedOn, Placement

MAX_CLOCK_PROGRESS = 0.99  # progress stays under 1 at the deadline, since the fit has still to be certified


@cache
def available_cores() -> int:
    """Those that the process may run on, within its container's CPU quota."""
    return int(cpu_count())


@dataclass(frozen=True)
class Control:
    """`on_progress` gets a rising fraction. `threads` is asked again and again, so fits can share cores."""

    time_limit: float | None = None
    on_progress: Callable[[float], None] | None = None
    threads: Callable[[], int] = available_cores
    backend: BackendFactory = TiledBackend

    @property
    def computed_on(self) -> ComputedOn:
        """Where the fits so far have run."""
        return self.backend.computed_on if isinstance(self.backend, Placement) else "cpu"

    def report(self, fraction: float) -> None:
        if self.on_progress:
            self.on_progress(fraction)


class OutOfTimeError(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float | None) -> None:
        self._start = time.monotonic()
        self._end = math.inf if seconds is None else self._start + seconds

    @property
    def passed(self) -> bool:
        return time.monotonic() >= self._end

    def check(self) -> None:
        if self.passed:
            raise OutOfTimeError

    @property
    def remaining(self) -> float:
        return max(self._end - time.monotonic(), 0.0)

    @property
    def share_used(self) -> float:
        now = time.monotonic()
        return 1.0 if now >= self._end else (now - self._start) / (self._end - self._start)


def all_or_nothing(control: Control) -> Control:
    """For a fit that is of no use unless it finishes, as a fold's is.

    Its first report after the deadline raises OutOfTimeError, which saves certifying and scoring it.
    """
    deadline = Deadline(control.time_limit)

    def report(fraction: float) -> None:
        deadline.check()
        control.report(fraction)

    return replace(control, on_progress=report)


class Budget:
    """One time limit and one progress bar, spent on several fits in turn.

    Progress is the larger of the work done and the share of the time limit used, so it keeps rising during
    a slow fit.
    """

    def __init__(self, control: Control) -> None:
        self._control, self._deadline, self._done = control, Deadline(control.time_limit), 0.0

    @property
    def spent(self) -> bool:
        return self._deadline.passed

    def check(self) -> None:
        self._deadline.check()

    def part(self, share: float) -> Control:
        """The control of the next fit, which fills `share` of the bar and may use all the time left."""
        start, report = self._done, self._control.on_progress
        self._done += share

        def overall(fraction: float) -> float:
            return min(max(start + share * fraction, MAX_CLOCK_PROGRESS * self._deadline.share_used), 1.0)

        return replace(
            self._control,
            time_limit=None if self._control.time_limit is None else self._deadline.remaining,
            on_progress=report and (lambda fraction: report(overall(fraction))),
        )
