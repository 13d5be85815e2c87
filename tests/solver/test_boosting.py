import math
from dataclasses import replace
from itertools import count, product

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from svmd.solver.boosting import binning
from svmd.solver.boosting.booster import Booster
from svmd.solver.boosting.fit import fit_boosting
from svmd.solver.boosting.model import BoostPredictor
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.boosting.splits import Splits
from svmd.solver.control import Control, Deadline
from svmd.solver.errors import InvalidProblemError
from svmd.solver.one_vs_one import class_margins, class_pairs

XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
VARIANTS = [
    BoostOptions(30, depth, rate, rated) for depth, rate, rated in product((1, 3), (1, 0.3), (False, True))
]


def rows(seed, n=200, classes=2, noise=0.5):
    """Measurements, a mostly zero feature of either sign, a count, a flag and a constant."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 6)).astype(np.float32).astype(float)
    X[:, 2] *= random.random(n) < 0.3
    X[:, 3], X[:, 4], X[:, 5] = X[:, 3].round(), X[:, 4] > -0.5, 7
    score = X[:, :5].sum(axis=1) + noise * random.normal(size=n)
    return X, np.argsort(np.argsort(score)) * classes // n


def f(fit, X):
    return BoostPredictor(fit.model).predict(X, keep_pairs=True).pair_values


def test_a_round_worked_by_hand():
    fit = fit_boosting(np.arange(5.0)[:, None], np.array([0, 0, 1, 1, 0]), BoostOptions(1))
    (record,) = fit.history
    assert record["tree_error"] == record["training_error"] == pytest.approx(0.2)
    assert record["z"] == record["error_bound"] == pytest.approx(0.8)
    assert f(fit, [[1.5], [1.51]]).ravel() == pytest.approx([-math.log(2), math.log(2)])


@pytest.mark.parametrize(("seed", "rate"), list(product(range(3), (1, 0.5))))
def test_discrete_stumps_are_scikit_learns(seed, rate):
    (X, y), weights = rows(seed), np.random.default_rng(seed).uniform(0.1, 3, 200)
    fit = fit_boosting(X, y, BoostOptions(40, learning_rate=rate), weights)
    theirs = AdaBoostClassifier(n_estimators=40, learning_rate=rate).fit(X, y, weights)
    assert 2 * fit.history["vote"] == pytest.approx(theirs.estimator_weights_)
    assert (fit.winners == theirs.predict(X)).all()


@pytest.mark.parametrize("depth", [2, 4])
def test_a_tree_is_the_greedy_one(depth):
    (X, y), weights = rows(depth, noise=2), np.random.default_rng(0).uniform(0.1, 3, 200)
    theirs = DecisionTreeClassifier(max_depth=depth).fit(X, y, weights)
    assert (fit_boosting(X, y, BoostOptions(1, depth), weights).winners == theirs.predict(X)).all()


@pytest.mark.parametrize("options", VARIANTS)
def test_each_record_describes_the_model_so_far_and_the_bound_holds(options):
    (X, y), weights = rows(1, noise=1), np.random.default_rng(1).exponential(size=200)
    fit = fit_boosting(X, y, options, weights)
    history, share = fit.history, weights / weights.sum()
    assert (history["training_error"] <= history["error_bound"]).all()
    assert (history["z"] < 1).all()
    assert history["error_bound"] == pytest.approx(np.cumprod(history["z"]))
    if options.learning_rate == 1 and not options.confidence_rated:
        assert history["z"] == pytest.approx(2 * np.sqrt(history["tree_error"] * (1 - history["tree_error"])))
    for rounds in (1, 7, 30):
        margins = (2 * y - 1) * f(fit_boosting(X, y, replace(options, rounds=rounds), weights), X)[:, 0]
        record, votes = history[rounds - 1], history["vote"][:rounds].sum()
        assert record["training_error"] == pytest.approx(share @ (margins <= 0))
        assert record["error_bound"] == pytest.approx(share @ np.exp(-margins))
        expected = np.quantile(margins, [0, 0.05, 0.25, 0.5, 0.75], method="nearest") / votes
        assert record["normalised_margins"] == pytest.approx(expected)


def test_margins_grow_after_the_error_is_zero():
    history = fit_boosting(*rows(0, noise=0), BoostOptions(300, 2)).history
    zero, least = np.flatnonzero(history["training_error"] == 0)[0], history["normalised_margins"][:, 0]
    assert zero < 100
    assert least[-1] > 2 * least[zero] > 0


@pytest.mark.parametrize("block", [100, binning.BLOCK_ENTRIES])
@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("n", [60, 3000])
def test_splits_weigh_the_rows_that_their_thresholds_name(layout, n, block, monkeypatch):
    monkeypatch.setattr(binning, "BLOCK_ENTRIES", block)
    (X, y), weights = rows(n, n, noise=3), np.random.default_rng(0).random(n)
    splits = Splits(layout(X), y == 1, Deadline(None))
    assert set(splits.features) == set(range(5))
    assert np.bincount(splits.features).max() <= 3 * binning.RESOLUTION
    assert splits.weigh(weights).shape == (2, len(splits.features))
    for split, away in enumerate(splits.weigh(weights).T):
        above = X[:, splits.features[split]] > splits.thresholds[split]
        assert (splits.is_above(split) == above).all()
        assert any(np.allclose(away, np.bincount(y, weights * side, 2)) for side in (above, ~above))


@pytest.mark.parametrize("options", VARIANTS[::3])
def test_sparse_rows_give_the_same_model(options):
    (X, y), weights = rows(2, noise=2), np.random.default_rng(0).uniform(0.5, 2, 200)
    options = replace(options, rounds=8, depth=min(options.depth, 2))
    wide = csr_array(X)
    wide = csr_array((wide.data, wide.indices * 1_000_000, wide.indptr), shape=(200, 6_000_000))
    fit = fit_boosting(wide, y, options, weights)
    assert f(fit, wide) == pytest.approx(f(fit_boosting(X, y, options, weights), X))


@pytest.mark.parametrize("depth", [1, 2])
def test_each_machine_is_a_fit_on_its_two_classes(depth):
    (X, y), options = rows(3, classes=4), BoostOptions(15, depth)
    fit = fit_boosting(X, y, options)
    assert (fit.winners == BoostPredictor(fit.model).predict(X).winners).all()
    for machine, (negative, positive) in enumerate(class_pairs(4)):
        own = np.isin(y, (negative, positive))
        values = f(fit_boosting(X[own], y[own] == positive, options), X)[:, 0]
        assert f(fit, X)[:, machine] == pytest.approx(values)
        assert fit.model.machine(machine).values(X)[:, 0] == pytest.approx(values)
        assert fit.margins[y == positive, negative] == pytest.approx(values[y == positive])


def test_a_weight_counts_as_copies_and_zero_as_none():
    (X, y), copies = rows(4, noise=2), np.random.default_rng(0).integers(4, size=200)
    repeated = fit_boosting(X.repeat(copies, axis=0), y.repeat(copies), BoostOptions(15))
    weighted = fit_boosting(X, y, BoostOptions(15), copies)
    assert weighted.margins[:, 0] == pytest.approx((2 * y - 1) * f(repeated, X)[:, 0])


@pytest.mark.parametrize("rated", [False, True])
@pytest.mark.parametrize(
    "values", [np.arange(10_000.0), [-1.7e308, 1.7e308], [1.6e308, 1.7e308], [1, 1 + 2**-52], [0, 5e-324]]
)
def test_one_stump_finds_a_single_row_at_the_end(values, rated):
    X = np.array(values)[:, None]
    fit = fit_boosting(X, X[:, 0] == X.max(), BoostOptions(confidence_rated=rated, learning_rate=0.1))
    assert (fit.stop_reasons, fit.model.rounds) == (["perfect_tree"], [1])
    assert fit.margins.min() > 1


@pytest.mark.parametrize("X", [XOR[0], np.ones((4, 2)), csr_array((4, 2))])
def test_with_no_edge_f_is_zero(X):
    fit = fit_boosting(X, XOR[1], BoostOptions())
    assert fit.stop_reasons == ["no_edge"]
    assert not f(fit, X).any()
    assert fit.history["training_error"] == fit.history["error_bound"] == 1


def test_two_levels_learn_xor():
    assert (fit_boosting(*XOR, BoostOptions(depth=2)).winners == XOR[1]).all()


def test_a_long_run_stays_finite():
    fit = fit_boosting(*rows(0, n=30, noise=0), BoostOptions(2500, 2, confidence_rated=True))
    assert fit.margins.min() > 745  # exp(−margin) is below the least float
    assert all(np.isfinite(fit.history[name]).all() for name in fit.history.dtype.names)


def test_early_stopping_helps_with_wrong_labels_and_follows_the_seed():
    (X, y), (X_test, y_test) = rows(0, 600, noise=0), rows(1, 3000, noise=0)
    y = y ^ (np.random.default_rng(5).random(600) < 0.2)
    options = BoostOptions(300, 2, 0.5, confidence_rated=True)
    full = fit_boosting(X, y, options)
    early, again, *others = (
        fit_boosting(X, y, replace(options, early_stopping=True, seed=seed)) for seed in (0, 0, 1, 2, 3)
    )
    assert early.stop_reasons == ["early_stopping"]
    assert np.array_equal(early.history, again.history)
    assert np.array_equal(early.history, full.history[: len(early.history)])
    assert any(len(other.history) != len(early.history) for other in others)
    errors = [np.mean((f(fit, X_test)[:, 0] > 0) != y_test) for fit in (early, full)]
    assert errors[0] < errors[1] - 0.02


@pytest.mark.parametrize("early", [False, True])
def test_a_time_limit_is_shared_and_keeps_the_first_rounds(early, monkeypatch):
    (X, y), ticks, seen = rows(0, classes=3, noise=2), count(), []
    monkeypatch.setattr("svmd.solver.control.time.monotonic", lambda: next(ticks))
    options = BoostOptions(500, early_stopping=early, patience=500)
    fit = fit_boosting(X, y, options, control=Control(200, seen.append))
    assert fit.stop_reasons == ["time_limit"] * 3
    assert (0 if early else 5) < fit.model.rounds.min() <= fit.model.rounds.max() < 200
    assert (seen, seen[-1]) == (sorted(seen), 1)
    first = fit_boosting(X, y, BoostOptions(int(fit.model.rounds[0])))
    assert f(fit, X)[:, 0] == pytest.approx(f(first, X)[:, 0])


def test_with_no_time_there_is_still_a_model():
    X, y = rows(0, classes=4)
    fit = fit_boosting(X, y, BoostOptions(), 1.0 + y, Control(1e-9))
    assert (fit.model.rounds.tolist(), fit.stop_reasons) == ([1] * 6, ["time_limit"] * 6)
    assert fit.margins[y == 3] == pytest.approx(f(fit, X[y == 3])[:, [2, 4, 5]])


def test_no_machine_is_boosted_after_the_deadline(monkeypatch):
    (X, y), boosted = rows(0, 400, classes=40), []
    monkeypatch.setattr(
        "svmd.solver.boosting.fit.Booster", lambda *given: boosted.append(1) or Booster(*given)
    )
    fit = fit_boosting(X, y, BoostOptions(), 1.0 + y % 7, Control(0))
    assert (len(boosted), len(fit.stop_reasons)) == (1, 780)
    assert fit.margins == pytest.approx(class_margins(y, f(fit, X), 40))


def test_a_machine_with_no_time_is_that_of_rows_with_no_features():
    y = np.repeat(range(5), [3, 9, 9, 20, 4])
    X, weights, options = np.zeros((len(y), 1)), np.where(y == 4, 9.0, 1), BoostOptions(1, learning_rate=0.5)
    weights[20], weights[12] = 0, 2
    late, timely = (fit_boosting(X, y, options, weights, Control(limit)) for limit in (0, None))
    assert late.margins == pytest.approx(timely.margins)
    assert 0 in late.history["vote"]
    for name in late.history.dtype.names:
        assert late.history[name] == pytest.approx(timely.history[name]), name


def test_after_the_deadline_no_more_features_are_binned_and_a_tree_grows_no_deeper(monkeypatch):
    X, y = rows(0)
    late = fit_boosting(X, y, BoostOptions(1, depth=8), control=Control(0))
    assert (late.model.trees.sizes.tolist(), late.stop_reasons) == ([3], ["time_limit"])
    monkeypatch.setattr(binning, "BLOCK_ENTRIES", 1)
    X[:, 1] = y
    assert fit_boosting(X, y, BoostOptions(1)).model.trees.features[0] == 1
    late = fit_boosting(X, y, BoostOptions(1), control=Control(0))
    assert (late.model.trees.features[0], late.stop_reasons) == (0, ["time_limit"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (BoostOptions(rounds=0), "rounds must be"),
        (BoostOptions(depth=9), "depth 1 to 8"),
        (BoostOptions(learning_rate=math.nan), "learning_rate"),
        (BoostOptions(5000, 8), "7,680,000 leaves"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InvalidProblemError, match=message):
        fit_boosting(*rows(0, classes=4), options)
