"""Solves one machine on its landmarks: first on growing samples of its rows, then on all of them.

Each round minimises a smoothed loss over the rows near its corner, while the others keep their β. One pass
then scores every row. Between rounds the smoothing is sharpened, until it leaves a small enough gap.
"""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmd.solver.certificate import StopReason
from svmd.solver.control import Deadline
from svmd.solver.landmarks.certify import Solution, certify
from svmd.solver.landmarks.design import Basis
from svmd.solver.landmarks.loss import Loss, Ramp
from svmd.solver.landmarks.newton import Iterate, QuasiNewton
from svmd.solver.landmarks.sampling import class_importance, weighted_sample
from svmd.solver.matrices import Floats, Indices
from svmd.solver.options import SvmOptions

ROUND_STEPS = 10
SETTLED = 0.1  # a round ends when a step gains less than this share of the gap
NEAR_SHARE = 0.3  # the least share of the rows that a round works on
GROWTH = 4  # from one sample to the next
FIRST_ROWS = 4  # for each landmark, in the smallest sample
COST_POWER = 0.5  # a sample's costs are scaled by this power of its share of the rows
SAMPLE_TOL = 0.3  # times landmarks over rows: about how far a sample's optimum is from the whole's
MAX_SHARPENING = 3
EASY_CURVATURE = 30  # cost·K(x, x)/softness at which Newton's method needs no warm start
MIN_SAMPLE_ROWS = 4000
LEAST_FALL = 1e-4  # a share of the objective that counts as a gain
PATIENCE = 25  # rounds without a gain


class Gap(NamedTuple):
    """The duality gap in two parts, as shares of the primal objective."""

    primal: float
    slackness: float  # of the rows whose β is not what their f calls for
    imbalance: float  # of w against Σβφ(x), and of Σβ against 0

    @property
    def total(self) -> float:
        return self.slackness + self.imbalance


class LandmarkMachine:
    def __init__(
        self, basis: Basis, rows: Indices, loss: Loss, options: SvmOptions, deadline: Deadline
    ) -> None:
        self._basis, self._rows, self._loss = basis, rows, loss
        self._options, self._deadline = options, deadline
        self._v: Floats = np.zeros(len(basis.landmarks) + 1)
        self._steps, self.progress = 0, 0.0
        needed = float(loss.costs.max()) * basis.size / EASY_CURVATURE
        self._softness = max(needed - loss.ridge, 0.0) if loss.ridge else max(needed, loss.unit)

    @property
    def _spent(self) -> StopReason | None:
        if self._steps >= self._options.max_iter:
            return "max_iter"
        return "time_limit" if self._steps and self._deadline.passed else None

    def solve(self) -> Generator[None, None, Solution]:
        if not self._loss.total(zeros := np.zeros(len(self._rows))):
            return certify(self._basis, self._rows, self._loss, self._v, zeros, self._options.tol)
        del zeros
        yield from self._solve_samples()
        if NEAR_SHARE * len(self._rows) > self._basis.held_rows:  # no round of these rows can be held
            self._basis.data.release()
        level, tol = _Level(self._basis, self._rows, self._loss, self._v, self._softness), self._options.tol
        goal, best = 0.9 * tol, None
        while True:
            stalled = yield from self._rounds(level, goal, final=True)
            found = certify(self._basis, self._rows, self._loss, level.point.v, level.point.beta, tol)
            stalled = stalled or (best is not None and found.error_ratio > best.error_ratio / 2)
            best = found if best is None or found.error_ratio < best.error_ratio else best
            if (
                best.certificate.converged
                or self._spent
                or (stalled and level.design.precision is np.float64)
            ):
                break
            if stalled:
                self._basis.precision = np.float64
            level.resume(found)
            goal /= 2
        reason = "optimal" if best.certificate.converged else self._spent or "precision"
        return best._replace(
            certificate=replace(best.certificate, stop_reason=reason, iterations=self._steps)
        )

    def _solve_samples(self) -> Generator[None, None, None]:
        n, m, loss = len(self._rows), len(self._v), self._loss
        sizes = [n]
        while sizes[0] // GROWTH >= max(FIRST_ROWS * m, MIN_SAMPLE_ROWS):
            sizes.insert(0, int(sizes[0] // GROWTH))
        for size in sizes[:-1]:
            if self._spent:
                break
            sides = np.zeros(n, np.int8) if loss.signs is None else (loss.signs > 0).view(np.int8)
            places, chances = weighted_sample(class_importance(sides, loss.costs), size)
            # With the full costs, a sample would be overfitted.
            part = loss[places]
            part = replace(part, costs=part.costs / chances * (size / n) ** COST_POWER)
            level = _Level(self._basis, self._rows[places], part, self._v, self._softness)
            yield from self._rounds(level, max(SAMPLE_TOL * m / size, self._options.tol), final=False)
            self._v, self._softness = level.point.v, level.ramp.softness
            self.progress = size / n

    def _rounds(self, level: "_Level", goal: float, *, final: bool) -> Generator[None, None, bool]:
        """Goes on until the gap seems to be under `goal`. Tells whether it stopped falling before that."""
        least, lowest, idle, gap, settled = math.inf, math.inf, 0, level.gap(), False
        while not self._spent and idle < PATIENCE:
            if settled and gap.slackness > goal / 2:
                level.sharpen(min(max(math.sqrt(gap.slackness / goal * 3) - 1, 1), MAX_SHARPENING))
            else:
                level.respond()
            gap = level.gap()
            sharp = gap.slackness < goal * 0.8
            method = level.open_round()
            enough = SETTLED * max(gap.slackness, goal) * gap.primal
            for _ in range(ROUND_STEPS):
                fall = method.step()
                self._steps += 1
                yield None
                balanced = level.imbalance(method.point) < 0.2 * goal * gap.primal
                if (fall <= enough and (balanced or not (sharp and final))) or self._spent:
                    break
            settled = level.close_round(method.point) > 0.5 and fall <= enough
            gap = level.gap()
            if gap.total < goal if final else gap.slackness < goal and settled:
                return False
            # With a large C, the objective can fall for many rounds before the gap does.
            idle += 1
            if gap.total < 0.9 * least:
                least, idle = gap.total, 0
            if gap.primal < lowest * (1 - max(goal, LEAST_FALL)):
                lowest, idle = gap.primal, 0
            if final and least < 1:
                self.progress = max(self.progress, 0.25 + 0.65 * math.log(least) / math.log(min(goal, 0.5)))
        return True


class _Level:
    """The state of a solution on one set of rows."""

    def __init__(self, basis: Basis, rows: Indices, loss: Loss, v: Floats, softness: float) -> None:
        self._basis, self._loss, self.design = basis, loss, basis.design(rows)
        f = self.design.times(v) if v.any() else np.zeros(len(rows))
        self.ramp: Ramp = loss.first_ramp(f, softness)
        self.point = Iterate(v, f, np.zeros(len(f)), np.zeros(len(v)), np.full(len(f), self.ramp.width / 2))
        self.respond()
        self._near: Indices | None = None
        # What Σβ ≠ 0 costs: rows must take it up, which moves w and, if C is small, costs more in their loss.
        self._sum_price = basis.size + loss.unit / (float(loss.costs.max()) or 1.0)

    def respond(self) -> None:
        self.point.respond(self.design, self.ramp)

    def sharpen(self, factor: float) -> None:
        self.ramp = self._loss.ramp(self.ramp(self.point.f), self.ramp.softness / factor)
        self.respond()

    def resume(self, found: Solution) -> None:
        """Goes on from float64 figures, which rids f and Aᵀβ of the errors that they have gathered."""
        self.point = replace(self.point, f=found.f, beta=found.beta, pull=found.pull)
        if self.design.precision is not self._basis.precision:
            self.design = self._basis.design(self.design.rows)

    def gap(self) -> Gap:
        point, w = self.point, self.point.v[:-1]
        total = self._loss.total(point.f)
        primal = float(w @ w / 2 + total) or 1e-300
        return Gap(
            primal, (total - self._loss.gain(point.beta, point.f)) / primal, self.imbalance(point) / primal
        )

    def imbalance(self, point: Iterate) -> float:
        gradient = point.gradient
        return float(gradient[:-1] @ gradient[:-1] + self._sum_price * gradient[-1] ** 2) / 2

    def open_round(self) -> QuasiNewton:
        point, n = self.point, len(self.point.f)
        self._near = None
        if n > self._basis.held_rows:
            distances = self.ramp.distances(point.f)
            count = max(self._basis.held_rows, int(2 * np.count_nonzero(distances < 0)), int(NEAR_SHARE * n))
            if count < 0.6 * n:
                distances /= point.moves + point.moves.mean() + 1e-300
                self._near = np.sort(np.argpartition(distances, count)[:count])
        if self._near is None:
            return QuasiNewton(self.design, self.ramp, point)
        return QuasiNewton(
            self._basis.design(self.design.rows[self._near]), self.ramp[self._near], point[self._near]
        )

    def close_round(self, reached: Iterate) -> float:
        """Gives the share of the round's move that holds good for all the rows."""
        if self._near is None:
            return 1.0
        point, dv = self.point, reached.v - self.point.v
        length = point.advance(self.ramp, dv, self.design.times(dv))
        point.beta[self._near], point.pull = reached.beta, reached.pull
        return length
