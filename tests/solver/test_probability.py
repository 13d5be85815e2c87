import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import expit, softmax

from svmd.solver.one_vs_one import Votes, class_pairs, rival_column
from svmd.solver.probability import coupling
from svmd.solver.probability.calibration import calibrate, count_folds, predict_held_out
from svmd.solver.probability.coupling import couple
from svmd.solver.probability.platt import fit_sigmoids


def fit_two(f, y, weights=None):
    return fit_sigmoids(y, (f * (2 * y - 1))[:, None], weights)


def logistic_rows(slope, offset, n=400, seed=0):
    random = np.random.default_rng(seed)
    f = random.normal(size=n)
    return f, (random.random(n) < expit(slope * f + offset)).astype(int)


def test_each_machine_reaches_the_optimum_of_platts_loss():
    random = np.random.default_rng(0)
    y, margins = random.choice(3, 200, p=[0.6, 0.3, 0.1]), random.normal([1, 3], [1, 2], (200, 2))
    sigmoids = fit_sigmoids(y, margins)
    for machine, (low, high) in enumerate(class_pairs(3)):
        lows, highs = -margins[y == low, rival_column(low, high)], margins[y == high, rival_column(high, low)]
        targets = np.repeat([1 / (len(lows) + 2), 1 - 1 / (len(highs) + 2)], [len(lows), len(highs)])

        def loss(line, f=np.r_[lows, highs], targets=targets):
            return np.sum(np.logaddexp(0, np.polyval(line, f)) - targets * np.polyval(line, f))

        expected = minimize(loss, [0, 0]).x
        assert_allclose([sigmoids.slopes[machine], sigmoids.offsets[machine]], expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_the_probability_rises_with_f_whatever_the_rows(seed):
    random = np.random.default_rng(seed)
    f, y = logistic_rows(random.choice([-5, 0, 5]), 0, random.integers(2, 40), seed)
    y[:2] = 0, 1
    f = f * 10.0 ** random.integers(-6, 7)
    weights = 10.0 ** random.uniform(-200, 200, len(y)) if seed % 2 else None
    sigmoids = fit_two(f, y, weights)
    p = sigmoids.probabilities(np.r_[-1e308, np.sort(f), 1e308][:, None])
    assert sigmoids.slopes[0] > 0
    assert (np.diff(p[:, 1]) >= 0).all()
    assert (p > 0).all()
    assert_allclose(p.sum(axis=1), 1)


@pytest.mark.parametrize("scale", [1, 0], ids=["falling", "constant"])
def test_values_that_do_not_rise_with_the_class_give_its_share(scale):
    f, y = logistic_rows(-3, 1)
    sigmoids = fit_two(scale * f - 0.3, y)
    assert sigmoids.flat[0]
    p = sigmoids.probabilities(np.array([[-1.0], [1.0]]))[:, 1]
    assert p[0] < p[1]
    assert_allclose(p, y.mean(), atol=0.002)


def test_the_units_of_f_and_of_the_weights_do_not_matter():
    f, y = logistic_rows(2, 1)
    moved = f * 1e-5 - 1
    expected = fit_two(f, y).probabilities(f[:, None])
    assert_allclose(
        fit_two(moved, y, np.full(len(y), 1e-9)).probabilities(moved[:, None]), expected, atol=1e-8
    )


def test_sample_weights_shift_the_odds():
    f, y = logistic_rows(2, 0, 20_000)
    sigmoids = fit_two(f, y, np.where(y, 5.0, 1.0))
    assert_allclose([sigmoids.slopes[0], sigmoids.offsets[0]], [2, np.log(5)], atol=0.1)


def test_a_class_keeps_its_share_when_few_of_its_margins_are_known():
    f, y = logistic_rows(2, 0, 20_000)
    f[np.flatnonzero(y)[2000:]] = np.nan
    assert fit_two(f, y).offsets[0] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("n_classes", [2, 3, 30])
def test_coupling_recovers_probabilities_from_their_pairs(n_classes, monkeypatch):
    monkeypatch.setattr(coupling, "BATCH_ENTRIES", 100)
    scores = np.random.default_rng(0).normal(0, 2, (25, n_classes))
    low, high = np.transpose(class_pairs(n_classes))
    assert_allclose(couple(scores[:, high] - scores[:, low], n_classes), softmax(scores, axis=1), atol=1e-12)


def test_coupling_certain_and_contradictory_machines_gives_a_distribution():
    p = couple(np.random.default_rng(0).choice([-np.inf, 0, np.inf], (500, 15)), 6)
    assert (p > 0).all()
    assert_allclose(p.sum(axis=1), 1)
    assert_allclose(couple(np.array([[np.inf, -np.inf, np.inf]]), 3), 1 / 3)  # each beats the next


def test_a_fold_that_lacks_a_class_leaves_its_class_pairs_unknown():
    def predict(X, keep_pairs):
        return Votes((X[:, 0] > 0).astype(int), X[:, 0], X[:, 0] > 0, X)

    y = np.array([0, 1, 2])
    winners, held_out = predict_held_out(predict, np.array([[-2.0], [1], [3]]), y, np.array([0, 2]), 3)
    assert_array_equal(winners, [0, 2, 2])
    assert_array_equal(held_out, [[np.nan, 2], [np.nan, np.nan], [3, np.nan]])
    sigmoids, unseen = calibrate(y, held_out, np.ones((3, 2)), np.ones(3))
    assert_array_equal(unseen, [False, True, False])
    assert_allclose(sigmoids.slopes, np.log(2) / np.array([1, 2.5, 1]), rtol=1e-5)


@pytest.mark.parametrize(("sizes", "folds"), [([9, 1], 0), ([2, 2], 2), ([3, 2, 1], 3), ([50, 2], 5)])
def test_there_are_as_many_folds_as_the_rows_allow(sizes, folds):
    assert count_folds(np.repeat(range(len(sizes)), sizes)) == folds
