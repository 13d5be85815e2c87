"""Quasi-Newton steps on the smoothed problem: L-BFGS (Nocedal, 1980), started from a sampled Hessian."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from svmd.solver.landmarks.design import Design
from svmd.solver.landmarks.hessian import Hessian
from svmd.solver.landmarks.loss import Ramp
from svmd.solver.matrices import Floats, Indices

MAX_SEARCH_STEPS = 40
FLAT_ENOUGH = 0.02  # of the slope at the start of a line search
MAX_MEMORY = 20
STEP_WORK = 5e6  # what a step's calls into NumPy cost, in multiply-adds


@dataclass
class Iterate:
    v: Floats  # [w, b]
    f: Floats
    beta: Floats
    pull: Floats  # Aᵀβ, over these rows and any that are set aside. At the optimum it is [w, 0]
    moves: Floats  # how far each f has moved lately

    def __getitem__(self, rows: Indices) -> "Iterate":
        return Iterate(self.v, self.f[rows], self.beta[rows], self.pull, self.moves[rows])

    @property
    def gradient(self) -> Floats:
        gradient: Floats = np.append(self.v[:-1], 0) - self.pull
        return gradient

    def respond(self, design: Design, ramp: Ramp) -> None:
        """Brings β into line with f. Only the rows whose β changes need kernel values."""
        beta = ramp(self.f)
        self.beta, self.pull = beta, self.pull + design.transposed_times(beta - self.beta)

    def advance(self, ramp: Ramp, dv: Floats, df: Floats) -> float:
        """Moves v and f to the minimum along the line, and gives the length of that step. Overwrites `df`.

        β must be in line with f, and is left behind.
        """
        first, curvature = float(self.gradient @ dv), float(dv[:-1] @ dv[:-1])

        def slope(length: float) -> float:
            return first + length * curvature - float((ramp(self.f + length * df) - self.beta) @ df)

        length = _find_zero(slope, first)
        self.v, self.f = self.v + length * dv, self.f + length * df
        self.moves = np.abs(df, out=df)
        self.moves *= min(length, 1) ** 0.5  # a step that was cut short will be tried again
        return length


class QuasiNewton:
    def __init__(self, design: Design, ramp: Ramp, point: Iterate) -> None:
        self._design, self._ramp, self.point = design, ramp, point
        self._memory: list[tuple[Floats, Floats]] = []  # steps, and the changes they made in the gradient
        self._renew()

    def step(self) -> float:
        """Gives the fall in the objective, roughly. A step that is cut short gives what it promised."""
        point, design = self.point, self._design
        if self._work >= self._hessian.work or len(self._memory) >= MAX_MEMORY:
            self._renew()
        before = point.gradient
        dv = -self._inverse_times(before)
        length = point.advance(self._ramp, dv, design.times(dv))
        point.respond(design, self._ramp)
        step, change = length * dv, point.gradient - before
        if step @ change > 0:
            self._memory.append((step, change))
        self._work += 1.3 * len(point.f) * design.work_per_row + 50 * len(dv) ** 2 + STEP_WORK
        return -float(before @ dv) * max(length, 1) / 2

    def _renew(self) -> None:
        # The curvature is averaged over the reach of the last move. Rows that the next step may bring onto
        # the ramp then hold that step back.
        ramp, point = self._ramp, self.point
        reach = point.moves + 1e-3 * ramp.width
        curvatures = np.maximum(ramp(point.f - reach) - ramp(point.f + reach), 0) / (2 * reach)
        reach *= reach
        one_row = float(ramp.loss.costs.max()) / ramp.width
        self._hessian = Hessian(self._design, curvatures, reach + reach.mean(), one_row)
        self._memory, self._work = [], 0.0

    def _inverse_times(self, gradient: Floats) -> Floats:
        q, shares = gradient.copy(), []
        for step, change in reversed(self._memory):
            shares.append(step @ q / (step @ change))
            q -= shares[-1] * change
        q = self._hessian.solve(q)
        for (step, change), share in zip(self._memory, reversed(shares), strict=True):
            q += step * (share - change @ q / (step @ change))
        return q


def _find_zero(slope: Callable[[float], float], first: float) -> float:
    """Of a rising function that starts at `first`, by the Illinois form of regula falsi."""
    if not first < 0:
        return 0.0
    (low, below), (high, above), length, side = (0.0, first), (np.inf, np.inf), 1.0, 0
    for _ in range(MAX_SEARCH_STEPS):
        if abs(value := slope(length)) <= -FLAT_ENOUGH * first:
            return length
        if value < 0:
            low, below, above, side = length, value, above / (2 if side < 0 else 1), -1
        else:
            high, above, below, side = length, value, below / (2 if side > 0 else 1), 1
        if high == np.inf:
            length *= min(first / min(first - value, first / 10), 10)
        else:
            length = low + (high - low) * max(below / (below - above), 0.01)
    return low
