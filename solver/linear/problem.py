"""The problem of a linear machine whose intercept is penalised, and its certificate.

With a = [x, constant] for each row: minimise ½‖v‖², or ‖v‖₁, plus the losses of f = a·v. The dual is that of
`qp/problem.py` without Σβ = 0. With ‖v‖₁ it has the constraint ‖Σβa‖∞ ≤ 1 in place of the term −½‖Σβa‖².
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.solver.certificate import Certificate
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.problem import Dual

EPSILON = float(np.finfo(float).eps)
FIRST_COLUMNS = 100  # of a working set, which then grows with the weights in use
MIN_CORRELATION = 0.9  # for a column to enter the working set


class Rows:
    """A = [X, constant], which all the machines of a fit share. A constant of 0 means no intercept."""

    def __init__(self, X: Matrix, constant: float) -> None:
        self.X, self.constant, self._transposed = X, constant, X.T
        if isinstance(X, np.ndarray):
            largest = np.maximum(X.max(axis=0), -X.min(axis=0))
        else:
            largest = np.zeros(X.shape[1])
            np.maximum.at(largest, X.indices.astype(np.intp), np.abs(X.data))
        self.largest: Floats = np.append(largest, constant)  # the largest absolute value in each column

    @cached_property
    def A(self) -> Matrix:
        ends = np.full((self.X.shape[0], 1), self.constant)
        if isinstance(self.X, np.ndarray):
            return np.hstack([self.X, ends])
        return hstack([self.X, csr_array(ends)], format="csr")

    def times(self, v: Floats) -> Floats:
        values: Floats = self.X @ v[:-1] + self.constant * v[-1]
        return values

    def rounding_error(self, v: Floats) -> float:
        """An estimate for each entry of `times(v)`."""
        return EPSILON * float(self.largest @ np.abs(v))

    def transposed_times(self, weights: Floats) -> Floats:
        return np.append(self._transposed @ weights, self.constant * weights.sum())


@dataclass(frozen=True)
class LinearProblem:
    data: Rows
    rows: Indices  # the row of each entry of the dual. Regression lists every row twice
    dual: Dual
    l1: bool

    def by_row(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.rows, values, self.data.X.shape[0]), float)

    def primal(self, v: Floats, values: Floats, error: float = 0.0) -> float:
        """`values` is f for each entry, and may be wrong by `error`."""
        dual = self.dual
        slack = np.maximum(dual.y * (dual.linear - values) + error, 0)
        penalty = np.abs(v).sum() if self.l1 else v @ v / 2
        return float(penalty + dual.costs @ (slack**2 if dual.options.squared else slack))

    def correlations(self, beta: Floats) -> Floats:
        """|Σβa|. With ‖v‖₁, a weight leaves zero when this passes 1."""
        return np.abs(self.data.transposed_times(self.by_row(beta)))

    def likely_columns(self, beta: Floats, used: Mask) -> Indices:
        """With ‖v‖₁: the weights in use, the likeliest of the others, and the intercept."""
        correlations = np.where(used, np.inf, self.correlations(beta))[:-1]
        near = np.flatnonzero(correlations > MIN_CORRELATION)
        size = 2 * np.count_nonzero(used) + FIRST_COLUMNS
        likeliest = near[np.argsort(-correlations[near], kind="stable")[:size]]
        return np.append(np.sort(likeliest), len(correlations))

    def origin(self) -> Solution:
        """v = 0. With ‖v‖₁ that may be the optimum; otherwise β = 0 certifies it without a product."""
        zeros, v = np.zeros(len(self.rows)), np.zeros(len(self.data.largest))
        if self.l1:
            return self.certify(self.dual.linear / self.dual.ridge, v)
        primal = self.primal(v, zeros)
        ratio = 1 / min(self.dual.options.tol, 1) if primal else 0.0
        return Solution(
            zeros, 0.0, zeros, v, Certificate(0.0, primal, 0.0, primal, None, not primal, "optimal", 0), ratio
        )

    def intercept_only(self) -> Solution:
        """f is near the mean target, so a class that no time was left for does not outscore the others."""
        dual, constant, v = self.dual, self.data.constant, np.zeros(len(self.data.largest))
        v[-1] = constant * (dual.costs @ dual.linear) / (constant**2 * dual.costs.sum() + 0.5)
        return self.certify(np.zeros(len(self.rows)), v)

    def certify(self, beta: Floats, v: Floats | None = None) -> Solution:
        """Converged means a gap under tol of the primal, rounding error included. v defaults to Σβa."""
        found = self._evaluate(beta, v)
        if found.certificate.converged or self.dual.options.squared or not self.dual.classifies:
            return found
        # With a huge C the tiniest slack dominates the primal. Stretching a separating f removes all of it.
        assert found.weights is not None
        least = float(found.margins.min()) - 4 * self.data.rounding_error(found.weights)
        stretched = self._evaluate(beta, found.weights / least) if least > 0 else found
        return min(found, stretched, key=lambda each: each.error_ratio)

    def _evaluate(self, beta: Floats, v: Floats | None) -> Solution:
        data, dual = self.data, self.dual
        beta = beta.clip(dual.low, dual.high)
        net = self.by_row(beta)
        dual_v = data.transposed_times(net)
        v = dual_v if v is None else v
        values = data.times(v)[self.rows]
        primal, lower = self.primal(v, values), self._dual_objective(beta, np.abs(dual_v))
        worst_gap = self.primal(v, values, data.rounding_error(v)) - self._dual_objective(
            beta, np.abs(dual_v) + EPSILON * float(np.linalg.norm(net)) * data.largest
        )
        ratio = 0.0 if primal == 0 else worst_gap / primal / dual.options.tol
        ratio = min(math.inf, ratio)  # NaN becomes infinity
        norm, gap = float(np.linalg.norm(v[:-1])), max(primal - lower, 0.0)
        proof = Certificate(norm, primal, lower, gap, None, ratio < 1, "optimal", 0)
        return Solution(beta, data.constant * float(v[-1]), dual.y * values, v, proof, ratio)

    def _dual_objective(self, beta: Floats, sizes: Floats) -> float:
        """At the best multiple of β that is feasible and no larger. `sizes` is |Σβa|."""
        gain, curvature = float(beta @ self.dual.linear), float(beta**2 @ self.dual.ridge)
        share = 1 / max(float(sizes.max()), 1) if self.l1 else 1.0
        if not self.l1:
            curvature += float(sizes @ sizes)
        if 0 < gain < share * curvature:
            share = gain / curvature
        return share * (gain - share * curvature / 2) if gain > 0 else 0.0


def better(first: Solution, second: Solution) -> Solution:
    """The one with the smaller gap if either has converged, and else the one with the lower objective."""
    if min(first.error_ratio, second.error_ratio) < 1:
        return min(first, second, key=lambda found: found.error_ratio)
    return min(first, second, key=objective)


def objective(found: Solution) -> float:
    return found.certificate.primal_objective or 0.0


def joined(first: Dual, second: Dual) -> Dual:
    """The rows of both, with the options of the first."""
    names = ("y", "costs", "low", "high", "ridge", "linear")
    y, costs, low, high, ridge, linear = (
        np.append(getattr(first, name), getattr(second, name)) for name in names
    )
    return Dual(first.options, y, costs, low, high, ridge, linear)
