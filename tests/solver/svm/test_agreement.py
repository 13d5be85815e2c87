"""On well-scaled data, scikit-learn's SVC is a good oracle."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.svm import SVC, LinearSVC

from svmd.solver.kernels.functions import Rbf, resolve_gamma
from svmd.solver.svm.classification import balanced_weights
from tests.solver.examples import DEFINITE_KERNELS, LINEAR, RBF, clouds, decide, kernel_name, predict, train

every_kernel = pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
TEST_ROWS = 1000


def svc(kernel, **parameters):
    """At a tight tolerance, so that the whole difference is ours."""
    return SVC(
        kernel=kernel.name,
        gamma=kernel.gamma,
        degree=kernel.degree,
        coef0=kernel.coef0,
        tol=1e-6,
        decision_function_shape="ovo",
        **parameters,
    )


def split_clouds(n_rows, n_classes=2):
    X, y = clouds(n_rows + TEST_ROWS, n_classes)
    return X[:n_rows], y[:n_rows], X[n_rows:]


def assert_agrees(fit, reference, X):
    votes, expected = predict(fit, X), reference.decision_function(X)
    # With more than two classes, scikit-learn's positive side is the earlier class.
    expected = expected[:, None] if expected.ndim == 1 else -expected
    assert fit.converged
    np.testing.assert_allclose(votes.pair_values, expected, rtol=0, atol=0.01)
    assert np.mean(votes.winners == reference.predict(X)) >= 0.997


@every_kernel
@pytest.mark.parametrize(("n_rows", "n_classes"), [(150, 2), (513, 2), (3000, 2), (300, 5), (2400, 3)])
def test_decision_values_and_labels(kernel, n_rows, n_classes):
    X, y, X_test = split_clouds(n_rows, n_classes)
    assert_agrees(train(X, y, kernel), svc(kernel).fit(X, y), X_test)


@pytest.mark.parametrize("C", [0.01, 30])
def test_weak_and_strong_penalties(C):
    X, y, X_test = split_clouds(2000)
    assert_agrees(train(X, y, RBF, C=C), svc(RBF, C=C).fit(X, y), X_test)


@every_kernel
@pytest.mark.parametrize(("n_rows", "n_classes"), [(200, 2), (1500, 2), (600, 4)])
def test_sample_weights(kernel, n_rows, n_classes):
    X, y, X_test = split_clouds(n_rows, n_classes)
    weights = np.random.default_rng(1).uniform(0.1, 3, n_rows)
    assert_agrees(train(X, y, kernel, weights), svc(kernel).fit(X, y, sample_weight=weights), X_test)


@every_kernel
@pytest.mark.parametrize("n_classes", [2, 3])
def test_balanced_class_weights(kernel, n_classes):
    X, y, X_test = split_clouds(1500, n_classes)
    kept = (y > 0) | (np.arange(len(y)) % 8 == 0)
    X, y = X[kept], y[kept]
    fit = train(X, y, kernel, balanced_weights(y)[y])
    assert_agrees(fit, svc(kernel, class_weight="balanced").fit(X, y), X_test)


@pytest.mark.parametrize("gamma", ["scale", "auto"])
def test_digits_with_a_named_gamma(gamma):
    X, y = load_digits(return_X_y=True)
    X, y, X_test = X[:1200] / 16, y[:1200], X[1200:] / 16
    fit = train(X, y, Rbf(gamma=resolve_gamma(gamma, X)))
    assert_agrees(fit, svc(RBF).set_params(gamma=gamma).fit(X, y), X_test)


def test_linear_squared_hinge():
    X, y, X_test = split_clouds(1500)
    # LIBLINEAR penalises the intercept; a large constant feature makes that penalty negligible.
    reference = LinearSVC(dual=False, tol=1e-10, intercept_scaling=100).fit(X, y)
    fit = train(X, y, LINEAR, loss="squared_hinge")
    np.testing.assert_allclose(decide(fit, X_test), reference.decision_function(X_test), rtol=0, atol=0.01)
