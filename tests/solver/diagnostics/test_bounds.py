"""Each bound against its formula, and the leave-one-out ones against refitting without each row."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binom
from sklearn.metrics.pairwise import pairwise_kernels

from svmd.solver.diagnostics.bounds.bound import held_out_limit
from svmd.solver.diagnostics.bounds.kernel_range import measure_kernel_range
from svmd.solver.diagnostics.bounds.leave_one_out import MAX_SPAN_VECTORS, SPAN_WORK
from svmd.solver.diagnostics.bounds.margin import margin_bound, uniform_margin_bound
from svmd.solver.diagnostics.bounds.span import squared_spans
from svmd.solver.diagnostics.bounds.svm import svm_bounds
from svmd.solver.diagnostics.geometry import machine_rows
from svmd.solver.kernels.functions import Polynomial, Rbf
from svmd.solver.matrices import dense
from tests.solver.examples import (
    DEFINITE_KERNELS,
    LINEAR,
    POLY,
    RBF,
    SIGMOID,
    clouds,
    decide,
    documents,
    kernel_name,
    separable,
    train,
)

NAMES = ["support_vector_fraction", "xi_alpha", "span", "margin", "uniform_margin"]


def bounds_of(fit, X, machine=0, rho=1.0, delta=0.05, data_dependent=()):
    X = X if isinstance(X, csr_array) else np.asarray(X, float)
    kernel_range = measure_kernel_range(fit.options.kernel, X, fit.y, fit.model.n_classes)
    found = svm_bounds(fit, kernel_range, machine, machine_rows(fit, machine), rho, delta, data_dependent)
    assert [bound.name for bound in found] == NAMES
    return dict(zip(NAMES, found, strict=True))


def gram(kernel, X):
    parameters = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
    return pairwise_kernels(X, metric=kernel.name, filter_params=True, **parameters)


def refit_without(row, X, y, kernel, weights, **options):
    """The row's margin under the fit to all others, and that fit."""
    keep = np.arange(len(y)) != row
    fit = train(X[keep], y[keep], kernel, weights[keep], **options)
    return (2 * y[row] - 1) * decide(fit, X[[row]])[0], fit


def seeded_problem(seed):
    """Kernels, C and losses in turn, with weights, weightless rows, repeated rows and hard margins."""
    rng = np.random.default_rng(seed)
    X, y = clouds(16, n_features=rng.integers(2, 6), seed=seed, distance=rng.uniform(1, 4))
    weights, options = np.ones(len(y)), {"C": 10 ** rng.uniform(-1.5, 1.5), "tol": 1e-7}
    match seed % 7:
        case 1:
            weights = 10 ** rng.uniform(-1, 1, len(y))
        case 2:
            weights[:4] = 0
        case 3:
            X[-4:], y[-4:] = X[:4], y[:4]
        case 4:
            options["loss"] = "squared_hinge"
        case 5:
            (X, y), options["hard_margin"] = separable(16, gap=0.3, seed=seed), True
        case 6:
            X = np.abs(X + 1)
    return X, y, DEFINITE_KERNELS[seed % 3], weights, options


def leave_one_out_error(X, y, kernel, weights, options):
    return np.mean([refit_without(row, X, y, kernel, weights, **options)[0] <= 0 for row in range(len(y))])


@pytest.mark.parametrize("seed", range(42))
def test_leave_one_out_bounds_hold(seed):
    X, y, kernel, weights, options = problem = seeded_problem(seed)
    bounds = bounds_of(train(X, y, kernel, weights, **options), X)
    fraction, xi_alpha = bounds["support_vector_fraction"], bounds["xi_alpha"]
    assert fraction.kind == xi_alpha.kind == "leave_one_out"
    tightest = fraction.value if xi_alpha.value is None else xi_alpha.value
    assert leave_one_out_error(*problem) <= tightest <= fraction.value


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
def test_the_span_gives_the_margin_of_a_row_left_out_while_roles_stay(kernel, loss):
    X, y = clouds(40, seed=3)
    C = 1.0 if loss == "hinge" else 0.05
    weights, options = np.random.default_rng(0).uniform(0.5, 2, 40), {"C": C, "loss": loss, "tol": 1e-9}
    weights[:10] /= 100  # these are bounded, and too light to change another's role

    def roles(fit):
        alpha = np.zeros(len(fit.y))
        alpha[fit.model.support_rows] = fit.model.alphas[:, 0]
        return alpha, np.where((alpha >= C * fit.weights) & (loss == "hinge"), 2, alpha > 0)

    fit = train(X, y, kernel, weights, **options)
    alpha, role = roles(fit)
    free = np.flatnonzero(role == 1)
    support = np.append(free, np.flatnonzero(role == 2))
    ridge = (loss != "hinge") * 0.5 / (C * weights[free])
    checked = 0
    for row, span in zip(support, squared_spans(kernel, fit.model.centre, X[support], ridge), strict=True):
        margin, refit = refit_without(row, X, y, kernel, weights, **options)
        if (roles(refit)[1] == np.delete(role, row)).all():
            assert fit.margins[row, 0] - margin == pytest.approx(alpha[row] * span, rel=1e-4, abs=1e-7)
            checked += 1
    assert checked


@pytest.mark.parametrize("seed", range(42))
def test_the_span_estimate_matches_distances_found_by_least_squares(seed):
    X, y, kernel, weights, options = seeded_problem(seed)
    fit = train(X, y, kernel, weights, **options)
    rows, span = machine_rows(fit, 0), bounds_of(fit, X)["span"]
    costs = options["C"] * weights[rows.rows]
    boxed = not (fit.options.squared or fit.options.hard_margin)
    free = np.flatnonzero((rows.alpha > 0) & ~(boxed & (rows.alpha >= costs)))
    if not len(free):
        assert span.value is None
        return
    ridge = 0.5 / costs if fit.options.squared else np.zeros(len(y))
    values, vectors = np.linalg.eigh(gram(kernel, X[rows.rows]) + np.diag(ridge))
    points = vectors * np.sqrt(np.where(values > 1e-10, values, 0))

    def squared_span(row):
        if not len(hull := points[free[free != row]]):
            return np.inf
        directions, offset = (hull - hull[0]).T, points[row] - hull[0]
        return np.sum((offset - directions @ np.linalg.lstsq(directions, offset, 1e-7)[0]) ** 2) - ridge[row]

    shifts = [alpha and alpha * squared_span(row) for row, alpha in enumerate(rows.alpha)]
    assert span.value == np.mean(shifts >= rows.functional_margin)


def test_sparse_and_dense_rows_give_the_same_bounds():
    X, y = documents(90, n_classes=3, n_words=3000)
    fits = [(train(rows, y, LINEAR, C=0.3, tol=1e-9), rows) for rows in (X, dense(X))]
    sparse, full = ([bound.value for bound in bounds_of(*fit, machine=2).values()] for fit in fits)
    assert None not in sparse
    assert sparse == pytest.approx(full)


@pytest.mark.parametrize("shift", [0, 10])
@pytest.mark.parametrize("kernel", [*DEFINITE_KERNELS, Polynomial(0.5, 2, 0.3)])
def test_the_kernel_range_covers_every_kernel_value(kernel, shift):
    X, y = clouds(90, n_classes=3)
    kernel_range, K = measure_kernel_range(kernel, X + shift, y, 3), gram(kernel, X[y > 0] + shift)
    assert kernel_range.squared_radius((1, 2)) == pytest.approx(K.max())
    assert np.ptp(K) <= kernel_range.width((1, 2)) * (1 + 1e-12) <= 2.001 * K.max()


def test_the_margin_bound_by_hand():
    bound = margin_bound(np.array([-1, 0.5, 1, 3]), norm=3, squared_radius=4, rho=2, delta=0.1)
    assert bound.value == pytest.approx(2.25 / 4 + 2 * math.sqrt(36 / 16) + 3 * math.sqrt(math.log(20) / 8))
    assert (bound.kind, bound.vacuous) == ("estimate", True)


@pytest.mark.parametrize("m", [30, 3000, 100_000])
def test_the_uniform_bound_is_the_least_over_theta(m):
    margins = np.sort(np.random.default_rng(m).normal(1.5, 0.7, m))
    bound, A = uniform_margin_bound(margins, 2, -3, 2.25, 0.01, []), 1.5 * math.sqrt(2 * (4 + 9 / 2.25))

    def at(theta):
        loss, confidence = np.clip(1 - margins / theta, 0, 1).mean(), math.sqrt(math.log(200) / (2 * m))
        return (
            loss + 4 * A / (theta * m**0.5) + math.sqrt(math.log(math.log2(2 * A / theta)) / m) + confidence
        )

    assert bound.value == pytest.approx(at(min(bound.terms["theta"], A)))
    assert bound.value <= min(map(at, A * np.linspace(0.005, 1, 200))) + 1e-7
    assert bound.vacuous == (m == 30)


@pytest.mark.parametrize(
    ("kernel", "data_dependent", "kind"),
    [
        (RBF, [], "guarantee"),
        (RBF, ["Fitted."], "estimate"),
        (LINEAR, [], "estimate"),
        (POLY, [], "estimate"),
    ],
)
def test_only_a_kernel_and_radius_fixed_beforehand_give_a_guarantee(kernel, data_dependent, kind):
    X, y = clouds(60)
    assert bounds_of(train(X, y, kernel), X, data_dependent=data_dependent)["uniform_margin"].kind == kind


@pytest.mark.parametrize(
    ("kernel", "options", "nulls", "reason"),
    [
        (LINEAR, {"C": 0.01}, ["xi_alpha", "span"], "free support vector"),
        (LINEAR, {"loss": "squared_hinge"}, ["xi_alpha"], "squared hinge"),
        (LINEAR, {"weights": [1, 1, 2, 2]}, ["xi_alpha"], "equal weights"),
        (SIGMOID, {}, NAMES[1:], "not positive semidefinite"),
    ],
)
def test_a_bound_that_does_not_apply_says_why(kernel, options, nulls, reason):
    X = [[0], [1], [3], [6]]
    bounds = bounds_of(train(X, [0, 0, 1, 1], kernel, **options), X)
    assert [name for name, bound in bounds.items() if bound.value is None] == nulls
    assert all(reason in bounds[name].conditions[0] and not bounds[name].vacuous for name in nulls)


def test_an_unconverged_fit_keeps_only_the_guarantee_that_holds_for_any_f():
    X, y = clouds(60)
    fit = train(X, y, RBF, tol=1e-300)
    bounds = bounds_of(fit, X)
    assert not fit.converged
    assert [bound.kind for bound in bounds.values()] == ["estimate"] * 4 + ["guarantee"]
    assert all("stopped short" in bounds[name].conditions[0] for name in NAMES[:3])


def test_a_weightless_row_that_is_wrong_is_counted():
    X = [[0], [1], [9], [4], [5]]
    bounds = bounds_of(train(X, [0, 0, 0, 1, 1], LINEAR, [1, 1, 0, 1, 1], C=10), X)
    assert bounds["support_vector_fraction"].value == 3 / 5


@pytest.mark.parametrize(
    ("n_rows", "kernel", "limit"),
    [(800, Rbf(gamma=50), SPAN_WORK), (7000, LINEAR, MAX_SPAN_VECTORS)],
)
def test_a_large_span_is_skipped_with_its_limit(n_rows, kernel, limit):
    X, y = clouds(n_rows, distance=0.3)
    span = bounds_of(train(X, y, kernel, C=10), X)["span"]
    assert span.value is None
    assert f"{limit:,}" in span.conditions[0]


@pytest.mark.parametrize(("errors", "rows"), [(0, 1), (0, 100), (7, 100), (99, 100), (300, 10**6)])
@pytest.mark.parametrize("delta", [0.05, 1e-20])
def test_the_held_out_limit_makes_so_few_errors_as_likely_as_delta(errors, rows, delta):
    limit = held_out_limit(errors, rows, delta)
    assert binom.cdf(errors, rows, min(limit + 1e-9, 1)) <= delta <= binom.cdf(errors, rows, limit - 1e-9)
    assert held_out_limit(rows, rows, delta) == 1
