"""Newton's method on ½‖w‖² + Σ c·ln(1 + e⁻ᵗ), with t = y·(w·x + b), for a stack of machines at once.

The dual is Σ c·H(α/c) − ½‖Σyαx‖² over 0 ≤ α ≤ c with Σyα = 0, where H is the binary entropy.
At the optimum α = c·σ(−t) and w = Σyαx (Jaakkola and Haussler, 1999).
"""

import math
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import entr, expit, xlog1py

from svmd.solver.certificate import Certificate, StopReason
from svmd.solver.control import Deadline
from svmd.solver.logistic.design import Design
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.newton_system import TINY
from svmd.solver.threads import Threads

MAX_STEPS = 500
MAX_HALVINGS = 50
MAX_ATTEMPTS = 5  # to certify a machine, once its objective has stopped falling
# Steps go on until the relative decrease is under this × tol. The objective is flat near its minimum, so the
# weights settle long after the gap is within tol.
STOP_DECREASE = 1e-7
RESOLUTION = 1e-15  # the objective's relative rounding error
ARMIJO_FRACTION = 1e-4  # a step must gain this share of the decrease that its slope predicts


class Stack(NamedTuple):
    """Each is (machines, rows). Padding has y = 0 and no cost."""

    rows: Indices
    y: Floats
    costs: Floats


@dataclass(frozen=True)
class Solved:
    weights: Floats  # (machines, columns)
    features: list[Indices]  # as in Design
    intercepts: Floats
    alphas: Floats
    margins: Floats
    certificates: list[Certificate]


class LogisticNewton:
    """With `as_rows` the model stores w as Σyαx, so that is the w that gets certified.

    Only the `first` stack of a fit takes a step after the deadline.
    """

    def __init__(
        self,
        X: Matrix,
        stack: Stack,
        tol: float,
        as_rows: bool,
        threads: Threads,
        deadline: Deadline,
        first: bool,
    ) -> None:
        self._X, self._stack, self._tol, self._as_rows = X, stack, tol, as_rows
        self._threads, self._deadline, self._first = threads, deadline, first
        self.progress = 0.0

    def solve(self) -> Generator[None, None, Solved]:
        if self._deadline.passed and not self._first:
            return _intercept_only(self._stack)
        rows, y, costs = self._stack
        A = Design(self._X, rows, costs)
        problem, count = _Problem(A, y, costs), len(rows)
        v = np.zeros((count, A.shape[2]))
        v[:, -1] = _log_odds(y, costs)
        margins = y * A.times(v)
        primal, decrease = problem.primal(v, margins), np.ones(count)
        stop_at = max(STOP_DECREASE * min(self._tol, 1e-3), RESOLUTION)
        alphas, steps, attempts = np.zeros(y.shape), np.zeros(count, int), np.zeros(count, int)
        active = np.ones(count, bool)
        for _ in range(MAX_STEPS):
            wrong = expit(-margins)
            curvatures = costs * wrong * expit(margins)
            descent = A.transposed_times(y * costs * wrong) - A.penalties * v
            accuracy = np.where(active, np.clip(decrease**0.25, 1e-4, 0.1) * 0.01**attempts, 1)
            direction = A.solve(curvatures, descent, accuracy, self._threads, self._deadline)
            change, slope = y * A.times(direction), np.vecdot(descent, direction)
            # The α that the step predicts has Σyαx = w + direction, however the features are scaled.
            alphas[active] = (costs * wrong - curvatures * change)[active]
            lengths, primal = problem.line_search(v, margins, primal, direction, change, slope, active)
            v += lengths[:, None] * direction
            margins += lengths[:, None] * change
            steps += active
            decrease = np.maximum(slope, 0) / (primal + TINY)
            if (flat := active & ((decrease < stop_at) | (lengths == 0))).any():
                attempts += flat
                objectives = problem.objectives(v, alphas, self._as_rows)
                active &= ~(flat & (objectives.within(self._tol) | (attempts >= MAX_ATTEMPTS)))
            if not active.any() or self._deadline.passed:
                break
            digits = np.log(np.clip(decrease, stop_at, 1)) / math.log(stop_at)
            self.progress = max(self.progress, float(np.where(active, 0.95 * np.sqrt(digits), 1).mean()))
            yield None
            if self._deadline.passed:  # while other stacks took their steps
                break
        return self._record(A, problem.objectives(v, alphas, self._as_rows), steps)

    def _record(self, A: Design, objectives: "_Objectives", steps: Indices) -> Solved:
        cause: StopReason = "time_limit" if self._deadline.passed else "precision"
        w = objectives.v[:, :-1]
        figures = (
            np.linalg.norm(w, axis=1),
            objectives.primal,
            objectives.dual,
            objectives.within(self._tol),
            steps,
        )
        certificates = [
            Certificate(
                norm, primal, dual, max(primal - dual, 0.0), None, met, "optimal" if met else cause, n
            )
            for norm, primal, dual, met, n in zip(*(each.tolist() for each in figures), strict=True)
        ]
        intercepts = objectives.v[:, -1] - np.vecdot(A.centres, objectives.v)
        return Solved(w, A.features, intercepts, objectives.alphas, objectives.margins, certificates)


def _intercept_only(stack: Stack) -> Solved:
    """Machines for which no time was left: w = 0, and f is the log odds of the two classes."""
    _, y, costs = stack
    intercepts = _log_odds(y, costs)
    margins = y * intercepts[:, None]
    certificates = [
        Certificate(0.0, primal, 0.0, primal, None, False, "time_limit", 0)
        for primal in np.vecdot(costs, np.logaddexp(0, -margins)).tolist()
    ]
    no_features: list[Indices] = [np.empty(0, np.intp)] * len(y)
    return Solved(np.empty((len(y), 0)), no_features, intercepts, np.zeros(y.shape), margins, certificates)


def _log_odds(y: Floats, costs: Floats) -> Floats:
    return np.asarray(np.log(np.vecdot(costs, y > 0) / np.vecdot(costs, y < 0)))


class _Objectives(NamedTuple):
    v: Floats
    alphas: Floats
    margins: Floats
    primal: Floats
    dual: Floats

    def within(self, tol: float) -> np.ndarray:
        return np.asarray(self.primal - self.dual + RESOLUTION * self.primal < tol * self.primal)


@dataclass(frozen=True)
class _Problem:
    A: Design
    y: Floats
    costs: Floats

    def primal(self, v: Floats, margins: Floats) -> Floats:
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return np.asarray(np.vecdot(v[:, :-1], v[:, :-1]) / 2 + np.vecdot(self.costs, losses))

    def line_search(
        self,
        v: Floats,
        margins: Floats,
        primal: Floats,
        direction: Floats,
        change: Floats,
        slope: Floats,
        active: np.ndarray,
    ) -> tuple[Floats, Floats]:
        """Backtracking (Armijo, 1966). Gives the step lengths, 0 where none works, and the objectives."""
        lengths, waiting, reached = np.zeros(len(v)), active.copy(), primal.copy()
        for length in 0.5 ** np.arange(MAX_HALVINGS):
            after = self.primal(v + length * direction, margins + length * change)
            enough = waiting & (after <= primal * (1 + RESOLUTION) - ARMIJO_FRACTION * length * slope)
            lengths[enough], reached[enough] = length, after[enough]
            waiting &= ~enough
            if not waiting.any():
                break
        return lengths, reached

    def objectives(self, v: Floats, alphas: Floats, as_rows: bool) -> _Objectives:
        """The primal and dual objectives, from recomputed margins and α made feasible."""
        A, y, costs = self.A, self.y, self.costs
        alphas = np.clip(alphas, 0, costs)
        later, earlier = ((alphas * side).sum(axis=1, keepdims=True) + TINY for side in (y > 0, y < 0))
        alphas *= np.minimum(later, earlier) / np.where(y > 0, later, earlier)
        w = A.transposed_times(y * alphas)[:, :-1]
        shares = alphas / np.where(costs > 0, costs, 1)
        dual = np.vecdot(costs, entr(shares) - xlog1py(1 - shares, -shares)) - np.vecdot(w, w) / 2
        v = np.column_stack([w, v[:, -1]]) if as_rows else v
        margins = y * A.times(v)
        # α = 0 is always feasible, and scores 0.
        return _Objectives(v, alphas, margins, self.primal(v, margins), np.fmax(dual, 0))
