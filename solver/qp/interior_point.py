"""The predictor-corrector method of Mehrotra (1992) for linear SVMs, after Ferris and Munson (2002).

It takes a few dozen steps whatever C and the scales of the features are, and cannot use a warm start. Each
solves one system with a row for each feature. With v = [w, b] and A the design matrix, it keeps α,
room = box − α, surplus and slack positive, and drives these to zero:
    [w, Σβ] − Aᵀ(yα)        y·(Av − linear) + ridge·α + slack − surplus        α·surplus        room·slack
"""

import math
from collections.abc import Callable, Generator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from svmd.solver.certificate import StopReason
from svmd.solver.control import Deadline
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.points import Points
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.certify import Candidate, Solution, certify
from svmd.solver.qp.design_matrix import DesignMatrix, SignedDesignMatrix
from svmd.solver.qp.free_rows import solve_free_rows
from svmd.solver.qp.hard_margin import polish_hard_margin
from svmd.solver.qp.problem import Dual, feasible
from svmd.solver.threads import Threads

MAX_STEPS = 300
MAX_ATTEMPTS = 15  # at a certificate, one a step
FINISH = 1e-4  # of tol: the last steps converge fast, and show which rows are support vectors
EXACT_ENOUGH = 1e-3  # of tol
BOUNDARY_SHARE = 0.995
HULL_RESOLUTION = 1e-13  # of a feature's spread: classes closer than this in every feature touch
JITTERS = (1e-15, 1e-13, 1e-10)


class Iterate(NamedTuple):
    v: Floats
    alpha: Floats
    room: Floats
    surplus: Floats
    slack: Floats

    def complementarity(self) -> float:
        return float(self.alpha @ self.surplus + self.room @ self.slack)

    def moved(self, direction: "Iterate", length: float) -> "Iterate":
        return Iterate(*(value + length * change for value, change in zip(self, direction, strict=True)))

    def max_step(self, direction: "Iterate") -> float:
        """How far along `direction` everything stays positive."""
        fastest = min(
            float((change / value).min()) for value, change in zip(self[1:], direction[1:], strict=True)
        )
        return -1 / fastest if fastest < 0 else math.inf


class InteriorPoint:
    def __init__(
        self, points: Points, rows: Indices, dual: Dual, threads: Threads, deadline: Deadline
    ) -> None:
        self._points, self._centre, self._rows, self._dual = points, points.centre, rows, dual
        self._threads, self._deadline = threads, deadline
        self._used = dual.costs > 0
        self._y, self._ridge = dual.y[self._used], dual.ridge[self._used]
        self._box = (dual.high - dual.low)[self._used]
        self._goals = self._y * dual.linear[self._used]
        # b is free, and so is the multiplier of a second constraint.
        self._penalised = np.append(np.ones(len(points.centre)), [not dual.two_sided, 0.0])
        self._sums = np.append(np.zeros(len(points.centre)), dual.sums)
        self._spent: StopReason | None = None
        self.progress = 0.0

    def solve(self) -> Generator[None, None, Solution]:
        rows = self._rows[self._used]
        A = self._A = (
            SignedDesignMatrix(self._points, rows, self._y, self._threads)
            if self._dual.two_sided
            else DesignMatrix(self._points, rows, self._threads)
        )
        options, alpha = self._dual.options, self._dual.costs[self._used] / 2
        room = self._box - alpha
        point = before = Iterate(np.zeros(A.shape[1]), alpha, room, np.ones(len(alpha)), alpha / room)
        attempts: list[Solution] = []
        steps = 0
        while steps < MAX_STEPS and not self._is_spent(steps):
            margins, dual_weights = self._y * A.times(point.v), A.transposed_times(self._y * point.alpha)
            if options.hard_margin and self._vanishes(dual_weights, point.alpha.sum()):
                raise NotSeparableError  # α picks the same point from each class's convex hull
            gap = point.complementarity() / max(abs(self._primal(point.v, margins)), 1e-100)
            self.progress = max(
                self.progress, min(math.log(gap + 1e-300) / math.log(FINISH * min(options.tol, 1)), 0.95)
            )
            if gap < FINISH * options.tol or gap < 1e-13:
                attempts = sorted(
                    [*attempts, self._certify(point, before)], key=lambda found: found.error_ratio
                )
                if attempts[0].certificate.converged or len(attempts) >= MAX_ATTEMPTS:
                    break
            after = self._step(point, margins, dual_weights)
            if after is None:
                break
            before, point, steps = point, after, steps + 1
            yield None
        best = attempts[0] if attempts else self._certify(point, before)
        if options.hard_margin and best.error_ratio > EXACT_ENOUGH and (exact := self._polish(point)):
            best = min(best, exact, key=lambda found: found.error_ratio)
        if not self._is_spent(steps):
            best = self._reconcile(best)
        if options.hard_margin and not self._spent and best.margins[self._used].min() <= 0:
            raise NotSeparableError
        return best.stopped(self._spent or "precision", steps)

    @cached_property
    def _spreads(self) -> Floats:
        return np.sqrt(self._A.weighted_square(np.ones(len(self._y))).diagonal() / len(self._y))

    def _vanishes(self, sums: Floats, total: float) -> bool:
        """Whether Σβx is zero but for rounding error, given Σα."""
        return bool(np.all(np.abs(sums) <= HULL_RESOLUTION * self._spreads[: len(sums)] * total))

    def _is_spent(self, steps: int) -> bool:
        if steps >= self._dual.options.max_iter:
            self._spent = "max_iter"
        elif steps and self._deadline.passed:
            self._spent = "time_limit"
        return self._spent is not None

    def _primal(self, v: Floats, margins: Floats) -> float:
        slack = np.maximum(self._goals - margins, 0)
        losses = slack**2 if self._dual.options.squared else slack
        return float((self._penalised * v / 2 + self._sums) @ v + self._dual.costs[self._used] @ losses)

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def _step(self, point: Iterate, margins: Floats, dual_weights: Floats) -> Iterate | None:
        """The next iterate, or None once the arithmetic breaks down."""
        A, y = self._A, self._y
        v, alpha, room, surplus, slack = point
        lower_rate, upper_rate = surplus / alpha, slack / room
        D = 1 / (lower_rate + upper_rate + self._ridge)
        solve = _factorise(A.weighted_square(D) + np.diag(self._penalised))
        if solve is None:
            return None
        weight_residual = dual_weights - self._penalised * v - self._sums
        deficit = self._goals - margins - self._ridge * alpha

        def direction(lower_goal: Floats | float, upper_goal: Floats | float) -> Iterate:
            """Newton's step towards α·surplus = α·lower_goal and room·slack = room·upper_goal."""
            residual = deficit + lower_goal - upper_goal
            dv = solve(A.transposed_times(y * D * residual) + weight_residual)
            dalpha = D * (residual - y * A.times(dv))
            dsurplus, dslack = (
                lower_goal - surplus - lower_rate * dalpha,
                upper_goal - slack + upper_rate * dalpha,
            )
            return Iterate(dv, dalpha, -dalpha, dsurplus, dslack)

        affine = direction(0.0, 0.0)
        now, length = point.complementarity(), min(point.max_step(affine), 1)
        predicted = max((1 - length) * now + length**2 * affine.complementarity(), 0)
        target = now / (2 * len(y)) * (predicted / now) ** 3
        corrected = direction(
            (target - affine.alpha * affine.surplus) / alpha, (target - affine.room * affine.slack) / room
        )
        after = point.moved(corrected, min(BOUNDARY_SHARE * point.max_step(corrected), 1))
        return after if 0 < after.complementarity() < math.inf and np.isfinite(after.v).all() else None

    def _certify(self, point: Iterate, before: Iterate) -> Solution:
        """Certifies the method's own w, since with badly scaled features Σβx cannot reproduce it."""
        beta = feasible(self._dual[self._used], self._snap(point, before))
        dual_weights = self._A.transposed_times(beta)[:-2]
        found = self._certify_weights(beta, point.v[:-2], dual_weights)
        # An optimum of zero, as of a constant target, has no relative gap. Only w = 0 itself proves it.
        may_be_flat = not (found.certificate.converged or self._dual.classifies)
        if may_be_flat and self._vanishes(dual_weights, np.abs(beta).sum()):
            flat = self._certify_weights(beta, 0 * dual_weights, 0 * dual_weights)
            return flat if flat.certificate.converged else found
        return found

    def _reconcile(self, found: Solution) -> Solution:
        """A solution whose Σβx is its w, unless float64 is too coarse for that."""
        assert found.weights is not None
        beta, tol = found.beta[self._used], self._dual.options.tol
        excess = np.append(self._A.transposed_times(beta)[:-2] - found.weights, [0, 0])
        if np.abs(self._A.times(excess)).max() <= EXACT_ENOUGH * tol * self._unit(found.multiplier):
            return found
        beta = solve_free_rows(self._points.Z, self._rows[self._used], self._dual[self._used], beta)
        w = self._A.transposed_times(beta)[:-2]
        exact = self._certify_weights(beta, w, w)
        return exact if exact.error_ratio < max(found.error_ratio, 1) else found

    def _polish(self, point: Iterate) -> Solution | None:
        polished = polish_hard_margin(
            self._points.X[self._rows[self._used]], self._y, point.v[:-2], self._deadline
        )
        return self._certify_weights(*polished) if polished else None

    def _certify_weights(self, used_beta: Floats, w: Floats, dual_weights: Floats) -> Solution:
        beta = np.zeros(len(self._rows))
        beta[self._used] = used_beta
        A = self._A if self._used.all() else DesignMatrix(self._points, self._rows, self._threads)
        v = np.append(w, [0.0, 0.0])
        errors = np.finfo(float).eps * (A.magnitudes_times(v) + np.abs(self._centre) @ np.abs(w))
        return certify(self._dual, Candidate(beta, A.times(v), errors, w, dual_weights))

    def _snap(self, point: Iterate, before: Iterate) -> Floats:
        """β with each α on the bound that it is heading for, and the free ones moved to make up for that."""
        y, box, band = self._y, self._box, self._dual.options.tol / 8 * self._unit(point.v[-2])
        at_zero = (point.alpha / before.alpha < point.surplus / before.surplus) & (point.alpha < point.room)
        at_box = (point.room / before.room < point.slack / before.slack) & (point.room < point.alpha)
        at_zero, at_box = at_zero | (point.surplus > band), at_box | (point.slack > band)
        if self._spent:  # far from the end, the indicators say nothing
            at_zero = at_box = np.zeros(len(y), bool)
        alpha = np.where(at_zero, 0, np.where(at_box, box, np.minimum(point.alpha, box)))
        for _ in range(3):
            freedom = np.minimum(alpha, box - alpha)
            solve = _factorise(self._A.weighted_square(freedom), least_jitter=2) if freedom.any() else None
            if solve is None:
                break
            missing = self._penalised * point.v + self._sums - self._A.transposed_times(y * alpha)
            alpha = np.clip(alpha + freedom * y * self._A.times(solve(missing)), 0, box)
        return y * alpha

    def _unit(self, multiplier: float) -> float:
        return abs(multiplier) if self._dual.scale_free else 1.0


def _factorise(H: Floats, least_jitter: int = 0) -> Callable[[Floats], Floats] | None:
    """A function that solves H·x = r. Scaling H to a unit diagonal makes the features' units irrelevant."""
    if not np.isfinite(H).all():
        return None
    scale = np.divide(1, np.sqrt(H.diagonal()), out=np.zeros(len(H)), where=H.diagonal() > 0)
    H = H * scale * scale[:, None]
    for jitter in JITTERS[least_jitter:]:
        np.fill_diagonal(H, 1 + jitter)
        factor, failed = lapack.dpotrf(H)
        if not failed:
            break
    else:
        return None
    return lambda r: scale * lapack.dpotrs(factor, scale * r)[0]
