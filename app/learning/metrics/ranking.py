"""The metrics of how decision values rank the rows."""

from collections.abc import Iterator

import numpy as np

from svmd.app.learning.metrics.resampling import divisor, each_once
from svmd.app.learning.metrics.scored import Predictions
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import class_pairs, rival_column


def _class_pair_values(p: Predictions) -> Iterator[tuple[Indices, Floats, Indices, Floats]]:
    """For each class pair with rows of both: the negative rows and their values, then the positive.

    A value is f(x) or, without margins, the odds of the positive class. Rows of unknown classes are left out.
    """
    rows = [np.flatnonzero(p.y == own) for own in range(p.n_classes)]
    for low, high in class_pairs(p.n_classes):
        if not (len(rows[low]) and len(rows[high])):
            continue
        if p.margins is None:
            assert p.probabilities is not None
            negatives = p.probabilities[rows[low], high] / p.probabilities[rows[low], low]
            positives = p.probabilities[rows[high], high] / p.probabilities[rows[high], low]
        else:
            negatives = -p.margins[rows[low], rival_column(low, high)]
            positives = p.margins[rows[high], rival_column(high, low)]
        # NaN: the model of the row's fold has no machine for this pair
        low_kept, high_kept = ~np.isnan(negatives), ~np.isnan(positives)
        if low_kept.all() and high_kept.all():  # a copy of millions of rows would raise the peak memory
            yield rows[low], negatives, rows[high], positives
        elif low_kept.any() and high_kept.any():
            yield rows[low][low_kept], negatives[low_kept], rows[high][high_kept], positives[high_kept]


def _placements(values: Floats, others: Floats, counts: Floats) -> Floats:
    """The share of `others` below each value, in each resample. A tie counts half (DeLong et al., 1988)."""
    order, below = others.argsort(), np.zeros((len(others) + 1, counts.shape[1]))
    counts[order].cumsum(axis=0, out=below[1:])
    ranked = others[order]
    twice = below[ranked.searchsorted(values, "left")] + below[ranked.searchsorted(values, "right")]
    return np.asarray(twice / (2 * below[-1]))


def auc(p: Predictions, counts: Floats) -> Floats:
    """The mean over class pairs of the area under the ROC curve, each on the rows of its two classes."""
    total, n_pairs = np.zeros(counts.shape[1]), 0
    for low_rows, negatives, high_rows, positives in _class_pair_values(p):
        drawn, above = counts[high_rows], _placements(positives, negatives, counts[low_rows])
        total, n_pairs = total + (drawn * above).sum(axis=0) / drawn.sum(axis=0), n_pairs + 1
    return total / (n_pairs or np.nan)


def auc_losses(p: Predictions) -> Floats:
    """A row loses the share of the other class's rows that it is ranked wrongly against."""
    losses, once, n_pairs = np.zeros((len(p.y), 1)), each_once(p), 0
    for low_rows, negatives, high_rows, positives in _class_pair_values(p):
        losses[high_rows] += (1 - _placements(positives, negatives, once[low_rows])) / len(positives)
        losses[low_rows] += _placements(negatives, positives, once[high_rows]) / len(negatives)
        n_pairs += 1
    return losses[:, 0] / max(n_pairs, 1)


def _rankings(p: Predictions) -> Iterator[tuple[Indices, Floats, Indices, Floats]]:
    """As `_class_pair_values`, turned to the positive class. With more classes, each pair both ways."""
    for low_rows, negatives, high_rows, positives in _class_pair_values(p):
        if p.n_classes > 2 or p.positive:
            yield low_rows, negatives, high_rows, positives
        if p.n_classes > 2 or not p.positive:
            yield high_rows, -positives, low_rows, -negatives


def _total_from(values: Floats, others: Floats, terms: Floats) -> Floats:
    """For each value, the sum of the `terms` of those `others` that are at least as large."""
    order, above = (-others).argsort(), np.zeros((len(others) + 1, terms.shape[1]))
    terms[order].cumsum(axis=0, out=above[1:])
    return above[(-others[order]).searchsorted(-values, "right")]


def _precisions(
    negatives: Floats, positives: Floats, drawn_negatives: Floats, drawn_positives: Floats
) -> tuple[Floats, Floats]:
    """The precision of a cut at each positive row, and how many rows that cut passes."""
    hits = _total_from(positives, positives, drawn_positives)
    passed = divisor(hits + _total_from(positives, negatives, drawn_negatives))
    return hits / passed, passed


def average_precision(p: Predictions, counts: Floats) -> Floats:
    """The mean precision of a cut at each positive row. Nothing is interpolated, so ties cannot flatter."""
    total, n_rankings = np.zeros(counts.shape[1]), 0
    for negative_rows, negatives, positive_rows, positives in _rankings(p):
        drawn = counts[positive_rows]
        precisions, _ = _precisions(negatives, positives, counts[negative_rows], drawn)
        total, n_rankings = total + (drawn * precisions).sum(axis=0) / drawn.sum(axis=0), n_rankings + 1
    return total / (n_rankings or np.nan)


def average_precision_losses(p: Predictions) -> Floats:
    """A positive row loses what its own cut lacks, and a negative one its part in each cut that passes it."""
    losses, once, n_rankings = np.zeros((len(p.y), 1)), each_once(p), 0
    for negative_rows, negatives, positive_rows, positives in _rankings(p):
        precisions, passed = _precisions(negatives, positives, once[negative_rows], once[positive_rows])
        losses[positive_rows] += (1 - precisions) / len(positives)
        losses[negative_rows] += _total_from(-negatives, -positives, precisions / passed) / len(positives)
        n_rankings += 1
    return losses[:, 0] / max(n_rankings, 1)
