"""LinearSVC and LinearSVR beside scikit-learn's."""

import numpy as np
import pytest
from scipy.sparse import csr_matrix, issparse
from sklearn import datasets, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from svmd.linear import LinearSVC, LinearSVR, l1_min_c

X, Y = datasets.load_wine(return_X_y=True)
SCALED, WEIGHTS = scale(X), np.random.default_rng(0).integers(0, 4, len(Y))
EXACT = {"tol": 1e-9, "max_iter": 1_000_000, "random_state": 0}


def assert_same_model(ours, theirs):
    assert ours.converged_
    assert type(ours.n_iter_) is int
    for name in ("coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=2e-3, strict=True)


@pytest.mark.parametrize("y", [Y, Y == 1], ids=["three", "two"])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"loss": "hinge", "intercept_scaling": 0.3},
        {"penalty": "l1", "C": 0.1},
        {"fit_intercept": False, "loss": "hinge", "C": 0.1},
        {"class_weight": {0: 5, 1: 0.2}, "C": 0.05},
        {"class_weight": "balanced", "C": 0.05, "dual": True},
    ],
    ids=str,
)
def test_the_classifier_agrees_with_liblinear(parameters, y):
    theirs = svm.LinearSVC(**parameters, **EXACT).fit(SCALED, y, WEIGHTS)
    for rows in (SCALED, csr_matrix(SCALED)):
        ours = LinearSVC(**parameters).fit(rows, y, WEIGHTS)
        assert_same_model(ours, theirs)
        np.testing.assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)
        np.testing.assert_array_equal(ours.predict(rows), theirs.predict(rows))


@pytest.mark.parametrize(
    "parameters",
    [{}, {"epsilon": 0.3, "fit_intercept": False}, {"loss": "squared_epsilon_insensitive", "epsilon": 0.2}],
    ids=str,
)
def test_the_regressor_agrees_with_liblinear(parameters):
    data = SCALED[:, 1:], SCALED[:, 0] + 2, WEIGHTS
    assert_same_model(LinearSVR(**parameters).fit(*data), svm.LinearSVR(**parameters, **EXACT).fit(*data))


@pytest.mark.parametrize("model", [LinearSVC(), LinearSVR()], ids=repr)
def test_scikit_learns_checks_pass(model):
    results = check_estimator(model, on_fail=None, on_skip=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("C", [1, 1e4])
def test_unscaled_data_converges_with_the_defaults(C):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    for model in (LinearSVC(C=C), LinearSVC(loss="hinge", C=C), LinearSVC("l1", C=C), LinearSVR(C=C)):
        assert model.fit(X, y).converged_


@pytest.mark.parametrize("parameters", [{}, {"intercept_scaling": 50}, {"fit_intercept": False}], ids=str)
def test_l1_min_c_is_where_the_first_weight_appears(parameters):
    C = l1_min_c(csr_matrix(SCALED), Y, **parameters)
    assert pytest.approx(svm.l1_min_c(SCALED, Y, **parameters)) == C
    assert l1_min_c(X, Y > 0, loss="log") == pytest.approx(svm.l1_min_c(X, Y > 0, loss="log"))
    for factor, expected in ((1, 0), (1.01, 1)):
        model = LinearSVC("l1", C=factor * C, **parameters).fit(SCALED, Y)
        assert np.count_nonzero(model.coef_) + np.count_nonzero(model.intercept_) == expected


def test_sparse_coefficients_predict_the_same():
    model = LinearSVC("l1", C=0.1).fit(SCALED, Y)
    expected = model.decision_function(SCALED)
    assert issparse(model.sparsify().coef_)
    for rows in (SCALED, csr_matrix(SCALED)):
        np.testing.assert_allclose(model.decision_function(rows), expected, strict=True)
    assert not issparse(model.densify().coef_)


def test_max_iter_stops_the_fit_with_a_warning():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = LinearSVC(max_iter=2).fit(X, Y)
    assert (model.n_iter_, model.converged_) == (2, False)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearSVC(multi_class="crammer_singer"), "Crammer and Singer is not supported"),
        (LinearSVC("l1", "hinge"), "Use loss='squared_hinge'"),
        (LinearSVR(dual=False), "Use dual='auto'"),
        (LinearSVR(intercept_scaling=0), "'intercept_scaling' parameter of LinearSVR"),
    ],
)
def test_what_is_not_supported_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
