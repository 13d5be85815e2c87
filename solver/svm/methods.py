"""Poses each machine's dual and chooses the method that solves it."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.backend import Backend, Gram
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import check_overflow
from svmd.solver.matrices import Floats, Indices
from svmd.solver.options import SvmOptions
from svmd.solver.qp.batched import MIN_MACHINES, BatchedDecomposition
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.decomposition import Decomposition
from svmd.solver.qp.driver import Method, drive
from svmd.solver.qp.interior_point import InteriorPoint
from svmd.solver.qp.problem import Dual, svc_dual
from svmd.solver.threads import Threads

BATCHED_SHARE = 0.7  # of the time, for the progress report
NARROW_FEATURES = 200
MAX_INTERIOR_FEATURES = 2500
MANY_CLASSES, FEW_CLASS_ROWS = 12, 40


class Machine(NamedTuple):
    rows: Indices
    y: Floats  # ±1
    weights: Floats


@dataclass(frozen=True)
class FitContext:
    """What all the machines of one fit share."""

    options: SvmOptions
    backend: Backend
    explicit_weights: bool
    threads: Threads
    deadline: Deadline
    n_classes: int = 2

    def __post_init__(self) -> None:
        with np.errstate(over="ignore"):
            check_overflow(self.points.norms**2)

    @property
    def points(self) -> Points:
        return self.backend.points

    @property
    def prefers_interior_point(self) -> bool:
        rows, features = self.points.X.shape
        # It takes milliseconds for even the smallest machine; batched SMO solves hundreds in that time.
        if self.n_classes >= MANY_CLASSES and rows <= FEW_CLASS_ROWS * self.n_classes:
            return False
        suits = features <= NARROW_FEATURES or rows >= NARROW_FEATURES * features
        return self._allows_interior_point and bool(suits)

    @property
    def _allows_interior_point(self) -> bool:
        return self.explicit_weights and len(self.points.centre) <= MAX_INTERIOR_FEATURES

    def solve(self, gram: Gram, machines: list[Machine], report: Callable[[float], None]) -> list[Solution]:
        """`report` gets the share of these machines that is solved."""
        if self.prefers_interior_point:
            return drive([self._interior_point(machine) for machine in machines], self.threads, report)
        rows = [machine.rows for machine in machines]
        duals = [self._dual(machine, linear=False) for machine in machines]
        smos = [
            Decomposition(gram, self.backend.rounding, members, dual, self.deadline)
            for members, dual in zip(rows, duals, strict=True)
        ]
        done = 0.0
        if len(machines) >= MIN_MACHINES and gram.can_batch:
            done, precision = BATCHED_SHARE, self.backend.rounding.precision
            batched = BatchedDecomposition(gram, rows, duals, precision, self.threads, self.deadline)
            (starts,) = drive([batched], self.threads, lambda share: report(done * share))
            for smo, start in zip(smos, starts, strict=True):
                smo.start_from(*start)
        methods: list[Method[Solution]] = [
            _SmoThenInteriorPoint(
                smo, self._interior_point(machine), narrow=len(self.points.centre) < len(machine.y)
            )
            if self._allows_interior_point
            else smo
            for smo, machine in zip(smos, machines, strict=True)
        ]
        return drive(methods, self.threads, lambda share: report(done + (1 - done) * share))

    def _interior_point(self, machine: Machine) -> InteriorPoint:
        dual = self._dual(machine, linear=True)
        return InteriorPoint(self.points, machine.rows, dual, self.threads, self.deadline)

    def _dual(self, machine: Machine, *, linear: bool) -> Dual:
        if not self.options.hard_margin:
            return svc_dual(self.options, machine.y, self.options.C * machine.weights)
        cost = self._hard_linear_cost if linear else self._hard_kernel_cost
        return svc_dual(self.options, machine.y, (machine.weights > 0) * cost)

    # A hard margin is solved as a soft one whose C is the largest that the method's arithmetic can use.

    @cached_property
    def _hard_kernel_cost(self) -> float:
        sizes = self.backend.rounding.row_factors[self.backend.rounding.row_factors > 0]
        return 1e13 / max(float(np.median(sizes)) ** 2, 1e-100) if len(sizes) else 1.0

    @cached_property
    def _hard_linear_cost(self) -> float:
        augmented = self.points.augmented
        variances = (augmented * augmented).mean(axis=0)[:-2]
        return 1e24 / max(float(variances[variances > 0].min(initial=1.0)), 1e-60)


class _SmoThenInteriorPoint:
    """For a linear machine of medium width. SMO is far cheaper, unless the problem is ill-conditioned."""

    def __init__(self, smo: Decomposition, interior_point: InteriorPoint, *, narrow: bool) -> None:
        self._smo, self._interior_point, self._narrow = smo, interior_point, narrow

    @property
    def progress(self) -> float:
        return max(self._smo.progress, self._interior_point.progress)

    def solve(self) -> Generator[None, None, Solution]:
        rounds = self._smo.solve()
        first: Solution | None = None
        try:
            while not (self._narrow and self._smo.ill_conditioned):
                yield next(rounds)
        except StopIteration as stop:
            first = stop.value
        except NotSeparableError:  # the interior point resolves far narrower margins
            pass
        if first and first.certificate.stop_reason != "precision":
            return first
        second = yield from self._interior_point.solve()
        return first if first and first.error_ratio < second.error_ratio else second
