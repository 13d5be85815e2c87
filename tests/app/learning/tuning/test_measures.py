import numpy as np
import pytest
from scipy.stats import binom
from sklearn import metrics as reference

from svmd.app.learning.metrics.scored import Predictions
from svmd.app.learning.tuning.pruning import MAX_DEFICIT
from svmd.app.learning.tuning.trial import Measure

LABEL_METRICS = ["accuracy", "balanced_accuracy", "f1"]


def measured(metric, *predictions):
    return Measure.of(metric, Predictions(*predictions))


def predicted(n_classes, n=200, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(n_classes, n, p=random.dirichlet([5] * n_classes))
    return y, np.where(random.random(n) < 0.7, y, random.integers(n_classes, size=n))


def test_auc_is_scikit_learns_and_each_misranked_pair_costs_both_its_rows():
    y, winners = predicted(2)
    f = (winners + np.random.default_rng(1).normal(size=len(y))).round(1)
    measure = measured("auc", y, winners, 2, (f * (2 * y - 1))[:, None])
    assert measure.score == pytest.approx(reference.roc_auc_score(y, f))
    assert [measure.losses[y == own].sum() for own in (0, 1)] == pytest.approx([1 - measure.score] * 2)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("metric", LABEL_METRICS)
def test_a_rows_loss_is_what_correcting_it_would_gain(metric, n_classes):
    y, winners = predicted(n_classes, n=3000)
    measure = measured(metric, y, winners, n_classes)
    for row in np.flatnonzero(winners != y)[:20]:
        corrected = np.where(np.arange(len(y)) == row, y, winners)
        assert measured(metric, y, corrected, n_classes).score - measure.score == pytest.approx(
            measure.losses[row], 0.01
        )


def test_the_deficit_in_accuracy_is_mcnemars_statistic():
    y, rows = np.zeros(100, int), np.arange(100)
    leader = measured("accuracy", y, 1 * (rows < 10), 2)
    trailing = measured("accuracy", y, 1 * ((rows >= 6) & (rows < 31)), 2)
    assert trailing.deficit(leader) == pytest.approx((21 - 6) / (21 + 6) ** 0.5)


def test_a_cell_as_good_as_the_leader_is_rarely_pruned():
    disagreements = np.arange(1, 2000)
    most_tolerated = (disagreements + MAX_DEFICIT * np.sqrt(disagreements)) / 2
    assert binom.sf(most_tolerated, disagreements, 0.5).max() < 0.012


@pytest.mark.parametrize("metric", LABEL_METRICS)
def test_one_rare_row_is_no_evidence(metric):
    y = np.array([0] * 500 + [1])
    assert measured(metric, y, 0 * y, 2).deficit(measured(metric, y, y, 2)) <= 1.001
