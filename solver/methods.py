"""Poses each machine's dual and chooses the method that solves it."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .certificate import Solution
from .control import Deadline
from .decomposition import Decomposition
from .driver import Method
from .dual import pose
from .gram import Gram
from .interior_point import InteriorPoint
from .matrices import Floats, Indices
from .options import SvmOptions
from .points import Points
from .rounding import Rounding
from .smo import Block
from .threads import Threads

VIOLATORS = 384
LOCKSTEP_VIOLATORS = 64
NARROW_FEATURES = 200
MOST_INTERIOR_FEATURES = 2500


@dataclass(frozen=True)
class Workshop:
    """What all the machines of one fit share."""

    options: SvmOptions
    points: Points
    centre: Floats
    rounding: Rounding
    explicit_weights: bool
    threads: Threads
    deadline: Deadline

    @property
    def prefers_interior_point(self) -> bool:
        rows, features = self.points.X.shape
        suits = features <= NARROW_FEATURES or rows >= NARROW_FEATURES * features
        return self._allows_interior_point and bool(suits)

    @property
    def _allows_interior_point(self) -> bool:
        return self.explicit_weights and len(self.centre) <= MOST_INTERIOR_FEATURES

    def method(self, gram: Gram, rows: Indices, y: Floats, weights: Floats, *, lockstep: bool) -> Method:
        def costs(hard_cost: float) -> Floats:
            return (weights > 0) * hard_cost if self.options.hard_margin else self.options.C * weights

        def interior_point() -> InteriorPoint:
            dual = pose(self.options, y, costs(self._hard_linear_cost))
            return InteriorPoint(self.points, self.centre, rows, dual, self.threads, self.deadline)

        if self.prefers_interior_point:
            return interior_point()
        dual = pose(self.options, y, costs(self._hard_kernel_cost))
        violators = LOCKSTEP_VIOLATORS if lockstep else VIOLATORS
        smo = Decomposition(gram, self.rounding, rows, dual, violators, self.deadline)
        if self._allows_interior_point:
            return _SmoThenInteriorPoint(smo, interior_point(), narrow=len(self.centre) < len(rows))
        return smo

    # A hard margin is solved as a soft one whose C is the largest that the method's arithmetic can use.

    @cached_property
    def _hard_kernel_cost(self) -> float:
        sizes = self.rounding.row_factors[self.rounding.row_factors > 0]
        return 1e13 / max(float(np.median(sizes)) ** 2, 1e-100) if len(sizes) else 1.0

    @cached_property
    def _hard_linear_cost(self) -> float:
        if not self.options.hard_margin:
            return 0.0
        wide = self.points.wide
        variances = (wide * wide).mean(axis=0)[:-2]
        return 1e24 / max(float(variances[variances > 0].min(initial=1.0)), 1e-60)


class _SmoThenInteriorPoint:
    """For a linear machine of middling width: SMO is far cheaper, unless it zigzags or runs out of digits."""

    def __init__(self, smo: Decomposition, interior_point: InteriorPoint, *, narrow: bool) -> None:
        self._smo, self._interior_point, self._narrow = smo, interior_point, narrow

    @property
    def progress(self) -> float:
        return max(self._smo.progress, self._interior_point.progress)

    def solve(self) -> Generator[Block | None, None, Solution]:
        rounds, first = self._smo.solve(), None
        try:
            while not (self._narrow and self._smo.zigzags):
                yield next(rounds)
        except StopIteration as stop:
            first = stop.value
        if first and first.certificate.stop_reason != "precision":
            return first
        second = yield from self._interior_point.solve()
        return first if first and first.shortfall < second.shortfall else second
