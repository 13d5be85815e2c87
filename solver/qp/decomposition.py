"""The outer loop of two-level SMO for one machine, after Joachims (1999) and Wen et al. (2018).

A pass improves β block by block, in float32 where that is safe, on a shrinking set of rows. Then every
row's score is computed in float64, which removes the float32 error, covers the shrunk rows again and gives
the certificate. If the certificate fails, another pass starts from there.
"""

import math
from collections.abc import Generator
from enum import Enum, auto
from itertools import count

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.rounding import Rounding
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.certify import Candidate, Solution, certify
from svmd.solver.qp.newton import newton_cost, run_newton
from svmd.solver.qp.problem import Dual
from svmd.solver.qp.smo import run_smo
from svmd.solver.qp.working_set import MAX_FREE_ROWS, ActiveSet

INNER_REDUCTION = 0.3  # a block is solved until its violation is this share of the global one
ROUNDS_PER_CHECK = 2
STEPS_PER_ROW = 8  # a block that needs more for each of its rows is ill-conditioned
VIOLATORS = 768  # in a block, beside its free rows
FREE_ROWS = 1536
TOL_SHARE = 0.7  # of tol, which leaves room for rounding error
MIN_TOL_SHARE = 1e-9  # a violation of zero meets every goal, yet rounding error may fail its certificate
STEPS_PER_SUPPORT_VECTOR = 60  # so is a problem that needs more than this in all


class Outcome(Enum):
    REACHED = auto()
    STUCK = auto()  # even in float64, what is left of the violation is rounding error
    OUT_OF_TIME = auto()


class Decomposition:
    def __init__(self, gram: Gram, rounding: Rounding, rows: Indices, dual: Dual, deadline: Deadline) -> None:
        self._gram, self._rounding, self._rows, self._dual = gram, rounding.of_rows(rows), rows, dual
        self._deadline = deadline
        self._beta: Floats = np.zeros(len(rows))
        self._scores: Floats = np.zeros(len(rows))
        self.ill_conditioned = False
        self._objective, self._steps, self._rounds = 0.0, 0, 0
        self.progress = 0.0

    def start_from(self, beta: Floats, steps: int) -> None:
        """`beta` is feasible, and took this many steps to find."""
        self._beta, self._steps = beta, steps

    def solve(self) -> Generator[None, None, Solution]:
        """Yields once a round."""
        tolerance, failures = TOL_SHARE * self._dual.options.tol, 0
        start: Floats = np.zeros(len(self._rows))
        outcome = Outcome.REACHED
        if not self._beta.any():
            outcome = yield from self._descend(start, tolerance)
        while True:
            self._rescore(start)
            solution = certify(
                self._dual, Candidate(self._beta, self._scores, self._rounding.errors(self._beta))
            )
            if solution.certificate.converged or outcome is Outcome.OUT_OF_TIME:
                return solution.stopped("time_limit", self._steps)
            if outcome is Outcome.REACHED and tolerance > MIN_TOL_SHARE * self._dual.options.tol:
                tolerance *= 0.7
            elif (failures := failures + 1) > 1:
                return solution.stopped("precision", self._steps)
            start = self._beta.copy()
            outcome = yield from self._descend(start, tolerance)

    def _rescore(self, start: Floats) -> None:
        change = self._beta - start
        if change.any():
            if np.count_nonzero(change) < np.count_nonzero(self._beta) and not self.ill_conditioned:
                self._scores = self._scores + self._gram.scores(self._rows, change)
            else:
                self._scores = self._gram.scores(self._rows, self._beta)
        self._objective = float(
            self._beta @ (self._dual.y + self._dual.gradient(self._beta, self._scores)) / 2
        )

    def _descend(self, start: Floats, tolerance: float) -> Generator[None, None, Outcome]:
        gradient = self._dual.gradient(self._beta, self._scores)
        precision = np.float32 if self._rounding.fits_float32 and not self.ill_conditioned else np.float64
        active = ActiveSet(self._gram, self._rows, self._dual, self._beta, gradient, precision)
        stall, goal = _StallDetector(self._rounds), tolerance
        try:
            for rounds in count():
                if active.violation < goal:
                    goal = self._goal_for_gap(active, tolerance)
                    if active.violation <= goal:
                        break
                if self._steps and self._deadline.passed:
                    return Outcome.OUT_OF_TIME
                stuck = stall.stalled(self._rounds, active.violation, self._objective)
                if self._steps and not rounds % ROUNDS_PER_CHECK:
                    stuck = stuck or active.violation < self._rounding_error(active, start)
                    if len(active.rows) > 2 * VIOLATORS:
                        active.shrink()
                    self._estimate_progress(active)
                if active.precision is np.float32 and (stuck or self.ill_conditioned):
                    self._to_float64(active)
                    stall = _StallDetector(self._rounds)
                elif stuck:
                    return Outcome.STUCK
                else:
                    self._round(active, goal)
                    yield
            return Outcome.REACHED
        finally:
            active.write_back()

    def _to_float64(self, active: ActiveSet) -> None:
        active.write_back()
        support = np.flatnonzero(self._beta)
        scores = np.zeros(len(self._rows))
        if len(support):
            product = self._gram.product(active.rows, np.float64)
            scores[active.places] = product(self._rows[support], self._beta[support])
        active.to_float64(self._dual.gradient(self._beta, scores)[active.places])

    def _round(self, active: ActiveSet, goal: float) -> None:
        chosen = active.select(VIOLATORS, MAX_FREE_ROWS if self.ill_conditioned else FREE_ROWS)
        whole = len(chosen) == len(active.rows)
        goal = max(0.9 * goal, (1e-4 if whole else INNER_REDUCTION) * active.violation)
        block = active.block(chosen, goal, STEPS_PER_ROW * len(chosen) + 100 + newton_cost(active.n_free))
        if self.ill_conditioned:
            run_newton(block)
        else:
            run_smo(block)
        self._objective += active.move(chosen, block.beta)
        self._steps += block.steps
        self._rounds += 1
        if self._dual.options.hard_margin and self._objective > self._dual.costs.max() / 4:
            raise NotSeparableError
        if self._dual.options.kernel.definite and not self.ill_conditioned:
            max_steps = STEPS_PER_SUPPORT_VECTOR * (active.n_support + 25)
            self.ill_conditioned = not block.solved or self._steps > max_steps

    def _goal_for_gap(self, active: ActiveSet, tolerance: float) -> float:
        """The violation at which the duality gap should pass too."""
        options = self._dual.options
        if options.squared or not options.kernel.definite:
            gap = active.violation**2 * self._dual.costs.sum() / 4 if options.kernel.definite else 0.0
        else:
            gap = active.gap()
        if gap <= tolerance * self._objective or active.violation <= 0:
            return tolerance
        active.write_back()
        goal = active.violation * min(0.8 * tolerance * self._objective / gap, 0.8)
        # With no row at its upper bound the certificate can stretch f, which costs a few violations.
        unbounded = not np.any(np.abs(self._beta) > 0.9 * self._dual.costs)
        return max(goal, tolerance / 8 if unbounded else 0.0)

    def _rounding_error(self, active: ActiveSet, start: Floats) -> float:
        """The rounding error in the violation. Float32 has touched only the change since `start`."""
        active.write_back()
        summed = self._beta - start if active.precision is np.float32 else self._beta
        errors = self._rounding.errors(summed, active.precision)[active.places[active.worst_pair]].sum()
        return float(errors / 4 if active.precision is np.float32 else errors + 1e-15)

    def _estimate_progress(self, active: ActiveSet) -> None:
        settled = 1 - len(active.rows) / len(self._rows)
        digits = math.log(2 / active.violation) / math.log(2 / min(self._dual.options.tol, 1))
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
        improved = (
            self._least < 0.9 * self._least_before or objective - self._objective_before > 1e-6 * objective
        )
        self._next += rounds - self._first
        self._least_before, self._objective_before = self._least, objective
        return not improved
