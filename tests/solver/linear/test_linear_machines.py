"""Linear machines with a penalised intercept, checked by a duality gap from independent code."""

import numpy as np
import pytest
from scipy.sparse import csr_array, issparse

from svmd.solver.control import Control
from svmd.solver.linear.fit import Penalty, fit_linear_svc, fit_linear_svr
from svmd.solver.options import SvmOptions
from svmd.solver.svm.one_vs_rest import as_two_classes, fit_one_vs_rest
from tests.solver import oracle
from tests.solver.examples import LINEAR

TOL = 1e-4
FORMS = [("hinge", False), ("squared_hinge", False), ("squared_hinge", True)]


def objectives(fit, X, goals, signs, costs, options, penalty):
    """The primal and the dual in extended precision. Row i has no loss once signs[i]·f reaches goals[i]."""
    X = X.toarray() if issparse(X) else X
    A = np.column_stack([X, np.full(len(X), penalty.constant)]).astype(np.longdouble)
    v = np.append(fit.weights[0], fit.intercepts[0] / (penalty.constant or 1))
    assert penalty.constant or not fit.intercepts[0]
    slack, alpha = np.maximum(goals - signs * (A @ v), 0), (signs * fit.beta).astype(np.longdouble)
    assert alpha.min() >= 0
    assert options.squared or (alpha <= costs * (1 + 1e-12)).all()
    pull = (alpha * signs) @ A
    if penalty.l1:
        alpha /= max(np.abs(pull).max(), 1)
    primal = (np.abs(v).sum() if penalty.l1 else v @ v / 2) + costs @ slack ** (1 + options.squared)
    dual = alpha @ goals - options.squared * alpha**2 @ (0.25 / costs) - (not penalty.l1) * pull @ pull / 2
    return float(primal), float(dual)


def assert_proven(fit, *problem):
    (primal, dual), (proof,) = objectives(fit, *problem), fit.certificates
    assert proof.converged
    assert -1e-9 * primal <= primal - dual <= TOL * primal
    assert proof.primal_objective == pytest.approx(primal, rel=1e-6, abs=0)
    assert proof.dual_objective == pytest.approx(dual, rel=TOL, abs=0)


def random_problem(seed):
    """Rows, a noisy linear f, weights, C and the constant feature. Every third problem is ill-scaled."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(random.choice([12, 80, 400]), random.choice([1, 5, 30])))
    f = X @ random.normal(size=X.shape[1])
    f = f / f.std() + 0.4 * random.normal(size=len(X))
    if seed % 3 == 0:
        X = (X + 10 * random.normal(size=X.shape[1])) * 10 ** random.uniform(-4, 4, X.shape[1])
    if seed % 4 == 1:
        X = csr_array(X * (np.abs(X) > 0.5))
    return X, f, random.uniform(0.1, 3, len(f)), 10.0 ** random.integers(-3, 4), random.choice([0, 1, 50.0])


def text(n_rows=900, n_words=3000, n_classes=8):
    """Rows of unit length, in which each class favours some words."""
    random = np.random.default_rng(0)
    y = np.arange(n_rows) % n_classes
    words = (n_words * random.random((n_rows, 20)) ** 3).astype(int)
    words[:, :2] = 100 + 10 * y[:, None] + random.integers(0, 14, (n_rows, 2))
    values = np.full(words.size, 20**-0.5)
    return csr_array((values, words.ravel(), 20 * np.arange(n_rows + 1)), (n_rows, n_words)), y


@pytest.mark.parametrize(("loss", "l1"), FORMS)
def test_a_classifier_is_optimal(loss, l1):
    for seed in range(24):
        X, f, weights, C, constant = random_problem(seed)
        y, options, penalty = f > np.median(f), SvmOptions(LINEAR, C, TOL, loss), Penalty(constant, l1)
        fit = fit_linear_svc(X, y.astype(int), options, penalty, weights)
        assert_proven(fit, X, np.ones(len(y)), 2.0 * y - 1, C * weights, options, penalty)


def assert_regressor_proven(X, targets, options, constant, weights):
    fit, signs = fit_linear_svr(X, targets, options, constant, weights), np.repeat([-1, 1], len(targets))
    goals, costs = signs * np.tile(targets, 2) - options.epsilon, np.tile(options.C * weights, 2)
    assert_proven(
        fit, X[np.tile(np.arange(len(targets)), 2)], goals, signs, costs, options, Penalty(constant)
    )
    return fit


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_a_regressor_is_optimal(loss):
    for seed in range(24):
        X, f, weights, C, constant = random_problem(seed)
        options = SvmOptions(LINEAR, min(C, 10), TOL, loss, epsilon=0.2 * (seed % 2))
        assert_regressor_proven(X, f + seed % 5, options, constant, weights)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(("size", "level"), [(1e9, 0), (1e-9, 0), (0, 7), (0, 0), (1, 1e9)])
def test_a_target_may_have_any_size_or_be_constant(loss, size, level):
    X = np.random.default_rng(0).normal(size=(200, 4))
    targets = level + size * (X[:, :3] @ [1, 2, 3] + np.sin(9 * X[:, 3]))
    fit = assert_regressor_proven(X, targets, SvmOptions(LINEAR, 1, TOL, loss, epsilon=0), 1, np.ones(200))
    if loss == "hinge" and size + level > 1e8:  # every row pulls with all of C
        np.testing.assert_allclose(fit.weights[0], np.sign(targets) @ X, rtol=1e-3)


@pytest.mark.parametrize("constant", [0, 1])
@pytest.mark.parametrize("scaled", [True, False])
def test_wide_sparse_rows_are_solved(constant, scaled):
    X, y = text(300, 3000)
    X = X if scaled else csr_array(X * 10 ** np.random.default_rng(0).uniform(-1, 2, X.shape[1]))
    signs, ones = np.where(y == 0, 1.0, -1.0), np.ones(len(y))
    for loss, l1 in FORMS:
        options, penalty = SvmOptions(LINEAR, 1, TOL, loss, max_iter=1000), Penalty(constant, l1)
        fit = fit_linear_svc(X, (y == 0).astype(int), options, penalty)
        assert_proven(fit, X, ones, signs, ones, options, penalty)
        if not l1:
            assert_regressor_proven(X, y / 4.0, options, constant, ones)


@pytest.mark.parametrize(("loss", "l1"), FORMS[::2])
def test_each_class_gets_its_own_machine_whatever_the_threads(loss, l1):
    (X, y), options, penalty = text(3600, n_classes=6), SvmOptions(LINEAR, 0.1, TOL, loss), Penalty(1, l1)
    one, three = (
        fit_linear_svc(X, y, options, penalty, control=Control(threads=lambda n=n: n)) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.weights, three.weights)
    alone = fit_linear_svc(X, (y == 4).astype(int), options, penalty)
    np.testing.assert_array_equal(one.weights[4], alone.weights[0])


@pytest.mark.parametrize(("loss", "l1"), FORMS)
@pytest.mark.parametrize("n_words", [150, 3000])
def test_a_fit_that_is_cut_short_says_so(loss, l1, n_words):
    X, y = text(300, n_words, n_classes=3)
    for reason, max_iter, seconds in [("max_iter", 1, None), ("time_limit", np.inf, 0)]:
        options = SvmOptions(LINEAR, 10, TOL, loss, max_iter=max_iter)
        fit = fit_linear_svc(X, y, options, Penalty(1, l1), control=Control(seconds))
        assert {proof.stop_reason for proof in fit.certificates} == {reason}
        assert all(proof.iterations <= 1 and proof.duality_gap > 0 for proof in fit.certificates)
        assert np.isfinite(fit.weights).all()
    assert (fit.intercepts < 0).all()  # with no time, each class still loses to the rest


def test_progress_rises_and_its_callback_can_cancel():
    (X, y), seen = text(), []
    fit_linear_svc(X, y, SvmOptions(LINEAR), Penalty(), control=Control(on_progress=seen.append))
    assert seen == sorted(seen)
    assert seen[0] < seen[-1] == 1
    with pytest.raises(ZeroDivisionError):
        fit_linear_svc(X, y, SvmOptions(LINEAR), Penalty(), control=Control(on_progress=lambda _: 1 / 0))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_text_against_the_rest_with_a_free_intercept_is_optimal(loss):
    X, y = text(900, 300)
    fit = fit_one_vs_rest(X, y, SvmOptions(LINEAR, loss=loss), weights=np.arange(len(y)) % 3)
    assert fit.converged
    oracle.assert_proven_optimal(as_two_classes(fit, y, 5), X.toarray(), (y == 5).astype(int), fit.weights)
