import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from svmd.app.learning.metrics.registry import METRICS, defined
from svmd.app.learning.metrics.scored import Predictions
from svmd.solver.one_vs_one import class_margins, class_pairs


def auc(y, margins):
    return defined(METRICS["auc"].score(Predictions(y, y, margins.shape[1] + 1, margins)))


@pytest.mark.parametrize(("n_classes", "present"), [(2, [0, 1]), (3, [0, 1, 2]), (5, [0, 2, 3])])
@pytest.mark.parametrize("seed", range(5))
def test_auc_is_the_mean_of_scikit_learns_over_the_pairs_with_rows(seed, n_classes, present):
    random, pairs = np.random.default_rng(seed), class_pairs(n_classes)
    y, values = random.choice(present, 90), random.normal(size=(90, len(pairs))).round(1)  # with ties
    areas = [
        roc_auc_score(y[rows] == pair[1], values[rows, machine])
        for machine, pair in enumerate(pairs)
        if set(pair) <= set(present) and (rows := np.isin(y, pair)).any()
    ]
    assert auc(y, class_margins(y, values, n_classes)) == pytest.approx(np.mean(areas))


def test_rows_of_one_class_have_no_auc():
    assert auc(np.array([1, 1]), np.ones((2, 2))) is None
