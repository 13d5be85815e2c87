"""NuSVC, SVR, NuSVR and OneClassSVM, with scikit-learn's as the oracle."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning

import svmd
from tests.library.examples import NAMES, answers, assert_same, problem


@pytest.mark.parametrize("name", NAMES)
def test_the_parameters_are_scikit_learns_in_its_order(name):
    ours, theirs = (
        [(each.name, each.default) for each in inspect.signature(getattr(module, name)).parameters.values()]
        for module in (svmd, svm)
    )
    assert ours[: len(theirs)] == [(key, False if key == "probability" else value) for key, value in theirs]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("name", NAMES[1:])
def test_same_model(name, kernel, container):
    X, y = problem(name)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    nu = {"nu": 0.75} if name == "NuSVC" else {}  # a smaller one leaves a linear machine no margin
    ours, theirs = (
        getattr(module, name)(kernel=kernel, degree=2, tol=1e-7, **nu).fit(container(X), y, weights)
        for module in (svmd, svm)
    )
    for attribute in ("support_", "n_support_", "shape_fit_", "fit_status_"):
        assert_array_equal(getattr(ours, attribute), getattr(theirs, attribute), attribute, strict=True)
    for attribute in ("support_vectors_", "dual_coef_", "intercept_", "coef_", "offset_"):
        assert hasattr(ours, attribute) == hasattr(theirs, attribute)
        if hasattr(theirs, attribute):
            assert_same(getattr(ours, attribute), getattr(theirs, attribute))
    assert type(ours.n_iter_) is type(theirs.n_iter_)
    assert ours._gamma == pytest.approx(1 if kernel == "linear" else 1 / (X.shape[1] * X.var()))
    copy, rows = pickle.loads(pickle.dumps(ours)), container(X + 0.1)
    for method in ("predict", "decision_function", "score_samples"):
        if hasattr(theirs, method):
            assert_same(getattr(copy, method)(rows), getattr(theirs, method)(rows))
    assert copy.converged_
    assert all(proof.duality_gap <= 1e-6 * abs(proof.primal_objective) for proof in copy.certificates_)


@pytest.mark.parametrize("name", NAMES)
def test_a_row_of_negative_weight_is_dropped(name):
    X, y = problem(name)
    weights = np.where(np.arange(len(y)) % 4, 1.0, -2.0)
    ours = getattr(svmd, name)(gamma=0.2, tol=1e-7).fit(X, y, weights)
    theirs = getattr(svm, name)(gamma=0.2, tol=1e-7).fit(X[weights > 0], y[weights > 0])
    assert_allclose(answers(ours, X), answers(theirs, X), atol=1e-4)
    assert_array_equal(ours.support_, np.flatnonzero(weights > 0)[theirs.support_])


@pytest.mark.parametrize("max_iter", [0, 2])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("name", NAMES)
def test_max_iter_stops_the_fit_and_keeps_a_model(name, kernel, max_iter):
    X, y = problem(name)
    with pytest.warns(ConvergenceWarning, match=rf"^Solver terminated early \(max_iter={max_iter}\)"):
        model = getattr(svmd, name)(kernel=kernel, max_iter=max_iter).fit(X, y)
    assert (model.converged_, model.fit_status_) == (False, 1)
    assert np.max(model.n_iter_) == max_iter
    assert np.isfinite(answers(model, X)).all()


def test_nu_svr_finds_the_epsilon_that_gives_its_model():
    X, y = problem("NuSVR")
    model = svmd.NuSVR(nu=0.3, tol=1e-7).fit(X, y)
    assert_allclose(
        model.predict(X), svm.SVR(epsilon=model.epsilon_, tol=1e-7).fit(X, y).predict(X), atol=1e-4
    )


@pytest.mark.parametrize("value", [0, 7, 1e9, 1e-9])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("name", ["SVR", "NuSVR"])
def test_a_constant_target_is_predicted(name, kernel, value):
    X, _ = problem(name)
    model = getattr(svmd, name)(kernel=kernel).fit(X, np.full(len(X), value))
    assert_allclose(model.predict(X + 1), value, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("size", [1e9, 1e-9])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_the_size_of_the_target_only_scales_the_model(kernel, size):
    X, y = problem("SVR")
    for name, scaled in (("SVR", {"epsilon": 0.1 * size}), ("NuSVR", {})):
        ours = getattr(svmd, name)(kernel=kernel, C=size, **scaled).fit(X, y * size)
        theirs = getattr(svm, name)(kernel=kernel, tol=1e-7).fit(X, y)
        assert_allclose(ours.predict(X) / size, theirs.predict(X), atol=0.01)


@pytest.mark.parametrize(
    ("bad", "message"),
    [(np.nan, "y contains NaN"), (None, "NaN"), (np.inf, "infinity"), ("a", "must hold numbers")],
)
def test_a_target_that_is_no_number_is_refused(bad, message):
    with pytest.raises(ValueError, match=message):
        svmd.SVR().fit([[0], [1], [2]], [1.0, bad, 2.0])


def test_an_infeasible_nu_is_refused_with_the_largest_that_is_feasible():
    X, y = problem("NuSVC")[0][:50], np.arange(50) < 5
    with pytest.raises(ValueError, match=r"nu is infeasible.*at most 0\.2\b"):
        svmd.NuSVC(nu=0.3).fit(X, y)
    assert svmd.NuSVC(nu=0.2).fit(X, y).converged_


def test_probabilities_with_a_nu_that_is_infeasible_in_some_folds():
    X, y = problem("NuSVC")[0][:70], np.arange(70) < 7
    model = svmd.NuSVC(nu=0.2, probability=True, random_state=0).fit(X + 4 * y[:, None], y)
    assert_array_equal(model.predict_proba(X + 4 * y[:, None])[:, 1] > 0.5, y)


def test_the_sigmoid_has_libsvms_signs():
    X, y = problem("SVC")
    model = svmd.SVC(probability=True).fit(X, y == 0)
    first = 1 / (1 + np.exp(-model.decision_function(X) * model.probA_ + model.probB_))
    assert_allclose(model.predict_proba(X)[:, 0], first, atol=1e-6)


def test_nu_svc_ignores_class_weight_as_scikit_learn_does_but_says_so():
    X, y = problem("NuSVC")
    with pytest.warns(UserWarning, match="class_weight has no effect"):
        ours = svmd.NuSVC(class_weight={0: 9}, tol=1e-7).fit(X, y)
    assert_same(answers(ours, X), answers(svm.NuSVC(class_weight={0: 9}, tol=1e-7).fit(X, y), X))


def test_a_nu_that_leaves_no_margin_is_refused():
    with pytest.raises(ValueError, match=r"no margin is left\. Raise nu"):
        svmd.NuSVC(kernel="linear", nu=0.1).fit(*problem("NuSVC"))
