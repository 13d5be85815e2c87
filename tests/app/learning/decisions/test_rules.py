"""The curve and the metrics against scikit-learn, and each rule against trying every cut."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from svmd.app.errors import ProblemError
from svmd.app.learning.decisions.curve import curve
from svmd.app.learning.decisions.rules import MinPrecision, MinRecall, MissCost
from svmd.app.learning.decisions.ties import level_ties
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions

cases = pytest.mark.parametrize(("seed", "positive"), [(seed, seed % 2) for seed in range(6)])


def scored(seed, n=300):
    """The first seeds give many ties."""
    random = np.random.default_rng(seed)
    y = (random.random(n) < 0.3).astype(np.intp)
    return y, (2 * y - 1 + 1.5 * random.normal(size=n)).round(seed // 2)


@cases
def test_the_curve_and_the_metrics_are_scikit_learns(seed, positive):
    y, f = scored(seed)
    points, ranked = curve(y, f, positive), f if positive else -f
    false_positive_rate, recall, _ = metrics.roc_curve(y == positive, ranked, drop_intermediate=False)
    assert_allclose([points.false_positive_rate, points.recall], [false_positive_rate[1:], recall[1:]])
    assert_allclose(points.precision, metrics.precision_recall_curve(y == positive, ranked)[0][-2::-1])
    predictions = Predictions(y, (f > 0).astype(np.intp), 2, (f * (2 * y - 1))[:, None], positive=positive)
    counts = np.random.default_rng(seed + 9).integers(3, size=(len(y), 2)).astype(float)
    for name in ("f1", "precision", "recall", "average_precision"):
        given = ranked if name == "average_precision" else predictions.winners == positive
        oracle = getattr(metrics, f"{name}_score")
        expected = [oracle(y == positive, given, sample_weight=drawn) for drawn in counts.T]
        assert_allclose(METRICS[name].resampled(predictions, counts), expected, err_msg=name)


@cases
def test_no_other_cut_does_better(seed, positive):
    y, f = scored(seed)

    def outcome(cut):
        flagged, wanted = (f > cut) == positive, y == positive
        hits = np.sum(flagged & wanted)
        cost = 4 * (wanted.sum() - hits) + flagged.sum() - hits
        return hits / wanted.sum(), hits / max(flagged.sum(), 1), cost

    def of(rule, value):
        cut = rule(value, positive).final_cut(y, f, np.ones(len(y)), None)
        assert cut not in f
        return outcome(cut)

    every = [outcome(cut) for cut in (-99, *np.unique(f))]
    recall, precision, _ = of(MinRecall, 0.85)
    assert recall >= 0.85
    assert precision == max(p for r, p, _ in every if r >= 0.85)
    recall, precision, _ = of(MinPrecision, target := 0.9 - 0.3 * positive)
    assert precision >= target
    assert recall == max(r for r, p, _ in every if p >= target)
    assert of(MissCost, 4)[2] == min(cost for _, _, cost in every)


def test_a_few_lucky_rows_reach_no_precision_and_the_best_that_is_offered_can_be_had():
    y, f = np.array([1] * 3 + [0, 0, 1] * 99), -np.arange(300.0)
    with pytest.raises(ProblemError, match=r"best precision on held-out rows is 0\.428,"):
        MinPrecision(0.9, 1).final_cut(y, f, np.ones(300), None)
    assert MinPrecision(0.428, 1).final_cut(y, f, np.ones(300), None) == -20.5


def test_rows_that_the_served_model_ties_are_not_parted_by_their_folds():
    own, folds = np.repeat([-0.4, 0.3], 50), np.arange(100) % 5
    assert level_ties(own + folds / 100, own, 0, 0).tolist() == own.tolist()
    distinct = np.linspace(-2, 2, 100)  # as when every training row is a support vector, on the margin
    assert level_ties(distinct, np.sign(distinct), 1e-3, 1).tolist() == distinct.tolist()
    assert level_ties(distinct, np.sign(distinct), 1e-3, 0.4).tolist() == np.sign(distinct).tolist()
