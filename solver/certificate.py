"""The proof of optimality, from float64 scores that owe nothing to the path that found β."""

import math
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from svmd.solver.matrices import Floats
from svmd.solver.qp.problem import Dual

StopReason: TypeAlias = Literal["optimal", "time_limit", "precision"]

_ADVICE = {
    "optimal": "The model is optimal to within tol.",
    "time_limit": "The time limit came first. Raise time_limit, scale the features, or lower C.",
    "precision": "Float64 arithmetic cannot get any closer. Scale the features, lower C, or raise tol.",
}


def advice(stop_reason: str) -> str:
    return _ADVICE[stop_reason]


@dataclass(frozen=True)
class Certificate:
    """An indefinite kernel has no norm, objectives or gap. A hard margin not yet reached has no primal."""

    weight_norm: float | None
    primal_objective: float | None
    dual_objective: float | None
    duality_gap: float | None
    kkt_violation: float | None  # None for a smooth loss, which the gap alone certifies
    converged: bool
    stop_reason: StopReason
    iterations: int


@dataclass(frozen=True)
class Candidate:
    """A point to be judged. With explicit `weights` the scores are theirs, and β need only be near them."""

    beta: Floats
    scores: Floats  # f(x) − b for each row
    noise: Floats  # the rounding error of each score
    weights: Floats | None = None
    dual_weights: Floats | None = None  # Σβx

    def scaled(self, factor: float) -> "Candidate":
        parts = (self.beta, self.scores, self.noise, self.weights, self.dual_weights)
        return Candidate(*(None if part is None else part * factor for part in parts))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Solution:
    beta: Floats
    intercept: float
    margins: Floats
    weights: Floats | None
    certificate: Certificate
    shortfall: float  # the worse of the violation and the relative gap, over tol: under 1 is converged

    def stopped(self, reason: StopReason, iterations: int) -> "Solution":
        """The final record. `reason` counts only if the solution did not converge."""
        reason = "optimal" if self.certificate.converged else reason
        return replace(self, certificate=replace(self.certificate, stop_reason=reason, iterations=iterations))


def certify(dual: Dual, candidate: Candidate) -> Solution:
    """Converged means a violation under tol and a gap under tol of the primal, rounding error included."""
    plain = _judge(dual, candidate, None)
    options = dual.options
    if options.squared or (plain.certificate.converged and not options.hard_margin):
        return plain
    # With a huge C the tiniest slack dominates the primal. Stretching a separating f removes all of it.
    positive, negative = dual.high > 0, dual.low < 0
    least = float((candidate.scores - 4 * candidate.noise)[positive].min())
    most = float((candidate.scores + 4 * candidate.noise)[negative].max())
    half_width = (least - most) / 2 * (1 - 1e-14)
    if not half_width > 0 or np.any(np.abs(candidate.beta) > half_width * dual.costs):
        return plain
    stretched = _judge(dual, candidate.scaled(1 / half_width), -(least + most) / 2 / half_width)
    return stretched if stretched.shortfall < plain.shortfall or options.hard_margin else plain


def _judge(dual: Dual, candidate: Candidate, intercept: float | None) -> Solution:
    beta, noise, options = candidate.beta, candidate.noise, dual.options
    gradient = dual.gradient(beta, candidate.scores)
    rises, falls = beta < dual.high, beta > dual.low
    if options.squared or options.hard_margin:  # their boxes are a device, not part of the problem
        rises, falls = rises | (dual.high > 0), falls | (dual.low < 0)
    top, bottom = float(gradient[rises].max()), float(gradient[falls].min())
    if intercept is None:
        free = gradient[rises & falls]
        intercept = float(free.mean()) if len(free) else (top + bottom) / 2
    margins = dual.y * (candidate.scores + intercept)
    shortfall = float((gradient + noise)[rises].max() - (gradient - noise)[falls].min()) / options.tol

    norm = primal = dual_value = gap = None
    if options.kernel.definite:
        square, dual_square = _squared_norms(candidate)
        norm = math.sqrt(square)
        dual_value = float(dual.y @ beta - (dual_square + dual.ridge @ beta**2) / 2)
        penalty, worst_penalty = _penalty(dual, margins), _penalty(dual, margins - noise)
        if math.isfinite(penalty):
            primal = square / 2 + penalty
            gap = max(primal - dual_value, 0.0)
        worst_gap = square / 2 + worst_penalty - dual_value
        shortfall = max(shortfall, worst_gap / (options.tol * primal) if primal else math.inf)
    certificate = Certificate(
        norm, primal, dual_value, gap, max(top - bottom, 0.0), shortfall < 1, "optimal", 0
    )
    return Solution(beta, intercept, margins, candidate.weights, certificate, shortfall)


def _squared_norms(candidate: Candidate) -> tuple[float, float]:
    """‖w‖² of the model, and of Σβφ(x)."""
    if candidate.weights is not None and candidate.dual_weights is not None:
        return float(candidate.weights @ candidate.weights), float(
            candidate.dual_weights @ candidate.dual_weights
        )
    square = float(candidate.beta @ candidate.scores)
    square = square if square > np.linalg.norm(candidate.beta * candidate.noise) else 0.0
    return square, square


def _penalty(dual: Dual, margins: Floats) -> float:
    slack = np.maximum(1 - margins, 0)
    penalty = float(dual.costs @ (slack**2 if dual.options.squared else slack))
    return math.inf if penalty and dual.options.hard_margin else penalty
