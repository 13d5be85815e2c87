"""The proof of optimality, from float64 scores that are computed afresh, whatever method found β."""

import math
from dataclasses import dataclass, replace

import numpy as np

from svmd.solver.certificate import Certificate, StopReason
from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.qp.problem import Dual

# A ν form's optimum can be zero, which has no relative gap. It counts as this many times its rounding error.
LEAST_OBJECTIVE = 1e5


@dataclass(frozen=True)
class Candidate:
    """A point to certify. With explicit `weights` the scores are theirs, and β need only be near them."""

    beta: Floats
    scores: Floats  # f(x) − b for each row
    errors: Floats  # the rounding error of each score
    weights: Floats | None = None
    dual_weights: Floats | None = None  # Σβx

    def __getitem__(self, machines: Mask) -> "Candidate":
        return Candidate(self.beta[machines], self.scores[machines], self.errors[machines])

    def scaled(self, factors: Floats) -> "Candidate":
        """`factors` has shape (machines, 1)."""
        w, dual_w = (
            None if each is None else each * factors[0] for each in (self.weights, self.dual_weights)
        )
        return Candidate(self.beta * factors, self.scores * factors, self.errors * factors, w, dual_w)


@dataclass(frozen=True)
class Solution:
    beta: Floats
    intercept: float
    margins: Floats  # y·f(x)
    weights: Floats | None
    certificate: Certificate
    error_ratio: float  # the worse of the violation and the relative gap, over tol: under 1 is converged
    multiplier: float = 0.0  # of a ν form's second constraint: ε in regression, −ρ in classification

    def scaled(self, factor: float) -> "Solution":
        """The solution of the problem whose linear term and costs are `factor` times these."""
        proof = self.certificate
        powers = {"weight_norm": 1, "kkt_violation": 1}
        powers |= dict.fromkeys(("primal_objective", "dual_objective", "duality_gap"), 2)
        figures = {name: (x := getattr(proof, name)) and x * factor**n for name, n in powers.items()}
        return Solution(
            self.beta * factor,
            self.intercept * factor,
            self.margins * factor,
            None if self.weights is None else self.weights * factor,
            replace(proof, **figures),
            self.error_ratio,
            self.multiplier * factor,
        )

    def stopped(self, reason: StopReason, iterations: int) -> "Solution":
        """The final record. `reason` counts only if the solution did not converge."""
        reason = "optimal" if self.certificate.converged else reason
        return replace(self, certificate=replace(self.certificate, stop_reason=reason, iterations=iterations))


def certify(dual: Dual, candidate: Candidate) -> Solution:
    return certify_batch(dual, candidate)[0]


def certify_batch(dual: Dual, candidate: Candidate, steps: Indices | int = 0) -> list[Solution]:
    """Converged means a violation under tol and a gap under tol of the primal, rounding error included.

    The arrays have shape (machines, rows), or (rows,) for one machine. A machine that has not converged gets
    the stop reason `time_limit`, which a caller that stops for another reason changes.
    """
    plain, options = _evaluate(dual, candidate, steps), dual.options
    settled = np.array([each.certificate.converged and not options.hard_margin for each in plain])
    if options.squared or settled.all() or not dual.classifies:
        return plain
    # With a huge C the tiniest slack dominates the primal. Stretching a separating f removes all of it.
    scores, errors = np.atleast_2d(candidate.scores), 4 * candidate.errors
    lowest = np.where(dual.high > 0, scores - errors, np.inf).min(axis=1, keepdims=True)
    highest = np.where(dual.low < 0, scores + errors, -np.inf).max(axis=1, keepdims=True)
    half_widths = (lowest - highest) / 2 * (1 - 1e-14)
    usable = ~settled & ((half_widths > 0) & (np.abs(candidate.beta) <= half_widths * dual.costs)).all(axis=1)
    if not usable.any():
        return plain
    factors, middles = 1 / half_widths[usable], (lowest + highest)[usable] / 2
    if len(plain) > 1:
        dual, candidate, steps = dual[usable], candidate[usable], np.broadcast_to(steps, len(plain))[usable]
    stretched = _evaluate(dual, candidate.scaled(factors), steps, -(middles * factors)[:, 0])
    for machine, solution in zip(np.flatnonzero(usable), stretched, strict=True):
        if solution.error_ratio < plain[machine].error_ratio or options.hard_margin:
            plain[machine] = solution
    return plain


@np.errstate(divide="ignore", invalid="ignore")
def _evaluate(
    dual: Dual, candidate: Candidate, steps: Indices | int, intercepts: Floats | None = None
) -> list[Solution]:
    beta, errors, options = np.atleast_2d(candidate.beta), candidate.errors, dual.options
    gradient = dual.gradient(beta, candidate.scores)
    # An α that misses its bound by rounding error alone would count as free, and so set the intercept.
    rises, falls = beta < dual.high * (1 - 1e-13), beta > dual.low * (1 - 1e-13)
    if options.squared or options.hard_margin:  # their upper bounds only keep the solver finite
        rises, falls = rises | (dual.high > 0), falls | (dual.low < 0)
    multiplier, goals = 0.0, dual.y * dual.linear  # a row has no slack once its margin reaches its goal
    if dual.two_sided:
        below, above = (_level(gradient, rises & side, falls & side) for side in (dual.y < 0, dual.y > 0))
        multiplier = (above - below).item() / 2
        gradient, goals = gradient - multiplier * dual.y, goals - multiplier
    rising, falling = np.where(rises, gradient, -np.inf), np.where(falls, gradient, np.inf)
    top, bottom = rising.max(axis=1), falling.min(axis=1)
    if intercepts is None:
        intercepts = _level(gradient, rises, falls)
    margins = dual.y * (candidate.scores + intercepts[:, None])
    ratios = ((rising + errors).max(axis=1) - (falling - errors).min(axis=1)) / options.tol
    if dual.scale_free:
        ratios = np.where(multiplier < 0, ratios / -multiplier, np.inf)

    figures = np.full((5, len(beta)), np.nan)
    if options.kernel.definite:
        square, dual_square = _squared_norms(beta, candidate)
        dual_value = np.vecdot(beta, dual.linear - dual.ridge * beta / 2) - dual_square / 2
        base = square / 2 + np.dot(dual.sums, (multiplier, intercepts[0]))
        primal = base + _penalty(dual, goals - margins)
        worst_gap = base + _penalty(dual, goals - margins + errors) - dual_value
        size = np.abs(primal)
        if dual.shares:
            size = np.maximum(size, LEAST_OBJECTIVE * np.vecdot(dual.costs, errors))
        relative_gap = np.where(worst_gap <= 0, 0, np.where(size < np.inf, worst_gap / size, np.inf))
        ratios = np.maximum(ratios, relative_gap / options.tol)
        figures[:4] = np.sqrt(square), primal, dual_value, np.maximum(primal - dual_value, 0)
    figures[4] = np.maximum(top - bottom, 0)

    solutions = []
    each = zip(figures.T.tolist(), ratios.tolist(), np.broadcast_to(steps, len(beta)).tolist(), strict=True)
    for machine, (values, ratio, iterations) in enumerate(each):
        norm, upper, lower, gap, violation = (value if math.isfinite(value) else None for value in values)
        reason: StopReason = "optimal" if ratio < 1 else "time_limit"
        proof = Certificate(norm, upper, lower, gap, violation, ratio < 1, reason, iterations)
        b = intercepts.item(machine)
        found = Solution(beta[machine], b, margins[machine], candidate.weights, proof, ratio, multiplier)
        solutions.append(found)
    return solutions


def _level(gradient: Floats, rises: Mask, falls: Mask) -> Floats:
    """For each machine, the mean gradient of its free rows, or the middle of what its other rows allow."""
    free = rises & falls
    n_free = free.sum(axis=1)
    levels: Floats = np.where(free, gradient, 0).sum(axis=1) / n_free
    if n_free.all():
        return levels
    top, bottom = np.where(rises, gradient, -np.inf).max(1), np.where(falls, gradient, np.inf).min(1)
    middle = np.where(np.isinf(top), bottom, np.where(np.isinf(bottom), top, (top + bottom) / 2))
    return np.where(n_free, levels, middle)


def _squared_norms(beta: Floats, candidate: Candidate) -> tuple[Floats, Floats]:
    """‖w‖² of the model, and of Σβφ(x)."""
    if candidate.weights is not None and candidate.dual_weights is not None:
        return np.square([candidate.weights]).sum(axis=1), np.square([candidate.dual_weights]).sum(axis=1)
    square, errors = np.vecdot(beta, candidate.scores), beta * candidate.errors
    square[np.abs(square) <= np.sqrt(np.vecdot(errors, errors))] = 0
    return square, square


def _penalty(dual: Dual, shortfalls: Floats) -> Floats:
    slack = np.maximum(shortfalls, 0)
    penalty: Floats = np.vecdot(dual.costs, slack**2 if dual.options.squared else slack)
    return np.where(penalty > 0, np.inf, 0) if dual.options.hard_margin else penalty
