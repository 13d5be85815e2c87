"""An interval for the difference between two models' scores on the same rows.

Its standard error comes from a paired bootstrap. It covers the sampling of these rows, not of training.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.resampling import DRAW_BATCH_VALUES, affordable_resamples, weigh_clusters
from svmd.app.learning.metrics.scored import Predictions, Scored
from svmd.solver.matrices import Indices, slices

CONFIDENCE = 0.95
MIN_ROWS = 20  # or sets of dependent rows. On fewer, the bootstrap's interval is too short to trust
# The bootstrap cannot draw a disagreement that the rows lack, so one in each direction is added, as in
# Agresti and Min (2005). Accuracy then needs six rows won and none lost, as the sign test does.
UNSEEN_DISAGREEMENTS = 2
# An error with no upper limit has a long tail, so n rows give its variance only 2n/(κ − 1) degrees of freedom
# (Satterthwaite 1946). The kurtosis κ is 15 for squared normal errors, and 9 for absolute Laplace errors.
ROWS_PER_DEGREE = {"r2": 7, "rmse": 7, "log_loss": 7, "mae": 4}


class Gain(NamedTuple):
    """Positive if the first model is better, whichever way the metric runs."""

    difference: float
    low: float
    high: float
    n_independent: int  # the rows, or their clusters


@np.errstate(all="ignore")
def paired_gain(own: Scored, other: Scored, name: str, clusters: Indices | None = None) -> Gain | None:
    """None if the rows leave the metric undefined. Rows with one number in `clusters` are drawn together.

    The resampling is not stratified by class. If it were, two models that each always answer a different
    class would get an interval of no width.
    """
    metric, random = METRICS[name], np.random.default_rng(0)
    difference = metric.sign * (metric.score(own) - metric.score(other))
    clusters = np.arange(len(own)) if clusters is None else clusters
    n = len(np.unique(clusters))
    if n < 2 or not np.isfinite(difference):
        return None
    machines = own.n_classes - 1 if isinstance(own, Predictions) and not metric.pooled else 1
    gains = np.empty(affordable_resamples(len(own) * machines))
    for part in slices(len(gains), DRAW_BATCH_VALUES // len(own) + 1):
        weights = weigh_clusters(clusters, len(gains[part]), random)
        gains[part] = metric.sign * (metric.resampled(own, weights) - metric.resampled(other, weights))
    # These weights give (n − 1)/(n + 1) of the unbiased variance of a mean.
    variance = gains.var() * (n + 1) / (n - 1) + UNSEEN_DISAGREEMENTS * _effect_of_a_row(own, name) ** 2
    tail = (1 - CONFIDENCE) / 2
    degrees = max(n / ROWS_PER_DEGREE[name], 1) if name in ROWS_PER_DEGREE else n - 1
    reach = stdtrit(degrees, 1 - tail) * np.sqrt(variance)
    lowest, highest = np.quantile(gains, [tail, 1 - tail])  # they reach further where errors are skewed
    low, high = float(min(difference - reach, lowest)), float(max(difference + reach, highest))
    return Gain(difference + 0.0, low, high, n) if np.isfinite(high - low) else None  # −0.0 becomes 0.0


def _effect_of_a_row(scored: Scored, name: str) -> float:
    """About how far the metric moves if one row of the class that matters most is answered otherwise."""
    if not isinstance(scored, Predictions) or name == "log_loss":
        return 0.0
    if name == "accuracy":
        return 1 / len(scored)
    sizes = np.bincount(scored.y, minlength=scored.n_classes)
    if scored.n_classes == 2 and name in ("precision", "recall", "f1"):
        return 1 / max(int(sizes[scored.positive]), 1)
    whole = 1 / int(np.count_nonzero(sizes) * sizes[sizes > 0].min())
    return whole / 2 if name == "auc" else whole  # a row that moves in a ranking passes only some others
