"""The proof of optimality, from float64 scores that are computed afresh, whatever method found β."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmd.solver.certificate import Certificate, StopReason
from svmd.solver.matrices import Floats
from svmd.solver.qp.problem import Dual


@dataclass(frozen=True)
class Candidate:
    """A point to certify. With explicit `weights` the scores are theirs, and β need only be near them."""

    beta: Floats
    scores: Floats  # f(x) − b for each row
    errors: Floats  # the rounding error of each score
    weights: Floats | None = None
    dual_weights: Floats | None = None  # Σβx

    def scaled(self, factor: float) -> "Candidate":
        parts = (self.beta, self.scores, self.errors, self.weights, self.dual_weights)
        return Candidate(*(None if part is None else part * factor for part in parts))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Solution:
    beta: Floats
    intercept: float
    margins: Floats
    weights: Floats | None
    certificate: Certificate
    error_ratio: float  # the worse of the violation and the relative gap, over tol: under 1 is converged

    def stopped(self, reason: StopReason, iterations: int) -> "Solution":
        """The final record. `reason` counts only if the solution did not converge."""
        reason = "optimal" if self.certificate.converged else reason
        return replace(self, certificate=replace(self.certificate, stop_reason=reason, iterations=iterations))


def certify(dual: Dual, candidate: Candidate) -> Solution:
    """Converged means a violation under tol and a gap under tol of the primal, rounding error included."""
    plain = _evaluate(dual, candidate, None)
    options = dual.options
    if options.squared or (plain.certificate.converged and not options.hard_margin):
        return plain
    # With a huge C the tiniest slack dominates the primal. Stretching a separating f removes all of it.
    positive, negative = dual.high > 0, dual.low < 0
    lowest = float((candidate.scores - 4 * candidate.errors)[positive].min())
    highest = float((candidate.scores + 4 * candidate.errors)[negative].max())
    half_width = (lowest - highest) / 2 * (1 - 1e-14)
    if not half_width > 0 or np.any(np.abs(candidate.beta) > half_width * dual.costs):
        return plain
    stretched = _evaluate(dual, candidate.scaled(1 / half_width), -(lowest + highest) / 2 / half_width)
    return stretched if stretched.error_ratio < plain.error_ratio or options.hard_margin else plain


def _evaluate(dual: Dual, candidate: Candidate, intercept: float | None) -> Solution:
    beta, errors, options = candidate.beta, candidate.errors, dual.options
    gradient = dual.gradient(beta, candidate.scores)
    rises, falls = beta < dual.high, beta > dual.low
    if options.squared or options.hard_margin:  # their upper bounds only keep the solver finite
        rises, falls = rises | (dual.high > 0), falls | (dual.low < 0)
    top, bottom = float(gradient[rises].max()), float(gradient[falls].min())
    if intercept is None:
        free = gradient[rises & falls]
        intercept = float(free.mean()) if len(free) else (top + bottom) / 2
    margins = dual.y * (candidate.scores + intercept)
    error_ratio = float((gradient + errors)[rises].max() - (gradient - errors)[falls].min()) / options.tol

    norm = primal = dual_value = gap = None
    if options.kernel.definite:
        square, dual_square = _squared_norms(candidate)
        norm = math.sqrt(square)
        dual_value = float(dual.y @ beta - (dual_square + dual.ridge @ beta**2) / 2)
        penalty, worst_penalty = _penalty(dual, margins), _penalty(dual, margins - errors)
        if math.isfinite(penalty):
            primal = square / 2 + penalty
            gap = max(primal - dual_value, 0.0)
        worst_gap = square / 2 + worst_penalty - dual_value
        error_ratio = max(error_ratio, worst_gap / (options.tol * primal) if primal else math.inf)
    certificate = Certificate(
        norm, primal, dual_value, gap, max(top - bottom, 0.0), error_ratio < 1, "optimal", 0
    )
    return Solution(beta, intercept, margins, candidate.weights, certificate, error_ratio)


def _squared_norms(candidate: Candidate) -> tuple[float, float]:
    """‖w‖² of the model, and of Σβφ(x)."""
    if candidate.weights is not None and candidate.dual_weights is not None:
        return float(candidate.weights @ candidate.weights), float(
            candidate.dual_weights @ candidate.dual_weights
        )
    square = float(candidate.beta @ candidate.scores)
    square = square if square > np.linalg.norm(candidate.beta * candidate.errors) else 0.0
    return square, square


def _penalty(dual: Dual, margins: Floats) -> float:
    slack = np.maximum(1 - margins, 0)
    penalty = float(dual.costs @ (slack**2 if dual.options.squared else slack))
    return math.inf if penalty and dual.options.hard_margin else penalty
