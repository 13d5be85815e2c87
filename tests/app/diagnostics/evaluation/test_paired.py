"""The interval of a paired comparison, on simulated answers whose true difference is known."""

import numpy as np
import pytest

from svmd.app.diagnostics.evaluation.paired import MIN_ROWS, paired_gain
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Estimates, Predictions

TRIALS = 200


def classifiers(random, n):
    """A fifth of the rows are positive. The second model is noisier, and cuts elsewhere."""
    y = (random.random(n) < 0.2).astype(np.intp)
    shared = 2 * y - 1 + random.normal(0, 0.7, n)
    values = shared + random.normal(0, 0.3, n), shared + random.normal(0.3, 0.6, n)
    return [Predictions(y, (f > 0).astype(np.intp), 2, ((2 * y - 1) * f)[:, None]) for f in values]


def regressions(random, n):
    y, shared = random.normal(0, 3, n), random.standard_t(5, n)
    return [Estimates(y, y + shared + noise * random.standard_t(5, n)) for noise in (0.4, 0.8)]


def true_gain(models, name):
    own, other = models(np.random.default_rng(1), 400_000)
    return METRICS[name].sign * (METRICS[name].score(own) - METRICS[name].score(other))


@pytest.mark.parametrize(
    ("models", "name"),
    [(classifiers, name) for name in ("accuracy", "balanced_accuracy", "f1", "auc")]
    + [(regressions, name) for name in ("r2", "rmse", "mae")],
)
def test_the_interval_holds_the_true_gain_and_is_not_needlessly_long(models, name):
    random, truth = np.random.default_rng(0), true_gain(models, name)
    gains = np.array([paired_gain(*models(random, 100), name)[:3] for _ in range(TRIALS)])
    differences, lows, highs = gains.T
    assert truth > 0  # the first is better, whichever way the metric runs
    assert np.mean((lows <= truth) & (truth <= highs)) >= 0.92
    assert np.mean(highs - lows) < 1.75 * 2 * 1.96 * differences.std()


def unequal_regressions(random, n):
    """The second model has heavy-tailed errors of its own, which few rows seldom show."""
    y, shared = random.normal(0, 3, n), random.normal(0, 0.3, n)
    return [Estimates(y, y + shared), Estimates(y, y + shared + random.laplace(size=n))]


@pytest.mark.parametrize("models", [regressions, unequal_regressions])
@pytest.mark.parametrize("name", ["r2", "rmse", "mae"])
def test_a_regressions_gain_is_covered_on_the_fewest_rows_that_get_a_verdict(models, name):
    random, truth = np.random.default_rng(0), true_gain(models, name)
    gains = [paired_gain(*models(random, MIN_ROWS), name) for _ in range(2 * TRIALS)]
    assert np.mean([gain.low <= truth <= gain.high for gain in gains]) >= 0.93


def test_rows_of_one_cluster_count_as_one():
    random, truth = np.random.default_rng(0), true_gain(regressions, "mae")
    clusters = np.arange(150) // 5
    held = {"rows": 0, "clusters": 0}
    for _ in range(100):
        copies = [each.take(clusters) for each in regressions(random, 30)]
        for unit, given in (("rows", None), ("clusters", clusters)):
            gain = paired_gain(*copies, "mae", given)
            held[unit] += gain.low <= truth <= gain.high
    assert held["rows"] < 75 < 90 <= held["clusters"]


@pytest.mark.parametrize(("won", "decided"), [(0, False), (1, False), (5, False), (7, True)])
def test_a_few_rows_won_decide_nothing(won, decided):
    y = np.arange(1000) % 2
    gain = paired_gain(Predictions(y, y, 2), Predictions(y, y ^ (np.arange(1000) < won), 2), "accuracy")
    assert gain.difference == pytest.approx(won / 1000)
    assert (gain.low > 0) == decided


def test_the_luck_of_the_classes_shares_counts():
    y = (np.arange(100) < 53).astype(np.intp)
    gain = paired_gain(Predictions(y, np.ones_like(y), 2), Predictions(y, np.zeros_like(y), 2), "accuracy")
    assert gain.low < 0 < gain.difference
