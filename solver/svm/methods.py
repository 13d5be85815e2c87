"""Poses each machine's dual and chooses the methods that solve it."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmd.solver.control import Control, Deadline
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.backend import Backend, Gram
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.nystroem import NystroemPreconditioner
from svmd.solver.kernels.points import Points, centre_of, median_centre
from svmd.solver.kernels.rounding import check_overflow
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.options import SvmOptions
from svmd.solver.qp.batched import MIN_MACHINES, BatchedDecomposition
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.decomposition import Decomposition
from svmd.solver.qp.descent import Descent
from svmd.solver.qp.driver import drive
from svmd.solver.qp.interior_point import InteriorPoint
from svmd.solver.qp.newton_cg import newton_cg
from svmd.solver.qp.problem import Dual, nu_svc_dual, svc_dual
from svmd.solver.qp.start import fill_sides
from svmd.solver.svm.duplicates import DistinctRows, all_distinct, find_distinct
from svmd.solver.threads import Threads, own_threads

BATCHED_SHARE = 0.7  # of the time, for the progress report
# SMO is the quickest method for a linear machine this small, unless C·‖x‖² is large, which slows it.
SMALL_ROWS, EASY_COST = 700, 100
MANY_CLASSES, FEW_CLASS_ROWS = 12, 40
MAX_LINEAR_NEWTON_STEPS = 1  # a machine that needs more is solved sooner by the interior point
NARROW_FEATURES = 200
MAX_INTERIOR_FEATURES = 2500
EXPLICIT_WEIGHT_ENTRIES = 1 << 22
MIN_MERGED_ROWS = 1000  # among fewer, looking for duplicates takes longer than solving them


class Machines(NamedTuple):
    """Arrays of shape (machines, rows). A short machine is padded with rows of zero weight."""

    rows: Indices
    y: Floats  # ±1
    weights: Floats
    sizes: Indices  # (machines,): the rows before the padding
    start: Floats | None = None  # a feasible β to start from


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
        with np.errstate(over="ignore", invalid="ignore"):
            check_overflow(self.points.norms**2)
            check_overflow(np.abs(self.backend.diagonal(np.arange(len(self.points.norms)))))

    @property
    def points(self) -> Points:
        return self.backend.points

    @property
    def allows_interior_point(self) -> bool:
        return self.explicit_weights and len(self.points.centre) <= MAX_INTERIOR_FEATURES

    @cached_property
    def prefers_interior_point(self) -> bool:
        rows, features = self.points.X.shape
        suits = features <= NARROW_FEATURES or rows >= NARROW_FEATURES * features
        # It takes milliseconds for even the smallest machine, in which batched SMO solves hundreds.
        many_tiny = self.n_classes >= MANY_CLASSES and rows <= FEW_CLASS_ROWS * self.n_classes
        return self.allows_interior_point and suits and not (many_tiny or (self._is_easy and self._is_small))

    @cached_property
    def prefers_newton_cg(self) -> bool:
        """For linear machines on sparse rows, such as text."""
        sparse = isinstance(self.options.kernel, Linear) and not isinstance(self.points.Z, np.ndarray)
        suits = self._is_easy or not (self.options.hard_margin or self.allows_interior_point)
        return sparse and suits and not (self.options.nu or self.prefers_interior_point or self._is_small)

    @property
    def _is_easy(self) -> bool:
        return not self.options.hard_margin and bool(
            self.options.C * np.mean(self.points.norms**2) <= EASY_COST
        )

    @property
    def _is_small(self) -> bool:
        return 2 * len(self.points.norms) <= SMALL_ROWS * self.n_classes

    def distinct_rows(self, labels: Indices, weights: Floats) -> DistinctRows:
        merge = len(labels) >= MIN_MERGED_ROWS and not self.prefers_newton_cg
        return find_distinct(self.points, labels, weights) if merge else all_distinct(weights)

    def solve(self, gram: Gram, machines: Machines, report: Callable[[float], None]) -> list[Solution | None]:
        """None stands for a machine that the deadline left untouched. `report` gets the share solved."""
        dual, done = self.dual(machines.y, machines.weights), 0.0
        found: list[Solution | None] = [None] * len(machines.rows)
        suits_batch = not (self.prefers_interior_point or self.prefers_newton_cg) and gram.can_batch
        if (
            suits_batch
            and not dual.shares
            and (len(found) >= MIN_MACHINES or machines.rows.shape[1] <= SMALL_ROWS)
        ):
            done, rounding = BATCHED_SHARE, self.backend.rounding
            batch = BatchedDecomposition(
                gram, rounding, machines.rows, machines.sizes, dual, self.threads, self.deadline
            )
            if machines.start is not None:
                batch.beta = machines.start.copy()
            found = drive([batch], self.threads, lambda share: report(done * share))[0]

        methods = {}
        for machine, last in enumerate(found):
            if not (self.deadline.passed or (last and last.certificate.converged)):
                own = machine, slice(machines.sizes[machine])
                descent = Descent(gram, self.backend.rounding, machines.rows[own], dual[own], self.deadline)
                if last:
                    descent.beta, descent.steps = last.beta[own[1]].copy(), last.certificate.iterations
                elif machines.start is not None:
                    descent.beta = machines.start[own].copy()
                methods[machine] = _OneMachine(self, descent)
        # Small machines spend their time in Python, where threads would only wait for each other.
        threads = Threads() if self._is_small else self.threads
        solved = drive(list(methods.values()), threads, lambda share: report(done + (1 - done) * share))
        for machine, solution in zip(methods, solved, strict=True):
            found[machine] = solution or found[machine]
        return found

    def solve_alone(self, gram: Gram, rows: Indices, dual: Dual, report: Callable[[float], None]) -> Solution:
        """For a fit of one machine. It takes at least one round, however little time is left."""
        descent = Descent(gram, self.backend.rounding, rows, dual, self.deadline)
        (solution,) = drive([_OneMachine(self, descent, skippable=False)], self.threads, report)
        assert solution is not None
        return solution

    def dual(self, y: Floats, weights: Floats, *, interior_point: bool = False) -> Dual:
        """Of classification."""
        if self.options.nu:
            return nu_svc_dual(self.options, y, weights, self.options.nu)
        if not self.options.hard_margin:
            return svc_dual(self.options, y, self.options.C * weights)
        cost = self._hard_linear_cost if interior_point else self._hard_kernel_cost
        return svc_dual(self.options, y, (weights > 0) * cost)

    # A hard margin is solved as a soft one whose C is the largest that the method's arithmetic can use.

    @cached_property
    def _hard_kernel_cost(self) -> float:
        sizes = self.backend.rounding.row_factors[self.backend.rounding.row_factors > 0]
        return 1e13 / max(float(np.median(sizes)) ** 2, 1e-100) if len(sizes) else 1.0

    @cached_property
    def _hard_linear_cost(self) -> float:
        variances = (self.points.Z * self.points.Z).mean(axis=0)
        return 1e24 / max(float(variances[variances > 0].min(initial=1.0)), 1e-60)


def weights_are_explicit(X: Matrix, n_machines: int) -> bool:
    """Many machines over many features would make w far larger than the data, so it stays a sum of rows."""
    return bool(n_machines * X.shape[1] <= max(EXPLICIT_WEIGHT_ENTRIES, X.size))


@contextmanager
def open_fit(
    X: Matrix, options: SvmOptions, control: Control, n_classes: int = 2, *, balanced: bool = True
) -> Iterator[FitContext]:
    """`balanced` says that Σβ = 0, so that centring the rows leaves a linear machine's w as it is."""
    kernel, deadline = options.kernel, Deadline(control.time_limit)
    explicit = isinstance(kernel, Linear) and weights_are_explicit(X, math.comb(n_classes, 2))
    with own_threads(control.threads) as threads:
        centre = median_centre(X) if explicit and balanced else centre_of(X, kernel)
        backend = control.backend(Points(X, kernel, centre, threads), threads)
        yield FitContext(options, backend, explicit, threads, deadline, n_classes)


class _OneMachine:
    """Runs the method that suits the machine, and a second one if that fails."""

    def __init__(self, context: FitContext, descent: Descent, *, skippable: bool = True) -> None:
        self._context, self._descent, self._skippable = context, descent, skippable
        self._interior_point: InteriorPoint | None = None

    @property
    def progress(self) -> float:
        return max(self._descent.progress, self._interior_point.progress if self._interior_point else 0)

    def solve(self) -> Generator[None, None, Solution | None]:
        context, descent = self._context, self._descent
        if context.deadline.passed and self._skippable:
            return None
        first = None if context.prefers_interior_point else (yield from self._smo())
        if first and not (context.allows_interior_point and first.certificate.stop_reason == "precision"):
            return first
        dual = descent.dual
        if context.options.hard_margin:
            dual = context.dual(dual.y, dual.costs, interior_point=True)
        self._interior_point = InteriorPoint(
            context.points, descent.rows, dual, context.threads, context.deadline
        )
        second = yield from self._interior_point.solve()
        return first if first and first.error_ratio < second.error_ratio else second

    def _smo(self) -> Generator[None, None, Solution | None]:
        """None leaves the machine to the interior point, which ill conditioning does not slow."""
        context, descent, backend = self._context, self._descent, self._context.backend
        if descent.dual.shares:
            descent.beta = fill_sides(descent)
        if context.prefers_newton_cg:
            yield from newton_cg(descent, backend.diagonal(descent.rows))
        narrow = context.allows_interior_point and len(context.points.centre) < len(descent.rows)
        may_use_cg = context.options.squared and context.options.kernel.definite
        rounds = Decomposition(descent).solve()
        try:
            while not (
                narrow and (descent.ill_conditioned or descent.newton_steps > MAX_LINEAR_NEWTON_STEPS)
            ):
                yield next(rounds)
                if may_use_cg and descent.outgrows_blocks:
                    may_use_cg, preconditioner = False, NystroemPreconditioner(backend, descent.rows)
                    yield from newton_cg(descent, backend.diagonal(descent.rows), preconditioner)
                    rounds = Decomposition(descent).solve()
        except StopIteration as stop:
            solution: Solution = stop.value
            return solution
        except NotSeparableError:  # the interior point resolves far narrower margins
            if not context.allows_interior_point:
                raise
        return None
