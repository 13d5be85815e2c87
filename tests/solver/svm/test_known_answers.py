"""Answers worked by hand or published, and inputs on which other solvers go wrong."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_svmlight_file, make_moons

from svmd.solver.diagnostics.geometry import machine_geometry
from svmd.solver.errors import KernelOverflowError, NotSeparableError
from svmd.solver.kernels.functions import Polynomial, Rbf, resolve_gamma
from tests.solver.examples import DEFINITE_KERNELS, LINEAR, RBF, clouds, decide, kernel_name, train
from tests.solver.oracle import assert_proven_optimal, audit, linear_weights, row_alphas

XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]
CONSTANT_FEATURE = np.array([[1.0, 99999], [2, 99999]]), np.array([0, 1])


def plane(fit):
    """(w..., b) of a linear two-class fit."""
    return [*linear_weights(fit.model).astype(float), fit.model.intercepts[0]]


def test_four_points_on_a_diagonal():
    fit = train([[0, 0], [1, 1], [2, 2], [3, 3]], [0, 0, 1, 1], LINEAR, hard_margin=True)
    geometry = machine_geometry(fit, 0)
    assert plane(fit) == pytest.approx([1, 1, -3], abs=1e-6)
    assert (geometry.margin, geometry.margin_width) == pytest.approx((0.7071, 1.4142), abs=1e-4)
    assert fit.model.support_rows.tolist() == [1, 2]


def test_xor_with_a_quadratic_kernel():
    fit = train(*XOR, Polynomial(gamma=1, degree=2, coef0=1), hard_margin=True)
    assert row_alphas(fit) == pytest.approx([1 / 8] * 4, abs=2e-4)
    assert fit.model.intercepts[0] == pytest.approx(0, abs=1e-3)
    assert machine_geometry(fit, 0).margin == pytest.approx(2**0.5, abs=1e-3)


def test_xor_is_not_linearly_separable():
    with pytest.raises(NotSeparableError, match="soft margin") as raised:
        train(*XOR, LINEAR, hard_margin=True)
    assert raised.value.code == "not_separable"


def test_without_a_free_vector_the_intercept_is_the_middle_of_its_interval():
    fit = train([[0], [1], [3], [6]], [0, 0, 1, 1], LINEAR, C=0.01)
    assert plane(fit) == pytest.approx([0.08, -0.24], abs=1e-6)
    assert machine_geometry(fit, 0).n_free == 0


def test_squared_hinge_on_two_points():
    fit = train([[-1], [1]], [0, 1], LINEAR, loss="squared_hinge")
    (certificate,) = fit.certificates
    assert plane(fit) == pytest.approx([0.8, 0], abs=1e-6)
    assert row_alphas(fit) == pytest.approx([0.4, 0.4])
    assert (certificate.primal_objective, certificate.dual_objective) == pytest.approx((0.4, 0.4))
    assert certificate.weight_norm == pytest.approx(0.8)


def test_heart_scale_as_libsvm_prints_it(shared_data):
    X, labels = load_svmlight_file(shared_data / "files" / "heart_scale")
    y = (labels > 0).astype(int)
    fit = train(X.toarray(), y, Rbf(gamma=1 / 13))
    geometry = machine_geometry(fit, 0)
    assert fit.certificates[0].dual_objective == pytest.approx(100.8773, abs=1e-3)
    assert fit.model.intercepts[0] == pytest.approx(-0.4245, abs=2e-3)
    assert (geometry.n_support, geometry.n_bounded) == (132, 107)
    assert np.sum(fit.winners == y) == 234


@pytest.mark.parametrize(("C", "primal"), [(1, 48.8757), (100, 2892.09), (1e4, 177682.66)])
def test_unscaled_breast_cancer(C, primal):
    X, y = load_breast_cancer(return_X_y=True)
    fit = train(X, y, LINEAR, C=C)
    assert_proven_optimal(fit, X, y)
    assert audit(fit, X, y).primal == pytest.approx(primal, rel=1e-4)
    assert fit.certificates[0].primal_objective == pytest.approx(primal, rel=1e-4)


def test_a_huge_constant_feature_changes_nothing():
    X, y = CONSTANT_FEATURE
    assert decide(train(X, y, LINEAR), X) == pytest.approx([-0.5, 0.5], abs=1e-6)


def test_a_huge_constant_feature_under_a_polynomial_is_solved_or_stops_on_precision():
    X, y = CONSTANT_FEATURE
    fit = train(X, y, Polynomial(gamma=resolve_gamma("auto", X), degree=2))
    if fit.converged:
        # Kernel values of 10¹⁹ leave the oracle no digits either, but both rows must be on the margin.
        assert decide(fit, X) == pytest.approx([-1, 1], abs=0.01)
    else:
        assert fit.certificates[0].stop_reason == "precision"


@pytest.mark.parametrize(
    ("kernel", "scale"),
    [(Polynomial(degree=50), 1e4), *((kernel, 1e307) for kernel in DEFINITE_KERNELS)],
    ids=["degree 50", *(f"{kernel.name} near 1e308" for kernel in DEFINITE_KERNELS)],
)
def test_overflow_is_refused_with_advice(kernel, scale):
    X, y = clouds(20)
    with pytest.raises(KernelOverflowError, match=r"(?i)scal") as raised:
        train(X * scale, y, kernel)
    assert raised.value.code == "overflow"


def test_noisy_moons_at_large_C():
    X, y = make_moons(1000, noise=0.3, random_state=0)
    assert_proven_optimal(train(X, y, Rbf(gamma=1), C=1e5), X, y)


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
def test_one_point_with_both_labels_has_no_margin(kernel):
    fit = train([[1, 2], [1, 2]], [0, 1], kernel)
    geometry = machine_geometry(fit, 0)
    assert fit.converged
    assert row_alphas(fit) == pytest.approx([1, 1])
    assert fit.model.intercepts[0] == pytest.approx(0, abs=1e-9)
    assert fit.certificates[0].weight_norm == 0
    assert (geometry.margin, geometry.margin_width) == (None, None)


def test_a_row_of_weight_zero_renumbers_nothing():
    fit = train([[0], [1], [4], [5]], [0, 0, 1, 1], LINEAR, weights=[0, 1, 1, 1], C=10)
    assert fit.model.support_rows.tolist() == [1, 2]
    assert plane(fit) == pytest.approx([2 / 3, -5 / 3], abs=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
@pytest.mark.parametrize("weight", [0, 2])
def test_a_whole_weight_is_the_row_given_that_often(kernel, loss, weight):
    X, y = clouds(120)
    counts = np.where(np.arange(120) < 40, weight, 1)
    weighted = train(X, y, kernel, counts, loss=loss, tol=1e-6)
    repeated = train(X.repeat(counts, axis=0), y.repeat(counts), kernel, loss=loss, tol=1e-6)
    assert decide(weighted, X) == pytest.approx(decide(repeated, X), abs=1e-4)
