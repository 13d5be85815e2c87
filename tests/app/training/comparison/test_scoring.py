from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions
from svmd.app.learning.validation.comparison import FamilyScores
from svmd.app.training.comparison.ranking import bootstrap_scores, rank_probabilities, share_ahead
from svmd.app.training.comparison.sampling import row_limit, search_splits, stratified_sample
from svmd.solver.control import Deadline

COMPARED = list(FamilyScores.model_fields)


def predictions(n_classes, seed=0, skill=1.0):
    """Coarse probabilities, so that many are tied."""
    y = np.arange(120) % n_classes
    votes = np.random.default_rng(seed).integers(1, 5, (len(y), n_classes)) + skill * np.eye(n_classes)[y]
    return Predictions(y, votes.argmax(axis=1), n_classes, None, votes / votes.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_scores_are_scikit_learns(n_classes):
    given = predictions(n_classes)
    y, winners, p = given.y, given.winners, given.probabilities
    areas = [
        metrics.roc_auc_score(y[rows] == high, p[rows, high] / p[rows, low])
        for high in range(n_classes)
        for low in range(high)
        for rows in [np.isin(y, (low, high))]
    ]
    assert {name: METRICS[name].score(given) for name in COMPARED} == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, winners),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, winners),
            "f1": metrics.f1_score(y, winners, average="binary" if n_classes == 2 else "macro"),
            "auc": np.mean(areas),
            "log_loss": metrics.log_loss(y, p),
        }
    )


@pytest.mark.parametrize("metric", COMPARED)
def test_a_resample_scores_as_its_rows_written_out(metric):
    given, counts = predictions(3), np.random.default_rng(1).poisson(1, (120, 4))
    for found, column in zip(METRICS[metric].sort_keys(given, counts.astype(float)), counts.T, strict=True):
        rows = np.repeat(np.arange(120), column)
        written_out = Predictions(given.y[rows], given.winners[rows], 3, None, given.probabilities[rows])
        assert abs(found) == pytest.approx(METRICS[metric].score(written_out))


@pytest.mark.parametrize("metric", COMPARED)
def test_resamples_are_paired_so_that_twins_always_tie(metric):
    resampled = bootstrap_scores([predictions(3), predictions(3, skill=9), predictions(3)], metric, seed=0)
    assert resampled[0].std() > 0
    assert rank_probabilities(resampled).tolist() == [[0, 0.5, 0.5], [1, 0, 0], [0, 0.5, 0.5]]
    assert (share_ahead(resampled[1], resampled[0]), share_ahead(resampled[2], resampled[0])) == (1, 0.5)


@pytest.mark.parametrize(("seconds", "resamples"), [(0, 20), (5, 80), (100, 1000)])
def test_the_bootstrap_starts_no_block_that_could_pass_its_deadline(seconds, resamples, monkeypatch):
    monkeypatch.setattr("svmd.solver.control.time", SimpleNamespace(monotonic=count().__next__))
    assert bootstrap_scores([predictions(3)], "auc", 0, Deadline(seconds)).shape == (1, resamples)


@pytest.mark.parametrize("seed", range(5))
def test_rank_probabilities_are_doubly_stochastic_whatever_the_ties(seed):
    probabilities = rank_probabilities(np.random.default_rng(seed).integers(seed + 1, size=(7, 50)))
    assert probabilities.sum(axis=0) == pytest.approx(1)
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_a_sample_keeps_proportions_and_rare_classes():
    y = np.repeat([0, 1, 2, 3], [9000, 990, 8, 2])
    assert np.bincount(y[stratified_sample(y, 1000, 5, seed=0)]).tolist() == [900, 99, 5, 2]
    assert len(stratified_sample(y, 20_000, 5, seed=0)) == len(y)


def test_wide_rows_and_many_classes_lower_the_bound_on_rows():
    assert row_limit(20, 2) == 20_000
    assert row_limit(784, 10) == 10_699
    assert row_limit(20, 256) == 4112
    assert row_limit(20_000, 2) == 2000


@pytest.mark.parametrize("sizes", [(1, 1), (2, 1, 7), (40, 40), (9000, 3)])
def test_a_search_fits_every_class_and_is_validated_on_other_rows(sizes):
    y = np.repeat(range(len(sizes)), sizes)
    splits = search_splits(y, seed=0)
    assert set(y[splits[0][1]]) == set(y)
    for fitted, held in splits:
        assert set(y[fitted]) == set(y)
        assert all(sizes[y[row]] == 1 for row in np.intersect1d(fitted, held))
        assert len(fitted) + len(held) < 3010
