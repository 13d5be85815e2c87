from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import LogisticRegression

from svmd.solver.control import Control
from svmd.solver.errors import KernelOverflowError
from svmd.solver.logistic.design import Design
from svmd.solver.logistic.fit import fit_logistic
from svmd.solver.logistic.newton import LogisticNewton
from svmd.solver.one_vs_one import class_pairs, machines_by_class
from svmd.solver.svm import methods
from svmd.solver.svm.predict import Predictor


def noisy(rows=300, features=6, classes=2, density=None):
    random = np.random.default_rng(0)
    shape = (rows, features)
    X = csr_array(random_array(shape, density=density, rng=0)) if density else random.normal(size=shape)
    scores = X @ random.normal(size=(features, classes))
    return X, (scores - scores.mean(axis=0) + random.gumbel(size=scores.shape)).argmax(axis=1)


def reference(X, y, C=1.0, weights=None):
    solver = "newton-cholesky" if X.shape[1] < 500 else "newton-cg"
    return LogisticRegression(C=C, solver=solver, tol=1e-10, max_iter=1000).fit(X, y, weights)


def objective(X, y, w, b, C=1.0):
    return w @ w / 2 + C * np.logaddexp(0, -(2 * y - 1) * (X @ w + b)).sum()


def assert_matches(fit, oracle):
    assert fit.certificates[0].converged
    np.testing.assert_allclose(fit.model.linear_weights, oracle.coef_, rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(fit.model.intercepts, oracle.intercept_, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("C", [1e-3, 1, 100])
@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"rows": 40, "features": 200},
        {"features": 40, "density": 0.2},
        {"features": 5000, "density": 0.01},
    ],
    ids=["dense", "wide", "sparse", "wide sparse"],
)
def test_two_classes_give_scikit_learns_coefficients(shape, C):
    X, y = noisy(**shape)
    fit, oracle = fit_logistic(X, y, C), reference(X, y, C)
    assert_matches(fit, oracle)
    least, certificate = objective(X, y, oracle.coef_[0], oracle.intercept_[0], C), fit.certificates[0]
    assert (certificate.dual_objective, certificate.primal_objective) == pytest.approx(
        (least, least), rel=1e-7
    )


def test_weights_multiply_C_and_a_row_of_weight_zero_still_has_a_margin():
    X, y = noisy()
    weights = np.random.default_rng(1).integers(4, size=len(y)).astype(float)
    fit, oracle = fit_logistic(X, y, weights=weights), reference(X, y, weights=weights)
    assert_matches(fit, oracle)
    np.testing.assert_allclose(fit.margins[:, 0], (2 * y - 1) * oracle.decision_function(X), atol=1e-5)


def test_ill_scaled_features_give_scikit_learns_coefficients():
    X, y = noisy()
    X = X * np.logspace(-3, 4, 6)
    assert_matches(fit_logistic(X, y), reference(X, y))


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_a_far_offset_and_a_repeated_huge_feature_are_proved_optimal(container):
    X, y = noisy()
    X = np.column_stack([X, X[:, 0]]) * [1e9, 1, 1, 1, 1, 1e-9, 1e9]
    plain, shifted = fit_logistic(X, y), fit_logistic(container(X + 1e9 * np.eye(7)[1]), y)
    assert plain.certificates[0].converged
    assert shifted.certificates[0].converged
    np.testing.assert_allclose(shifted.margins, plain.margins, atol=1e-4)


@pytest.mark.parametrize("C", [1, 1e4, 1e12, 1e40])
def test_separable_classes_have_a_finite_optimum(C):
    X = noisy()[0]
    y = (X[:, 0] > 0).astype(int)
    X[:, 0] += 2 * y - 1
    fit = fit_logistic(X, y, C)
    assert fit.certificates[0].converged
    assert fit.margins.min() > 0
    if C <= 1e4:
        assert_matches(fit, reference(X, y, C))


@pytest.mark.parametrize("as_rows", [False, True])
@pytest.mark.parametrize("shape", [{}, {"features": 3000, "density": 0.01}], ids=["dense", "wide sparse"])
def test_each_machine_is_the_fit_to_its_two_classes(shape, as_rows, monkeypatch):
    X, y = noisy(classes=5, **shape)
    monkeypatch.setattr("svmd.solver.logistic.fit.weights_are_explicit", lambda *_: not as_rows)
    fit = fit_logistic(X, y)
    assert [certificate.converged for certificate in fit.certificates] == [True] * 10
    votes = Predictor(fit.model).predict(X, keep_pairs=True)
    for machine, pair in enumerate(class_pairs(5)):
        own = np.flatnonzero(np.isin(y, pair))
        expected = reference(X[own], y[own]).decision_function(X)
        np.testing.assert_allclose(votes.pair_values[:, machine], expected, atol=1e-4)
    machines, signs = machines_by_class(5)
    margins = np.take_along_axis(votes.pair_values, machines[y], axis=1) * signs[y]
    np.testing.assert_allclose(fit.margins, margins, atol=1e-9)
    np.testing.assert_array_equal(fit.winners, votes.winners)


def test_many_wide_machines_hold_no_dense_weights():
    X = csr_array(random_array((80, methods.EXPLICIT_WEIGHT_ENTRIES // 100), density=5e-4, rng=0))
    model = fit_logistic(X, np.arange(80) % 20).model
    assert model.linear_weights is None
    assert len(model.weights(0)[0]) <= X[np.arange(80) % 20 < 2].nnz


def test_thousands_of_tiny_unscaled_machines_are_all_proved_optimal():
    y = np.arange(256) % 128
    fit = fit_logistic(np.random.default_rng(0).normal(size=(256, 2)) + 4 * y[:, None], y)
    assert [certificate.converged for certificate in fit.certificates] == [True] * 8128


def test_rows_without_any_value_give_the_log_odds():
    fit = fit_logistic(csr_array((4, 3)), np.array([0, 1, 1, 1]))
    assert fit.certificates[0].converged
    assert fit.model.intercepts == pytest.approx([np.log(3)])


def test_a_time_limit_keeps_the_model_so_far_with_a_true_gap():
    X, y = noisy()
    (certificate,) = fit_logistic(X, y, control=Control(time_limit=0)).certificates
    assert (certificate.converged, certificate.stop_reason) == (False, "time_limit")
    assert (
        certificate.dual_objective
        < fit_logistic(X, y).certificates[0].primal_objective
        < certificate.primal_objective
    )


def test_machines_that_get_no_time_give_the_log_odds(monkeypatch):
    monkeypatch.setattr("svmd.solver.logistic.fit.STACK_ENTRIES", 1)
    X, y = noisy(classes=7)
    fit, sizes = fit_logistic(X, y, control=Control(time_limit=0)), np.bincount(y)
    idle = [machine for machine, certificate in enumerate(fit.certificates) if not certificate.iterations]
    assert len(idle) == 21 - 1
    for machine in idle:
        negative, positive = class_pairs(7)[machine]
        assert fit.certificates[machine].stop_reason == "time_limit"
        assert not fit.model.linear_weights[machine].any()
        assert fit.model.intercepts[machine] == pytest.approx(np.log(sizes[positive] / sizes[negative]))


@pytest.mark.parametrize("seconds", [0, 3, 11, 50])
def test_no_newton_step_starts_after_the_deadline_but_the_first(seconds, monkeypatch):
    steps, solve = [], Design.solve  # each takes a second
    monkeypatch.setattr("svmd.solver.control.time", SimpleNamespace(monotonic=lambda: len(steps)))
    monkeypatch.setattr(Design, "solve", lambda *given: steps.append(1) or solve(*given))
    monkeypatch.setattr("svmd.solver.logistic.fit.STACK_ENTRIES", 1)
    fit_logistic(*noisy(classes=7), control=Control(seconds, threads=lambda: 1))
    assert len(steps) == max(seconds, 1)


def test_machines_that_get_no_time_share_one_stack_however_wide_the_rows(monkeypatch):
    stacks, solve = [], LogisticNewton.solve
    monkeypatch.setattr(LogisticNewton, "solve", lambda method: stacks.append(1) or solve(method))
    X, y = np.random.default_rng(0).normal(size=(60, 5000)), np.arange(60) % 30
    assert len(fit_logistic(X, y, control=Control(0)).certificates) == 435
    assert len(stacks) == 2


def test_a_long_sum_of_the_hessian_is_given_up_at_the_deadline(monkeypatch):
    X, y = noisy(rows=3000, features=200)
    monkeypatch.delattr(np.linalg, "solve")
    fit = fit_logistic(X, y, control=Control(0))
    assert fit.certificates[0].iterations == 1
    assert np.mean(fit.winners == y) > 0.8


def test_a_tol_beyond_float64_is_not_claimed():
    assert fit_logistic(*noisy(), tol=1e-30).certificates[0].stop_reason == "precision"


def test_progress_rises_to_one():
    seen = []
    fit_logistic(*noisy(classes=3), control=Control(on_progress=seen.append))
    assert seen == sorted(seen)
    assert 0 < seen[1] < seen[-1] == 1


def test_features_that_overflow_are_refused():
    X, y = noisy()
    with pytest.raises(KernelOverflowError, match="Scale them"):
        fit_logistic(X * 1e200, y)
