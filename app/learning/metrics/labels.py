"""The metrics of predicted classes and their probabilities."""

import numpy as np
from scipy.sparse import csr_array

from svmd.app.learning.metrics.resampling import divisor, each_once, resampled_mean
from svmd.app.learning.metrics.scored import Predictions
from svmd.solver.matrices import Floats, Indices, Mask


def _class_mean(scores: Floats, included: Mask) -> Floats:
    with np.errstate(invalid="ignore"):  # NaN if no class is included
        return np.asarray((scores * included).sum(axis=0) / included.sum(axis=0))


def _class_counts(p: Predictions, counts: Floats) -> tuple[Floats, Floats, Floats]:
    """True positives, true rows and predicted rows. Each is (classes, resamples).

    A y beyond `n_classes` is a label that the model lacks, and counts as one more class.
    """
    n_classes = max(p.n_classes, int(p.y.max(initial=0)) + 1)

    def total(classes: Indices, terms: Floats) -> Floats:
        if counts.shape[1] == 1:  # tuning scores often, and a sparse matrix is slow to build
            return np.bincount(classes, terms * counts[:, 0], n_classes).astype(float)[:, None]
        members = csr_array((terms, (classes, np.arange(len(terms)))), (n_classes, len(terms)))
        return np.asarray(members @ counts)

    ones = np.ones(len(p.y))
    return total(p.y, ones * (p.winners == p.y)), total(p.y, ones), total(p.winners, ones)


def balanced_accuracy(p: Predictions, counts: Floats) -> Floats:
    """The mean recall of the classes that have rows."""
    hits, sizes, _ = _class_counts(p, counts)
    return _class_mean(hits / divisor(sizes), sizes > 0)


def balanced_accuracy_losses(p: Predictions) -> Floats:
    sizes = np.bincount(p.y)
    return np.asarray((p.winners != p.y) / (sizes[p.y] * np.count_nonzero(sizes)))


def _averaged(p: Predictions, seen: Floats, denominators: Floats) -> Mask:
    """The classes that F1, precision or recall is about.

    That is the positive one of two, if its score is defined. With more, those with rows or predictions.
    """
    if p.n_classes > 2:
        return seen > 0
    return np.asarray((denominators > 0) & (np.arange(len(seen)) == p.positive)[:, None])


def precision(p: Predictions, counts: Floats) -> Floats:
    hits, sizes, predicted = _class_counts(p, counts)
    return _class_mean(hits / divisor(predicted), _averaged(p, sizes + predicted, predicted))


def recall(p: Predictions, counts: Floats) -> Floats:
    hits, sizes, predicted = _class_counts(p, counts)
    return _class_mean(hits / divisor(sizes), _averaged(p, sizes + predicted, sizes))


def _class_f1(p: Predictions, counts: Floats) -> tuple[Floats, Floats, Mask]:
    """Each class's F1 and its denominator, and which classes the metric averages."""
    hits, sizes, predicted = _class_counts(p, counts)
    denominators = divisor(seen := sizes + predicted)
    return 2 * hits / denominators, denominators, _averaged(p, seen, seen)


def f1(p: Predictions, counts: Floats) -> Floats:
    scores, _, included = _class_f1(p, counts)
    return _class_mean(scores, included)


def f1_losses(p: Predictions) -> Floats:
    scores, denominators, included = _class_f1(p, each_once(p))
    unit = included / (denominators * max(included.sum(), 1))
    false_negative, false_positive = (2 - scores) * unit, scores * unit
    return np.asarray((p.winners != p.y) * (false_negative[p.y, 0] + false_positive[p.winners, 0]))


def log_loss(p: Predictions, counts: Floats) -> Floats:
    assert p.probabilities is not None
    return resampled_mean(-np.log(p.probabilities[np.arange(len(p.y)), p.y]), counts)
