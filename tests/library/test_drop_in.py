"""scikit-learn's own SVC is the oracle."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import make_blobs

from svmd import SVC
from tests.library.examples import assert_same

LABELS = np.array(["pear", "apple", "quince", "fig"])


def blobs(n_classes):
    X, y = make_blobs(120, 5, centers=n_classes, cluster_std=1.0, center_box=(-1.5, 1.5), random_state=0)
    return X, LABELS[y]


def fit_both(X, y, sample_weight=None, **parameters):
    return [kind(tol=1e-7, **parameters).fit(X, y, sample_weight) for kind in (SVC, svm.SVC)]


def assert_same_model(ours, theirs, X):
    for name in ("classes_", "support_", "n_support_", "shape_fit_", "fit_status_", "n_features_in_"):
        assert_array_equal(getattr(ours, name), getattr(theirs, name), err_msg=name, strict=True)
    for name in ("support_vectors_", "dual_coef_", "intercept_", "class_weight_"):
        assert_same(getattr(ours, name), getattr(theirs, name))
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    if ours.kernel == "linear":
        assert_same(ours.coef_, theirs.coef_)
    assert_array_equal(ours.predict(X), theirs.predict(X), strict=True)
    for shape in ("ovr", "ovo"):
        assert_same(
            *(m.set_params(decision_function_shape=shape).decision_function(X) for m in (ours, theirs))
        )


def test_it_has_every_parameter_with_the_same_default():
    expected = svm.SVC().get_params() | {"probability": False}
    extra = {"loss": "hinge", "hard_margin": False, "time_limit": None, "n_jobs": None, "warm_start": False}
    large = {"landmarks": None, "device": "cpu", "scheduler": None}
    assert SVC().get_params() == expected | extra | large


def test_it_takes_parameters_copied_from_scikit_learn():
    X, y = blobs(3)
    theirs = svm.SVC(tol=1e-7, shrinking=False, cache_size=10, random_state=3).fit(X, y)
    assert_same_model(SVC(**theirs.get_params()).fit(X, y), theirs, X)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.coo_array])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"},
        {"kernel": "sigmoid", "gamma": 0.02},
    ],
    ids=lambda parameters: parameters.get("kernel", "rbf"),
)
def test_same_model(parameters, n_classes, container):
    X, y = blobs(n_classes)
    assert_same_model(*fit_both(container(X), y, **parameters), container(X + 0.1))


@pytest.mark.parametrize("class_weight", [None, "balanced", {"pear": 3.0}])
def test_weights(class_weight):
    X, y = (part[:100] for part in blobs(3))
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    assert_same_model(*fit_both(X, y, weights, class_weight=class_weight), X)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_dense_rows_of_mostly_zeros_give_dense_attributes(kernel):
    X = sparse.random_array((90, 3000), density=0.005, rng=0).toarray()
    assert_same_model(*fit_both(X, np.arange(90) % 3, kernel=kernel), X)


@pytest.mark.parametrize("container", [sparse.csr_array, lambda X: X.toarray()])
def test_coef_when_the_solver_keeps_w_as_a_sum_of_rows(container, monkeypatch):
    monkeypatch.setattr("svmd.solver.svm.methods.EXPLICIT_WEIGHT_ENTRIES", 0)
    X = container(sparse.random_array((24, 300), density=0.1, rng=0))
    ours, theirs = fit_both(X, np.arange(24) % 8, kernel="linear")
    assert_same(ours.coef_, theirs.coef_)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="needs scikit-learn 1.9")
def test_sparse_attributes_follow_the_configured_interface():
    X, y = blobs(2)
    with sklearn.config_context(sparse_interface="sparray"):
        assert_same_model(*fit_both(sparse.csr_matrix(X), y, kernel="linear"), X)


def test_at_exactly_zero_the_earlier_class_wins_where_libsvm_takes_the_later():
    ours, theirs = fit_both([[-1], [1], [3]], [0, 1, 2], kernel="linear", decision_function_shape="ovo")
    assert ours.decision_function([[0]])[0, 0] == theirs.decision_function([[0]])[0, 0] == 0
    assert (ours.predict([[0]]), theirs.predict([[0]])) == (0, 1)


def test_break_ties():
    X, y = blobs(4)
    rows = np.random.default_rng(0).normal(size=(1000, 5))
    plain, broken = (
        [m.predict(rows) for m in fit_both(X, y, kernel="linear", break_ties=flag)] for flag in (False, True)
    )
    assert_array_equal(*plain)
    assert_array_equal(*broken)
    assert (plain[0] != broken[0]).any()


def test_an_infinite_c_is_a_hard_margin():
    X, y = make_blobs(40, centers=[(-3, 0), (3, 1)], random_state=0)
    ours, theirs = fit_both(X, y, kernel="linear", C=np.inf)
    assert_same_model(ours, theirs, X)
    assert_same(SVC(kernel="linear", hard_margin=True, C=1e-3, tol=1e-7).fit(X, y).coef_, theirs.coef_)


def test_the_squared_hinge_is_a_hard_margin_with_a_ridge_on_the_kernel():
    X, y = blobs(2)
    ours = SVC(kernel="linear", loss="squared_hinge", C=2, tol=1e-7).fit(X, y)
    theirs = svm.SVC(kernel="precomputed", C=1e6, tol=1e-7).fit(X @ X.T + np.eye(len(y)) / 4, y)
    assert_same(ours.decision_function(X), theirs.decision_function(X @ X.T))
