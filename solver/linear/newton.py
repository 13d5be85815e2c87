"""Newton's method on v, inside an augmented Lagrangian (Rockafellar, 1976; Li, Sun and Toh, 2018).

The slope of each loss is −β, and that of the penalty on each weight is u. Both have the form of a `Ramp`, so
the objective is piecewise quadratic. The squared hinge and ½‖v‖² have that form as they are, which gives the
finite Newton method of Keerthi and DeCoste (2005). The kinks of the hinge and of ‖v‖₁ are rounded off about
the last multipliers, and each round makes them sharper.
"""

import math
from collections.abc import Callable, Generator
from typing import NamedTuple, TypeAlias

import numpy as np

from svmd.solver.certificate import StopReason
from svmd.solver.linear.problem import LinearProblem, better, objective
from svmd.solver.matrices import Floats, Indices, Matrix, dense
from svmd.solver.newton_system import MAX_DENSIFIED, TINY, NewtonSystem
from svmd.solver.qp.certify import Solution
from svmd.solver.svm.methods import EASY_COST, NARROW_FEATURES, FitContext

FINISH = 1e-3  # of tol. The objective is flat near its minimum, so v settles long after the gap is met
FINISHING_ROUNDS = 6  # at most, once the gap is under tol
MAX_STALLED_ROUNDS = 25
MAX_ROUND_STEPS, EASY_ROUND_STEPS = 50, 6
SHARPENING, MAX_SHARPNESS = 3, 1e12  # the kinks are sharpened after an easy round
DAMPING = 10  # with ‖v‖₁ the Hessian is singular if the weights in use outnumber the curved rows
MAX_SEARCH_STEPS = 60

Line: TypeAlias = Callable[[float], Floats]


class Ramp(NamedTuple):
    """The function clip(offset + slope·t, low, high), for each entry of t."""

    offset: Floats
    slope: Floats
    low: Floats | float
    high: Floats | float

    def __call__(self, t: Floats) -> tuple[Floats, Floats]:
        """Its values and its derivatives."""
        line = self.offset + self.slope * t
        values = np.minimum(np.maximum(line, self.low), self.high)
        return values, self.slope * (values == line)

    def along(self, start: Floats, direction: Floats) -> Line:
        """The first two derivatives of the summed integrals, at start + length·direction."""

        def derivatives(length: float) -> Floats:
            values, slopes = self(start + length * direction)
            return np.array([values @ direction, slopes @ direction**2])

        return derivatives


class PrimalNewton:
    def __init__(
        self, problem: LinearProblem, context: FitContext, start: Solution, max_steps: float
    ) -> None:
        assert start.weights is not None
        self._problem, self._context, self._best, self._max_steps = problem, context, start, max_steps
        self._v, self._beta = start.weights.copy(), start.beta
        self._u = np.sign(self._v)
        self._steps, self._accuracy, self.progress = 0, 0.1, 0.0

    @property
    def _spent(self) -> StopReason | None:
        if self._steps >= self._max_steps:
            return "max_iter"
        return "time_limit" if self._steps and self._context.deadline.passed else None

    def solve(self) -> Generator[None, None, Solution]:
        """Yields once a step."""
        problem, tol = self._problem, self._problem.dual.options.tol
        sharpness, stalled, finishing = 1.0, 0, 0
        while not self._spent and stalled < MAX_STALLED_ROUNDS and finishing < FINISHING_ROUNDS:
            before, best = self._steps, self._best
            yield from self._round(sharpness)
            # A weight whose slope is inside (−1, 1) is tending to zero.
            found = problem.certify(
                self._beta, np.where(np.abs(self._u) == 1, self._v, 0) if problem.l1 else self._v
            )
            self._best = better(found, best)
            if self._best.error_ratio < FINISH:
                break
            finishing += self._best.certificate.converged
            narrowed = self._best.error_ratio < 0.99 * best.error_ratio
            fell = objective(self._best) < (1 - FINISH * tol) * objective(best)
            stalled = 0 if narrowed or fell else stalled + 1
            if self._steps - before <= EASY_ROUND_STEPS:
                sharpness = min(SHARPENING * sharpness, MAX_SHARPNESS)
            gap = self._best.error_ratio * tol
            self.progress = min(max(math.log(gap) / math.log(FINISH * min(tol, 1)), self.progress), 0.95)
        return self._best.stopped(self._spent or "precision", self._steps)

    def _round(self, sharpness: float) -> Generator[None, None, None]:
        """Minimises the rounded objective, and takes its slopes as the next multipliers."""
        problem, dual = self._problem, self._problem.dual
        columns = problem.likely_columns(self._beta, np.abs(self._u) == 1) if problem.l1 else slice(None)
        A = problem.data.A[:, columns] if problem.l1 else problem.data.A
        if A.shape[1] <= NARROW_FEATURES and math.prod(A.shape) <= MAX_DENSIFIED:
            A = dense(A)
        v, last_beta, last_u = self._v[columns], self._beta, self._u[columns]
        loss, penalty = self._loss(sharpness), self._penalty(columns, sharpness)
        damping = DAMPING * problem.l1 * penalty.slope / sharpness**2
        values = (A @ v)[problem.rows]
        for _ in range(MAX_ROUND_STEPS):
            (beta, D), (u, penalties) = loss(-values), penalty(v)
            descent = problem.by_row(beta) @ A - u
            direction = self._direction(A, problem.by_row(D), penalties + damping, descent)
            change, decrease = (A @ direction)[problem.rows], float(descent @ direction)
            # The multipliers that the step predicts have Σβa = u, however the features are scaled.
            self._beta = (beta - D * change).clip(dual.low, dual.high)
            self._steps += 1
            length = _line_search(loss.along(-values, -change), penalty.along(v, direction), decrease)
            v, values = v + length * direction, values + length * change
            moved = 0.0 if dual.options.squared else float((beta - last_beta) ** 2 @ (1 / loss.slope))
            moved += problem.l1 * float((u - last_u) ** 2 @ (1 / penalty.slope))
            share = max(decrease, 0) / (problem.primal(v, values) + TINY)
            self._accuracy = float(np.clip(share**0.25, 1e-4, 0.1))
            # A round need be no more exact than its multipliers are.
            settled = not length or share < FINISH * dual.options.tol or decrease < moved
            if settled or self._spent:
                break
            yield None
        self._v, self._u = np.zeros((2, len(self._v)))
        self._v[columns], self._u[columns] = v, penalty(v)[0]
        yield None

    def _loss(self, sharpness: float) -> Ramp:
        """β as a function of −f."""
        dual = self._problem.dual
        if dual.options.squared:
            return Ramp(dual.linear / dual.ridge, 1 / dual.ridge, dual.low, dual.high)
        # With a large C·‖x‖², a ramp as steep as C would be a kink from the start.
        stiffness = dual.costs.mean() * np.mean(self._context.points.norms**2)
        slope = sharpness * dual.costs / (2 + stiffness / EASY_COST)
        return Ramp(self._beta + slope * dual.linear, slope, dual.low, dual.high)

    def _penalty(self, columns: Indices | slice, sharpness: float) -> Ramp:
        """u as a function of v."""
        problem, u = self._problem, self._u[columns]
        if not problem.l1:
            return Ramp(np.zeros(len(u)), np.ones(len(u)), -math.inf, math.inf)
        return Ramp(u, sharpness * problem.data.largest[columns] + 1e-100, -1.0, 1.0)

    def _direction(self, A: Matrix, D: Floats, penalties: Floats, descent: Floats) -> Floats:
        """Only the rows at which the loss is curved enter the Hessian."""
        curved = np.flatnonzero(D)
        if not len(curved):
            return descent / penalties
        A = A if len(curved) == len(D) else A[curved]
        system = NewtonSystem(
            A[None] if isinstance(A, np.ndarray) else A, penalties, self._problem.data.constant
        )
        accuracy, context = np.array([self._accuracy]), self._context
        direction: Floats = system.solve(
            D[None, curved], descent[None], accuracy, context.threads, context.deadline
        )[0]
        return direction


def _line_search(loss: Line, penalty: Line, decrease: float) -> float:
    """Where the objective's slope, which starts at −`decrease`, is zero."""
    if not 0 < decrease < math.inf:
        return 0.0
    low, high, length = 0.0, math.inf, 1.0
    for _ in range(MAX_SEARCH_STEPS):
        slope, curvature = (loss(length) + penalty(length)).tolist()
        if abs(slope) < 0.01 * decrease:
            return length
        low, high = (length, high) if slope < 0 else (low, length)
        guess = length - slope / (curvature + TINY)
        length = guess if low < guess < min(high, 10 * length) else min((low + high) / 2, 10 * length)
    return low
