"""The hard margin, and kernels that are not positive definite."""

import numpy as np
import pytest
from sklearn.datasets import make_circles

from svmd.solver.diagnostics.geometry import machine_geometry
from svmd.solver.errors import NotSeparableError
from svmd.solver.kernels.functions import Polynomial
from tests.solver.examples import (
    DEFINITE_KERNELS,
    LINEAR,
    RBF,
    SIGMOID,
    clouds,
    kernel_name,
    predict,
    separable,
    train,
)
from tests.solver.oracle import assert_proven_optimal, audit


@pytest.mark.parametrize("gap", [1, 1e-3, 1e-6])
@pytest.mark.parametrize("n_rows", [40, 2000])
def test_the_hard_margin_is_exact_however_narrow(n_rows, gap):
    X, y = separable(n_rows, gap)
    fit = train(X, y, LINEAR, hard_margin=True)
    assert_proven_optimal(fit, X, y)
    assert machine_geometry(fit, 0).margin_width == pytest.approx(gap, rel=1e-3)
    assert fit.margins.min() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("gap", [1e-7, 1e-8, 1e-9])
@pytest.mark.parametrize(("n_rows", "n_features"), [(50, 3), (2000, 10)])
def test_a_band_too_thin_for_the_normal_equations_is_found_at_any_angle(n_rows, n_features, gap):
    X, y = separable(n_rows, gap, n_features)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(n_features, n_features)))[0]
    fit = train(X @ turn + 3, y, LINEAR, hard_margin=True)
    assert fit.converged
    assert machine_geometry(fit, 0).margin_width == pytest.approx(gap, rel=2e-4)
    np.testing.assert_allclose(fit.model.linear_weights[0] * gap / 2, turn[0], atol=2e-4)


@pytest.mark.parametrize("kernel", [RBF, Polynomial(degree=2, coef0=1)], ids=kernel_name)
def test_a_kernel_separates_rings(kernel):
    X, y = make_circles(900, noise=0.05, factor=0.5, random_state=0)
    fit = train(X, y, kernel, hard_margin=True)
    assert_proven_optimal(fit, X, y)
    assert fit.certificates[0].primal_objective == pytest.approx(audit(fit, X, y).primal, rel=1e-6)


def test_the_rbf_kernel_separates_overlapping_classes():
    X, y = clouds(600, n_classes=3)
    assert_proven_optimal(train(X, y, RBF, hard_margin=True), X, y)


def test_the_hard_margin_ignores_C():
    X, y = separable(100, gap=0.1)
    assert machine_geometry(train(X, y, LINEAR, hard_margin=True, C=1e-4), 0).margin == pytest.approx(0.05)


@pytest.mark.parametrize("n_rows", [100, 2000])
@pytest.mark.parametrize("kernel", [LINEAR, Polynomial(degree=2, coef0=1)], ids=kernel_name)
def test_overlapping_classes_are_not_separable(kernel, n_rows):
    with pytest.raises(NotSeparableError, match="soft margin"):
        train(*clouds(n_rows, n_features=2, distance=1), kernel, hard_margin=True)


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
def test_one_conflicting_duplicate_is_not_separable_unless_its_weight_is_zero(kernel):
    X, y = separable(700, gap=1)
    X, y = np.vstack([X, X[5]]), np.append(y, 1 - y[5])
    with pytest.raises(NotSeparableError, match="soft margin"):
        train(X, y, kernel, hard_margin=True)
    weights = np.append(np.ones(700), 0)
    assert_proven_optimal(train(X, y, kernel, weights, hard_margin=True), X, y, weights)


@pytest.mark.parametrize("n_rows", [100, 1200])
@pytest.mark.parametrize("kernel", [SIGMOID, Polynomial(gamma=0.2, coef0=-1)], ids=kernel_name)
def test_an_indefinite_kernel_is_stationary_and_has_no_norm_or_gap(kernel, n_rows):
    X, y = clouds(n_rows)
    fit = train(X, y, kernel)
    (certificate,), truth, geometry = fit.certificates, audit(fit, X, y), machine_geometry(fit, 0)
    assert fit.converged
    truth.assert_feasible()
    assert truth.kkt_violation <= 1e-3
    assert (certificate.weight_norm, certificate.primal_objective, certificate.duality_gap) == (None,) * 3
    assert (geometry.margin, geometry.margin_width) == (None, None)
    assert np.isnan(predict(fit, X).distances).all()


def test_tiny_linear_problems_converge_with_few_or_no_free_vectors():
    for seed in range(100):
        X = 3 * np.random.default_rng(seed).uniform(size=(20, 3))
        y = (X[:, 0] > 1.5).astype(int)
        assert_proven_optimal(train(X, y, LINEAR), X, y)
