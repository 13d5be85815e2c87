"""Every metric, for plain scores, for tuning and for the bootstrap. List a new one in `METRICS` and a task.

`counts` has shape (rows, resamples), and says how often each resample draws each row.
"""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.one_vs_one import class_pairs, rival_column


@dataclass(frozen=True)
class Predictions:
    """What a model predicted for labelled rows."""

    y: Indices
    winners: Indices  # the predicted classes
    n_classes: int
    margins: Floats | None = None  # (rows, classes − 1): y·f(x) against each other class, or NaN
    probabilities: Floats | None = None  # (rows, classes), all above 0
    positive: int = 1  # with two classes, the one that F1, precision and recall are about

    def __len__(self) -> int:
        return len(self.y)

    @property
    def values(self) -> Floats:
        """f(x), with two classes."""
        assert self.margins is not None
        return self.margins[:, 0] * (2 * self.y - 1)

    def join(self, others: Sequence["Predictions"]) -> "Predictions":
        """Margins are left out, since each fold's are on a scale of their own."""
        parts = [self, *others]
        y, winners = np.concatenate([p.y for p in parts]), np.concatenate([p.winners for p in parts])
        given = [p.probabilities for p in parts if p.probabilities is not None]
        probabilities = np.concatenate(given) if given else None
        return Predictions(y, winners, self.n_classes, None, probabilities, self.positive)


@dataclass(frozen=True)
class Estimates:
    """f(x) of a model that has no classes, and the rows' targets, which are zeros if there are none."""

    y: Floats
    values: Floats

    def __len__(self) -> int:
        return len(self.y)

    def join(self, others: Sequence["Estimates"]) -> "Estimates":
        parts = [self, *others]
        return Estimates(np.concatenate([p.y for p in parts]), np.concatenate([p.values for p in parts]))

    @property
    def residuals(self) -> Floats:
        return self.y - self.values


Scored = TypeVar("Scored", Predictions, Estimates)


def join(parts: Sequence[Scored]) -> Scored:
    """Pools folds."""
    return parts[0].join(parts[1:])


@dataclass(frozen=True)
class Metric(Generic[Scored]):
    title: str  # as written in a sentence
    # From predictions and counts to the score of each resample. NaN where the rows leave it undefined.
    resampled: Callable[[Scored, Floats], Floats]
    # What each row's error costs the score, to first order. Only a metric that has this can be tuned.
    row_losses: Callable[[Scored], Floats] | None = None
    sign: int = 1  # −1 if lower is better
    pooled: bool = True  # False if it reads margins, so that tuning averages it over folds
    fallback: float = 0.0  # stands in for NaN where a number is needed

    def score(self, predictions: Scored) -> float:
        return float(self.resampled(predictions, _once(predictions))[0])

    def finite_score(self, predictions: Scored) -> float:
        return float(np.nan_to_num(self.score(predictions), nan=self.fallback))

    def sort_keys(self, predictions: Scored, counts: Floats | None = None) -> Floats:
        """Scores to rank by: higher is better, and those that differ only by rounding error are equal."""
        scores = self.resampled(predictions, _once(predictions) if counts is None else counts)
        return np.round(self.sign * np.nan_to_num(scores, nan=self.fallback), 12)


def defined(score: float) -> float | None:
    """For a reply, which cannot hold NaN or infinity."""
    return score if np.isfinite(score) else None


def _once(p: Sized) -> Floats:
    return np.ones((len(p), 1))


def _mean(terms: Floats | Mask, counts: Floats) -> Floats:
    return np.asarray(np.einsum("r,rb->b", terms.astype(float), counts) / counts.sum(axis=0))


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


def _balanced_accuracy(p: Predictions, counts: Floats) -> Floats:
    """The mean recall of the classes that have rows."""
    hits, sizes, _ = _class_counts(p, counts)
    return _class_mean(hits / np.maximum(sizes, 1), sizes > 0)


def _balanced_accuracy_losses(p: Predictions) -> Floats:
    sizes = np.bincount(p.y)
    return np.asarray((p.winners != p.y) / (sizes[p.y] * np.count_nonzero(sizes)))


def _averaged(p: Predictions, seen: Floats, denominators: Floats) -> Mask:
    """The classes that F1, precision or recall is about.

    That is the positive one of two, if its score is defined. With more, those with rows or predictions.
    """
    if p.n_classes > 2:
        return seen > 0
    return np.asarray((denominators > 0) & (np.arange(len(seen)) == p.positive)[:, None])


def _precision(p: Predictions, counts: Floats) -> Floats:
    hits, sizes, predicted = _class_counts(p, counts)
    return _class_mean(hits / np.maximum(predicted, 1), _averaged(p, sizes + predicted, predicted))


def _recall(p: Predictions, counts: Floats) -> Floats:
    hits, sizes, predicted = _class_counts(p, counts)
    return _class_mean(hits / np.maximum(sizes, 1), _averaged(p, sizes + predicted, sizes))


def _class_f1(p: Predictions, counts: Floats) -> tuple[Floats, Floats, Mask]:
    """Each class's F1 and its denominator, and which classes the metric averages."""
    hits, sizes, predicted = _class_counts(p, counts)
    denominators = np.maximum(seen := sizes + predicted, 1)
    return 2 * hits / denominators, denominators, _averaged(p, seen, seen)


def _f1(p: Predictions, counts: Floats) -> Floats:
    scores, _, included = _class_f1(p, counts)
    return _class_mean(scores, included)


def _f1_losses(p: Predictions) -> Floats:
    scores, denominators, included = _class_f1(p, _once(p))
    unit = included / (denominators * max(included.sum(), 1))
    false_negative, false_positive = (2 - scores) * unit, scores * unit
    return np.asarray((p.winners != p.y) * (false_negative[p.y, 0] + false_positive[p.winners, 0]))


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
        if low_kept.any() and high_kept.any():
            yield rows[low][low_kept], negatives[low_kept], rows[high][high_kept], positives[high_kept]


def _placements(values: Floats, others: Floats, counts: Floats) -> Floats:
    """The share of `others` below each value, in each resample. A tie counts half (DeLong et al., 1988)."""
    order, below = others.argsort(), np.zeros((len(others) + 1, counts.shape[1]))
    counts[order].cumsum(axis=0, out=below[1:])
    ranked = others[order]
    twice = below[ranked.searchsorted(values, "left")] + below[ranked.searchsorted(values, "right")]
    return np.asarray(twice / (2 * below[-1]))


def _auc(p: Predictions, counts: Floats) -> Floats:
    """The mean over class pairs of the area under the ROC curve, each on the rows of its two classes."""
    total, n_pairs = np.zeros(counts.shape[1]), 0
    for low_rows, negatives, high_rows, positives in _class_pair_values(p):
        drawn, above = counts[high_rows], _placements(positives, negatives, counts[low_rows])
        total, n_pairs = total + (drawn * above).sum(axis=0) / drawn.sum(axis=0), n_pairs + 1
    return total / (n_pairs or np.nan)


def _auc_losses(p: Predictions) -> Floats:
    """A row loses the share of the other class's rows that it is ranked wrongly against."""
    losses, once, n_pairs = np.zeros((len(p.y), 1)), _once(p), 0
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
    passed = np.maximum(hits + _total_from(positives, negatives, drawn_negatives), 1)
    return hits / passed, passed


def _average_precision(p: Predictions, counts: Floats) -> Floats:
    """The mean precision of a cut at each positive row. Nothing is interpolated, so ties cannot flatter."""
    total, n_rankings = np.zeros(counts.shape[1]), 0
    for negative_rows, negatives, positive_rows, positives in _rankings(p):
        drawn = counts[positive_rows]
        precisions, _ = _precisions(negatives, positives, counts[negative_rows], drawn)
        total, n_rankings = total + (drawn * precisions).sum(axis=0) / drawn.sum(axis=0), n_rankings + 1
    return total / (n_rankings or np.nan)


def _average_precision_losses(p: Predictions) -> Floats:
    """A positive row loses what its own cut lacks, and a negative one its part in each cut that passes it."""
    losses, once, n_rankings = np.zeros((len(p.y), 1)), _once(p), 0
    for negative_rows, negatives, positive_rows, positives in _rankings(p):
        precisions, passed = _precisions(negatives, positives, once[negative_rows], once[positive_rows])
        losses[positive_rows] += (1 - precisions) / len(positives)
        losses[negative_rows] += _total_from(-negatives, -positives, precisions / passed) / len(positives)
        n_rankings += 1
    return losses[:, 0] / max(n_rankings, 1)


def _log_loss(p: Predictions, counts: Floats) -> Floats:
    assert p.probabilities is not None
    return _mean(-np.log(p.probabilities[np.arange(len(p.y)), p.y]), counts)


def _variance(p: Estimates, counts: Floats) -> Floats:
    """Of the target. NaN where it is constant."""
    centred = p.y - np.median(p.y)
    variances = _mean(centred**2, counts) - _mean(centred, counts) ** 2
    return np.where(variances > 0, variances, np.nan)


@np.errstate(over="ignore")
def _squared_errors(p: Estimates) -> Floats:
    return p.residuals**2


def _r2(p: Estimates, counts: Floats) -> Floats:
    return 1 - _mean(_squared_errors(p), counts) / _variance(p, counts)


def _r2_losses(p: Estimates) -> Floats:
    return np.nan_to_num(_squared_errors(p) / (len(p) * _variance(p, _once(p))))


def _rmse(p: Estimates, counts: Floats) -> Floats:
    return np.sqrt(_mean(_squared_errors(p), counts))


def _rmse_losses(p: Estimates) -> Floats:
    return _squared_errors(p) / (2 * len(p) * (float(_rmse(p, _once(p))[0]) or 1))


def _mae(p: Estimates, counts: Floats) -> Floats:
    return _mean(np.abs(p.residuals), counts)


def _flagged(p: Estimates, counts: Floats) -> Floats:
    return _mean(p.values < 0, counts)


METRICS: dict[str, Metric[Any]] = {
    "accuracy": Metric(
        "accuracy", lambda p, counts: _mean(p.winners == p.y, counts), lambda p: (p.winners != p.y) / len(p.y)
    ),
    "balanced_accuracy": Metric("balanced accuracy", _balanced_accuracy, _balanced_accuracy_losses),
    "f1": Metric("F1", _f1, _f1_losses),
    "auc": Metric("AUC", _auc, _auc_losses, pooled=False, fallback=0.5),
    "average_precision": Metric(
        "average precision", _average_precision, _average_precision_losses, pooled=False
    ),
    "precision": Metric("precision", _precision),
    "recall": Metric("recall", _recall),
    "log_loss": Metric("log loss", _log_loss, sign=-1),
    "r2": Metric("R²", _r2, _r2_losses),
    "rmse": Metric("RMSE", _rmse, _rmse_losses, sign=-1),
    "mae": Metric("mean absolute error", _mae, lambda p: np.abs(p.residuals) / len(p), sign=-1),
    "flagged": Metric("share of rows flagged", _flagged, sign=-1),
}


def pool(name: str, folds: Sequence[Scored]) -> Scored | None:
    """The folds as one, which suits rare classes. None if the metric is to be averaged over them.

    Each fold's margins have a scale of their own, so they are pooled only if no class is in every fold, as
    in leave-one-out.
    """
    if METRICS[name].pooled:
        return join(folds)
    if set.intersection(*(set(np.unique(fold.y).tolist()) for fold in folds)):
        return None
    pooled = join(folds)
    assert isinstance(pooled, Predictions)  # only a classifier's metrics read margins
    return replace(pooled, margins=np.concatenate([fold.margins for fold in folds]))


def score_folds(name: str, folds: Sequence[Scored]) -> float:
    """NaN if no fold defines the metric."""
    metric = METRICS[name]
    if (pooled := pool(name, folds)) is not None:
        return metric.score(pooled)
    scores = [score for score in map(metric.score, folds) if not np.isnan(score)]
    return float(np.mean(scores)) if scores else np.nan
