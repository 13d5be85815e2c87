"""The rounds of two-level SMO, after Joachims (1999) and Wen et al. (2018).

A round selects a working set, solves that block, and updates the gradient of every active row with one
product. Rounds run in float32 until rounding error or ill conditioning calls for float64.
"""

import math
from collections.abc import Generator
from enum import Enum, auto
from itertools import count

import numpy as np

from svmd.solver.certificate import StopReason
from svmd.solver.control import Deadline
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.rounding import Rounding
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.newton import NEWTON_STEPS, solve_block
from svmd.solver.qp.problem import Dual
from svmd.solver.qp.working_set import ActiveSet

INNER_REDUCTION = 0.25  # a block is solved until its violation is this share of the global one
ROUNDS_PER_CHECK = 2
VIOLATORS = 768  # in a working set, beside its free rows
FEW_VIOLATORS = 512
SMALL_ROWS = 6000  # a smaller active set takes FEW_VIOLATORS, since its updates are cheap
MAX_FREE_ROWS = 3000
SAMPLED_FREE_ROWS = 512  # if there are more, since a block could hold only a small part of them anyway
SAMPLED_REDUCTION = 0.3  # the free rows outside such a block soon undo a finer solution
SHRINK_BUFFER = 0.1  # a row this near to violating stays, since restoring one costs a pass over all rows
MAX_NEWTON_STEPS = 8  # for a block of an ill-conditioned problem
STEPS_PER_FREE_ROW = 20  # a problem that needs more makes slow progress
STEPS_PER_SUPPORT_VECTOR = 60  # a problem that needs more is ill-conditioned


class Outcome(Enum):
    REACHED = auto()
    STUCK = auto()  # even in float64, what is left of the violation is rounding error
    SPENT = auto()  # the time or the steps ran out


class Descent:
    """Holds one machine's β, and what the rounds so far have shown of its problem."""

    def __init__(self, gram: Gram, rounding: Rounding, rows: Indices, dual: Dual, deadline: Deadline) -> None:
        self.gram, self.rounding, self.rows, self.dual = gram, rounding.of_rows(rows), rows, dual
        self.deadline = deadline
        self.beta: Floats = np.zeros(len(rows))
        self.ill_conditioned = False
        self.objective, self.steps, self.progress = 0.0, 0, 0.0
        self.newton_steps = self._rounds = 0

    @property
    def spent(self) -> StopReason | None:
        if self.steps >= self.dual.options.max_iter:
            return "max_iter"
        return "time_limit" if self.deadline.passed else None

    @property
    def mostly_bounded(self) -> bool:
        return bool(2 * self._n_free() < np.count_nonzero(self.beta))

    @property
    def outgrows_blocks(self) -> bool:
        """Whether progress is slow, with more free rows than Newton steps on a block can afford."""
        free = self._n_free()
        return bool(
            free > MAX_FREE_ROWS / 2 and (self.ill_conditioned or self.steps > STEPS_PER_FREE_ROW * free)
        )

    def activate(self, places: Indices, scores: Floats | None = None) -> ActiveSet:
        precision = np.float64 if self.ill_conditioned else self.rounding.precision
        active = ActiveSet(self.gram, self.rows, self.dual, self.beta, precision)
        active.add(places, scores)
        self._start = self.beta * (scores is not None)
        if scores is None and len(places) == len(self.rows):
            twice = active.beta @ (self.dual.linear[active.places] + active.gradient)
            self.objective = float(twice + active.multiplier * self.dual.sums[0]) / 2
        return active

    def run(
        self, active: ActiveSet, tolerance: float, *, shrink: bool = False, close_gap: bool = False
    ) -> Generator[None, None, Outcome]:
        """Yields once a round, until the violation is under `tolerance`, and the relative gap if asked."""
        stall, goal = _StallDetector(self._rounds), tolerance
        for rounds in count():
            if active.violation < goal:
                goal = self._goal_for_gap(active, tolerance) if close_gap else goal
                if active.violation <= goal:
                    break
            if self.spent == "max_iter" or (self.steps and self.spent):
                return Outcome.SPENT
            stuck = stall.stalled(self._rounds, active.violation, self.objective)
            if self.steps and not rounds % ROUNDS_PER_CHECK:
                stuck = stuck or active.violation * active.unit < self._rounding_error(active)
                if shrink and len(active.rows) > FEW_VIOLATORS:
                    active.shrink(SHRINK_BUFFER)
                if close_gap:
                    self._estimate_progress(active)
            if active.precision is np.float32 and (stuck or self.ill_conditioned):
                active.to_float64()
                stall = _StallDetector(self._rounds)
            elif stuck:
                return Outcome.STUCK
            else:
                self._round(active, goal)
                yield
        return Outcome.REACHED

    def _n_free(self) -> int:
        return int(np.count_nonzero((self.beta > self.dual.low) & (self.beta < self.dual.high)))

    def _round(self, active: ActiveSet, goal: float) -> None:
        options = self.dual.options
        violators = VIOLATORS if len(active.rows) > SMALL_ROWS or self.ill_conditioned else FEW_VIOLATORS
        holds_free = len(active.free) <= MAX_FREE_ROWS
        chosen = active.select(
            violators, MAX_FREE_ROWS if holds_free or self.ill_conditioned else SAMPLED_FREE_ROWS
        )
        # Near the end a block holds nearly every row that will still move, so it is solved further.
        reduction = 1e-4 if len(chosen) == len(active.rows) else INNER_REDUCTION
        reduction = min(reduction, active.violation / 2) if holds_free else SAMPLED_REDUCTION
        goal = max(0.9 * goal, reduction * active.violation)
        block = active.block(chosen, goal, options.max_iter - self.steps)
        allowed = MAX_NEWTON_STEPS if self.ill_conditioned else NEWTON_STEPS
        solve_block(block, self.deadline, definite=options.kernel.definite, max_newton_steps=allowed)
        self.objective += active.move(chosen, block)
        self.steps += block.steps
        self.newton_steps += block.newton_steps
        self._rounds += 1
        if options.hard_margin and self.objective > self.dual.costs.max() / 4:
            raise NotSeparableError
        if options.kernel.definite and not self.ill_conditioned:
            max_steps = STEPS_PER_SUPPORT_VECTOR * (np.count_nonzero(self.beta) + 25)
            self.ill_conditioned = bool(not block.solved or self.steps > max_steps)

    def _goal_for_gap(self, active: ActiveSet, tolerance: float) -> float:
        """The violation at which the duality gap should pass too."""
        options = self.dual.options
        if not options.kernel.definite:
            return tolerance
        gap = active.violation**2 * self.dual.costs.sum() / 4 if options.squared else active.gap()
        allowed = tolerance * abs(self.objective)
        if gap <= allowed or active.violation <= 0:
            return tolerance
        goal = active.violation * min(0.8 * allowed / gap, 0.8)
        # With no row at its upper bound the certificate can stretch f, which costs a few violations.
        stretches = self.dual.classifies and not np.any(np.abs(self.beta) > 0.9 * self.dual.costs)
        return max(goal, tolerance / 8 if stretches else 0.0)

    def _rounding_error(self, active: ActiveSet) -> float:
        """The rounding error in the violation. Float32 has touched only the change since activation."""
        summed = self.beta - self._start if active.precision is np.float32 else self.beta
        errors = self.rounding.errors(summed, active.precision)[active.places[active.worst_pair]].sum()
        return float(errors / 4 if active.precision is np.float32 else errors + 1e-15)

    def _estimate_progress(self, active: ActiveSet) -> None:
        settled = 1 - len(active.rows) / len(self.rows)
        digits = math.log(2 / active.violation) / math.log(2 / min(self.dual.options.tol, 1))
        self.progress = max(self.progress, 0.5 * settled + 0.4 * min(max(digits, 0), 1))


class _StallDetector:
    """A descent has stalled when doubling its rounds improved neither the violation nor the objective."""

    def __init__(self, rounds: int) -> None:
        self._first, self._next = rounds, rounds + 16
        self._least = self._least_before = math.inf
        self._objective_before = -math.inf

    def stalled(self, rounds: int, violation: float, objective: float) -> bool:
        self._least = min(self._least, violation)
        if rounds < self._next:
            return False
        rose = objective - self._objective_before > 1e-6 * abs(objective)
        improved = rose or self._least < 0.9 * self._least_before
        self._next += rounds - self._first
        self._least_before, self._objective_before = self._least, objective
        return not improved
