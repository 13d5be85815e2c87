"""The duality gap of the restricted problem, from one float64 pass, whatever method found w and β.

The dual is Σ(β·target − ε|β| − ridge·β²/2cost) − ½ sᵀK⁻¹s, where s = Σβ·K(landmarks, x) and K is the
landmarks' own matrix. For any β within its bounds with Σβ = 0, it is at most the restricted optimum.
"""

import math
from typing import NamedTuple

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.landmarks.design import Basis
from svmd.solver.landmarks.loss import Loss
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.problem import balanced

EPS = float(np.finfo(float).eps)


class Solution(NamedTuple):
    landmarks: Indices
    coefficients: Floats  # one for each landmark
    intercept: float
    f: Floats
    beta: Floats
    pull: Floats  # Aᵀβ
    certificate: Certificate
    error_ratio: float  # the relative gap over tol, with rounding counted: under 1 is converged


def certify(basis: Basis, rows: Indices, loss: Loss, v: Floats, beta: Floats, tol: float) -> Solution:
    data, landmarks, W = basis.data, basis.landmarks, basis.W
    beta = balanced(beta, np.maximum(loss.costs, 2 * np.abs(beta)) if loss.ridge else loss.costs)
    coefficients, intercept = W @ v[:-1], float(v[-1])
    f, sums = data.stream.products(rows, landmarks, np.float64, coefficients, beta)
    f += intercept
    own_scores = data.block(landmarks, landmarks, np.float64) @ coefficients
    square, dual_w = max(float(coefficients @ own_scores), 0.0), sums @ W
    dual_square, gain = float(dual_w @ dual_w), loss.gain(beta)
    if gain < dual_square / 2:  # far from the optimum, a smaller β proves more
        shrink = max(gain, 0) / (dual_square or 1)
        beta, dual_w, dual_square = beta * shrink, dual_w * shrink, dual_square * shrink**2
        gain = loss.gain(beta)
    primal, dual = square / 2 + loss.total(f), gain - dual_square / 2

    # An error in K reaches the primal through the coefficients, and the dual through those of Σβφ(x).
    factors, row_factors = data.rounding.column_factors[landmarks], data.rounding.row_factors[rows]
    size, dual_size = (float(np.linalg.norm(each * factors)) for each in (coefficients, W @ dual_w))
    dual_error = EPS * dual_size * (dual_size * math.sqrt(len(W)) + float(np.linalg.norm(beta * row_factors)))
    row_errors = np.multiply(row_factors, EPS * size, out=row_factors)
    worst_primal = (square + EPS * size**2) / 2 + loss.total(f, row_errors)
    worst_gap = worst_primal - dual + dual_error + abs(intercept * beta.sum())
    ratio = 0.0 if worst_gap <= 0 else worst_gap / (tol * primal) if primal else math.inf
    gap, converged = max(primal - dual, 0.0), bool(ratio < 1)
    proof = Certificate(math.sqrt(square), primal, dual, gap, None, converged, "optimal", 0, len(landmarks))
    return Solution(landmarks, coefficients, intercept, f, beta, np.append(dual_w, beta.sum()), proof, ratio)
