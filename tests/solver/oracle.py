"""The SVM's definitions, written plainly in extended precision. Shares no arithmetic with the solver."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import issparse


def extended(X):
    return np.asarray(X.toarray() if issparse(X) else X, dtype=np.longdouble)


def kernel_matrix(kernel, A, B):
    A, B = extended(A), extended(B)
    if kernel.name == "rbf":
        # Direct differences, which cannot cancel however far the rows are from the origin.
        distances = np.array([((B - row) ** 2).sum(axis=1) for row in A])
        return np.exp(-np.minimum(kernel.gamma * distances, 200))
    products = A @ B.T
    if kernel.name == "linear":
        return products
    affine = kernel.gamma * products + kernel.coef0
    return affine**kernel.degree if kernel.name == "poly" else np.tanh(affine)


def pairs(n_classes):
    return list(combinations(range(n_classes), 2))


def signed_alphas(model, machine):
    """y·α of every stored support vector in one machine; 0 for those of other classes."""
    earlier, later = pairs(model.n_classes)[machine]
    negative = np.where(model.support_classes == earlier, model.alphas[:, later - 1], 0)
    positive = np.where(model.support_classes == later, model.alphas[:, earlier], 0)
    return extended(positive - negative)


def row_alphas(fit, machine=0):
    """α of every training row in one machine."""
    alpha = np.zeros(len(fit.y))
    alpha[fit.model.support_rows] = np.abs(signed_alphas(fit.model, machine))
    return alpha


def linear_weights(model, machine=0):
    return extended(model.linear_weights[[machine]])[0]


def decision_values(model, X, machine=0):
    if model.linear_weights is not None:
        return extended(X) @ linear_weights(model, machine) + model.intercepts[machine]
    K = kernel_matrix(model.kernel, X, model.support_vectors)
    return K @ signed_alphas(model, machine) + model.intercepts[machine]


@dataclass(frozen=True)
class Audit:
    """One machine, recomputed from its stored model. Arrays have an entry per row of its two classes."""

    sign: np.ndarray
    alpha: np.ndarray
    upper: np.ndarray
    margins: np.ndarray
    weight_norm: float
    primal: float
    dual: float
    kkt_violation: float

    @property
    def relative_gap(self):
        return (self.primal - self.dual) / self.primal

    def assert_feasible(self):
        assert (self.alpha >= 0).all()
        assert (self.alpha <= self.upper * (1 + 1e-12)).all()
        assert abs(self.sign @ self.alpha) <= 1e-9 * self.alpha.sum()

    def assert_optimal(self, tol):
        """Any model's primal is above any feasible dual, so a small gap proves both near the optimum."""
        self.assert_feasible()
        assert -1e-6 <= self.relative_gap <= tol * 1.01


def audit(fit, X, y, weights=None, machine=0):
    model, options = fit.model, fit.options
    earlier, later = pairs(model.n_classes)[machine]
    rows = np.flatnonzero((y == earlier) | (y == later))
    X, sign = extended(X)[rows], np.where(y[rows] == later, 1, -1)
    cost = options.C * (np.ones(len(rows)) if weights is None else np.asarray(weights, dtype=float)[rows])
    alpha = extended(row_alphas(fit, machine)[rows])
    beta, support = sign * alpha, alpha > 0

    if model.kernel.name == "linear":
        centred = X - np.median(X, axis=0)  # changes nothing while Σβ = 0, and cancels far less
        expansion = centred @ (beta @ centred)
        dual_norm2 = ((beta @ centred) ** 2).sum()
    else:
        expansion = kernel_matrix(model.kernel, X, X[support]) @ beta[support]
        dual_norm2 = beta @ expansion
    if model.linear_weights is not None:
        norm2 = (linear_weights(model, machine) ** 2).sum()
        margins = sign * decision_values(model, X, machine)
        expansion = centred @ linear_weights(model, machine)  # the violation is that of the w that predicts
    elif model.kernel.name == "linear":
        norm2, margins = dual_norm2, sign * decision_values(model, X, machine)
    else:
        norm2, margins = dual_norm2, sign * (expansion + model.intercepts[machine])

    slack = np.maximum(0, 1 - margins)
    dual, gradient = alpha.sum() - dual_norm2 / 2, sign - expansion
    upper = np.where(cost > 0, np.inf, 0)
    if options.hard_margin:
        least = margins[cost > 0].min()
        primal = norm2 / 2 / least**2 if least > 0 else np.inf
    elif options.loss == "squared_hinge":
        ridge = np.divide(0.5, cost, out=np.zeros(len(cost)), where=cost > 0)
        primal = norm2 / 2 + cost @ slack**2
        dual, gradient = dual - ridge @ alpha**2 / 2, gradient - ridge * beta
    else:
        primal, upper = norm2 / 2 + cost @ slack, cost

    below_upper = alpha < upper * (1 - 1e-12)
    can_rise = np.where(sign > 0, below_upper, support)
    can_fall = np.where(sign > 0, support, below_upper)
    violation = gradient[can_rise].max(initial=-np.inf) - gradient[can_fall].min(initial=np.inf)
    return Audit(
        sign=sign,
        alpha=alpha.astype(float),
        upper=upper,
        margins=margins.astype(float),
        weight_norm=float(np.sqrt(max(norm2, 0))),
        primal=float(primal),
        dual=float(dual),
        kkt_violation=float(max(violation, 0)),
    )


def assert_proven_optimal(fit, X, y, weights=None):
    """The fit claims to have converged, and the oracle confirms it for every machine."""
    n_machines = len(pairs(fit.model.n_classes))
    assert [certificate.stop_reason for certificate in fit.certificates] == ["optimal"] * n_machines != []
    assert fit.converged
    for machine in range(n_machines):
        audit(fit, X, y, weights, machine).assert_optimal(fit.options.tol)


@dataclass(frozen=True)
class Gap:
    primal: float
    dual: float

    def assert_closed(self, tol, floor=0.0):
        """`floor` is the size under which an objective counts as zero."""
        size = max(abs(self.primal), floor)
        assert -1e-6 * size <= self.primal - self.dual <= 1.01 * tol * size


def _expansion(model, X, places, beta, *, balanced):
    """f on X, ‖w‖² of the model that predicts, and ‖Σβφ(x)‖². `beta` is for the vectors at `places`."""
    X, vectors = extended(X), extended(model.support_vectors)[places]
    if model.kernel.name == "linear":
        dual_w = beta @ (vectors - balanced * np.median(X, axis=0))
        w = dual_w if model.linear_weights is None else linear_weights(model)
        return X @ w + model.intercepts[0], w @ w, dual_w @ dual_w
    if not len(vectors):
        return np.full(len(X), model.intercepts[0]), 0, 0
    square = beta @ kernel_matrix(model.kernel, vectors, vectors) @ beta
    return kernel_matrix(model.kernel, X, vectors) @ beta + model.intercepts[0], square, square


def regression_gap(model, X, targets, costs, epsilon, nu=None):
    """Of ε-SVR, or of ν-SVR at the ε that it found. Asserts that β is feasible."""
    beta = extended(model.betas)[:, 0]
    assert (np.abs(beta) <= costs[model.support_rows] * (1 + 1e-12)).all()
    assert abs(beta.sum()) <= 1e-9 * max(np.abs(beta).sum(), costs.sum() if nu else 0)
    f, square, dual_square = _expansion(model, X, slice(None), beta, balanced=True)
    primal = square / 2 + costs @ np.maximum(np.abs(targets - f) - epsilon, 0)
    dual = beta @ (targets[model.support_rows] - np.median(targets)) - dual_square / 2
    if nu is None:
        return Gap(float(primal), float(dual - epsilon * np.abs(beta).sum()))
    assert np.abs(beta).sum() <= nu * costs.sum() * (1 + 1e-9)
    return Gap(float(primal + epsilon * nu * costs.sum()), float(dual))


def one_class_gap(model, X, weights, nu):
    alpha = extended(model.betas)[:, 0]
    assert ((alpha > 0) & (alpha <= weights[model.support_rows] * (1 + 1e-12))).all()
    assert abs(alpha.sum() - nu * weights.sum()) <= 1e-9 * alpha.sum()
    f, square, dual_square = _expansion(model, X, slice(None), alpha, balanced=False)
    primal = square / 2 + weights @ np.maximum(-f, 0) + model.intercepts[0] * alpha.sum()
    return Gap(float(primal), float(-dual_square / 2))


def nu_svc_gap(fit, X, y, weights):
    """Of two classes, on the scale of the stored model, whose margin ρ is 1."""
    beta, costs, sign = signed_alphas(fit.model, 0), fit.cost(0) * weights, 2 * y - 1
    total = fit.options.nu * costs.sum()
    assert (np.abs(beta) <= costs[fit.model.support_rows] * (1 + 1e-12)).all()
    assert max(abs(beta.sum()), abs(np.abs(beta).sum() - total)) <= 1e-9 * total
    f, square, dual_square = _expansion(fit.model, X, slice(None), beta, balanced=True)
    return Gap(float(square / 2 - total + costs @ np.maximum(1 - sign * f, 0)), float(-dual_square / 2))
