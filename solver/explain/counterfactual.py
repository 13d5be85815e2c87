"""The nearest change to a row that changes its predicted class.

Only valid points are tried and each is put to the whole vote, so the search can stop at any moment
and keep the nearest flip that it has seen. It needs only values; a gradient makes it better.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from svmd.solver.explain.neighbourhood import Neighbourhood
from svmd.solver.matrices import Floats, Mask, slices

# For some points: whether each has another class, and the old class's lead over each rival (points, rivals).
Judge: TypeAlias = Callable[[Floats], tuple[Mask, Floats]]
Slope: TypeAlias = Callable[[Floats], Floats]

OVERSHOOT = 1e-6  # of the way to the boundary: a point exactly on it may round to either side
LEAST_OVERSHOOT = 1e-9  # in f
MOST_POINTS = 20_000
MOST_STEPS = 40
AIMS = 5
RAY = np.geomspace(1e-4, 1, 16)
REFINEMENTS, REFINEMENT = 4, np.linspace(0, 1, 8)[1:]
SWEEP_POINTS, SWEEP_CELLS = 9, 1 << 23
STARTS = 3
LEAST_PROGRESS = 1e-5


def project(x: Floats, w: Floats, f: float) -> Floats:
    """Just past x − f·w/‖w‖², the closest point on a linear machine's boundary. f = 0 counts as negative."""
    excess = OVERSHOOT * abs(f) + LEAST_OVERSHOOT
    crossed: Floats = x - (f + (excess if f > 0 else -excess)) / (w @ w) * w
    return crossed


@dataclass(frozen=True)
class Effort:
    deadline: float  # by time.monotonic
    batch: int  # points judged between looks at the clock


class _OutOfEffortError(Exception):
    pass


class FlipSearch:
    def __init__(self, space: Neighbourhood, judge: Judge, effort: Effort) -> None:
        self._space, self._judge, self._effort = space, judge, effort
        self._tried, self._nearest = 0, np.inf
        self.flips: list[Floats] = []  # each nearer than the one before
        self.finished = self._is_blind = False

    def run(self, slopes: list[Slope | None], others: Floats) -> None:
        """`slopes` are the gradients of the leads. `others` are rows of other classes, nearest first."""
        space, self._is_blind = self._space, not any(slopes)
        with suppress(_OutOfEffortError):
            starts = np.array([space.imitate(row) for row in others]).reshape(-1, len(space.origin))
            starts = starts[self._try(starts)[0]][:STARTS]
            towards = others.sum(axis=0) / max(len(others), 1) - space.origin
            for rival, slope in enumerate(slopes):
                self._advance(rival, slope, towards)
            if len(space.origin) * SWEEP_POINTS * min(len(space.low), 64) <= SWEEP_CELLS:
                self._try(space.sweeps(towards, SWEEP_POINTS))
            for start in [*self.flips[-1:], *starts]:
                self._retreat(start)
            for rival, slope in enumerate(slopes):
                if slope and self.flips:
                    self._descend(self.flips[-1], rival, slope)
            if self.flips:
                self._retreat(self.flips[-1])
            self.finished = True

    def _advance(self, rival: int, slope: Slope | None, towards: Floats) -> None:
        """Takes the best category or word, one after another, and after each lets the numbers do the rest."""
        point, lead = self._space.origin, np.inf
        for _ in range(MOST_STEPS):
            if slope:
                self._descend(point, rival, slope)
            edits = self._space.edits(point, -slope(point) if slope else towards)
            if not len(edits):
                return
            flipped, leads = self._try(edits)
            best = leads[:, rival].argmin()
            if flipped.any():
                self._retreat(edits[flipped][self._space.distances(edits[flipped]).argmin()])
            if leads[best, rival] >= lead or self._space.distances(edits[best]) >= self._nearest:
                return
            point, lead = edits[best], leads[best, rival]

    def _descend(self, point: Floats, rival: int, slope: Slope) -> None:
        """Moves only numbers. At the nearest boundary point the move is along the gradient there."""
        numbers, aim = self._space.numbers, np.zeros(len(self._space.low))
        for _ in range(AIMS):
            downhill = -slope(point)[numbers]
            if not 0 < (length := np.linalg.norm(downhill)) < np.inf:
                return
            turned = aim + downhill / length  # half a turn, since a whole one can swing back and forth
            turned /= np.linalg.norm(turned) or 1
            if np.allclose(turned, aim, atol=1e-3):
                return
            aim = turned
            point = self._shoot(point, aim, rival)

    def _shoot(self, point: Floats, aim: Floats, rival: int) -> Floats:
        """The first flip on a ray of numbers that slides along their bounds, or else its lowest lead."""
        space, own = self._space, self._space.origin[self._space.numbers]
        room = np.where(aim > 0, space.high - own, own - space.low).clip(min=0)
        lengths = RAY * (room / np.abs(aim).clip(min=np.abs(aim).max() / 100 or 1)).max()
        points = space.with_numbers(point, own + lengths[:, None] * aim)
        flipped, leads = self._try(points)
        found: Floats = points[flipped.argmax() if flipped.any() else leads[:, rival].argmin()]
        short = 0.0
        for _ in range(REFINEMENTS):
            if not flipped.any():
                break
            first = int(flipped.argmax())
            short = lengths[first - 1] if first else short
            lengths = short + (lengths[first] - short) * REFINEMENT
            points = space.with_numbers(point, own + lengths[:, None] * aim)
            flipped = self._try(points)[0]
            found = points[flipped.argmax()] if flipped.any() else found
        return found

    def _retreat(self, point: Floats) -> None:
        """Undoes as much of a flip as it can spare. With no gradient, it also feels along the boundary."""
        space, random = self._space, np.random.default_rng(0)
        for _ in range(MOST_STEPS):
            points = space.retreats(point)
            if self._is_blind and len(space.low) > 1:
                points = np.concatenate([points, space.sidesteps(point, random)])
            points = points[space.distances(points) < (1 - LEAST_PROGRESS) * space.distances(point)]
            points = points[self._try(points)[0]]
            if not len(points):
                return
            point = points[space.distances(points).argmin()]

    def _try(self, points: Floats) -> tuple[Mask, Floats]:
        if not len(points):
            return np.empty(0, bool), np.empty((0, 0))
        answers = []
        for part in slices(len(points), self._effort.batch):
            # The first batch is always judged: it gives even a row with no time left a flip.
            if self._tried >= MOST_POINTS or (self._tried and time.monotonic() > self._effort.deadline):
                raise _OutOfEffortError
            self._tried += part.stop - part.start
            answers.append(self._judge(points[part]))
            distances = np.where(answers[-1][0], self._space.distances(points[part]), np.inf)
            if distances.min() < self._nearest:
                self._nearest = distances.min()
                self.flips.append(points[part][distances.argmin()].copy())
        flipped, leads = map(np.concatenate, zip(*answers, strict=True))
        return flipped, leads
