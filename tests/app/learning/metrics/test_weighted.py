import numpy as np
import pytest
from sklearn import metrics as reference

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions


@pytest.mark.parametrize("size", [1, 1e-4])
@pytest.mark.parametrize("name", ["balanced_accuracy", "f1", "precision", "recall", "average_precision"])
def test_a_resample_of_fractional_weights_scores_as_in_scikit_learn(name, size):
    random, y = np.random.default_rng(0), np.arange(60) % 2
    f, weights = 2 * y - 1 + random.normal(size=60), size * random.exponential(size=(60, 8))
    winners = (f > 0).astype(np.intp)
    found = METRICS[name].resampled(Predictions(y, winners, 2, (f * (2 * y - 1))[:, None]), weights)
    peer, answers = getattr(reference, f"{name}_score"), f if name == "average_precision" else winners
    assert found == pytest.approx([peer(y, answers, sample_weight=each) for each in weights.T])
