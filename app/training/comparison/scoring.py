"""Scores of held-out answers, for many resamples of the rows at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import class_pairs


@dataclass(frozen=True)
class FamilyAnswers:
    """Of one family on rows that it had not seen."""

    y: Indices
    winners: Indices
    probabilities: Floats  # (rows, classes), none of them 0

    @classmethod
    def join(cls, parts: Sequence["FamilyAnswers"]) -> "FamilyAnswers":
        return cls(
            np.concatenate([part.y for part in parts]),
            np.concatenate([part.winners for part in parts]),
            np.concatenate([part.probabilities for part in parts]),
        )


def score(answers: FamilyAnswers, metric: str) -> float:
    return float(METRICS[metric](answers, np.ones((len(answers.y), 1)))[0])


def merits(answers: FamilyAnswers, metric: str, counts: Floats | None = None) -> Floats:
    """The metric, signed so that more is better. `counts` (rows, resamples) says how often a row is drawn.

    They are rounded, so that scores which differ only by the order of a sum are tied.
    """
    values = METRICS[metric](answers, np.ones((len(answers.y), 1)) if counts is None else counts)
    return np.round(-values if metric == "log_loss" else values, 12)


def _accuracy(answers: FamilyAnswers, counts: Floats) -> Floats:
    return _mean(answers.winners == answers.y, counts)


def _log_loss(answers: FamilyAnswers, counts: Floats) -> Floats:
    return _mean(-np.log(answers.probabilities[np.arange(len(answers.y)), answers.y]), counts)


def _balanced_accuracy(answers: FamilyAnswers, counts: Floats) -> Floats:
    hits, sizes, _ = _tallies(answers, counts)
    present = np.unique(answers.y)
    return np.asarray((hits[present] / sizes[present]).mean(axis=0))


def _f1(answers: FamilyAnswers, counts: Floats) -> Floats:
    hits, sizes, predicted = _tallies(answers, counts)
    each = 2 * hits / np.maximum(sizes + predicted, 1)
    return np.asarray(each[1] if len(each) == 2 else each[np.unique(answers.y)].mean(axis=0))


def _auc(answers: FamilyAnswers, counts: Floats) -> Floats:
    """Each pair of classes is judged on its own rows, by the odds between the two."""
    probabilities, present = answers.probabilities, np.unique(answers.y)
    rows = [np.flatnonzero(answers.y == each) for each in present]
    total, pairs = np.zeros(counts.shape[1]), class_pairs(len(present))
    for low, high in pairs:
        negatives, positives = (
            probabilities[rows[side], present[high]] / probabilities[rows[side], present[low]]
            for side in (low, high)
        )
        order, drawn = np.argsort(negatives), counts[rows[high]]
        passed = np.zeros((len(order) + 1, counts.shape[1]))
        np.cumsum(counts[rows[low][order]], axis=0, out=passed[1:])
        ranked = negatives[order]
        below = (
            passed[ranked.searchsorted(positives, "left")] + passed[ranked.searchsorted(positives, "right")]
        )
        total += (drawn * below).sum(axis=0) / (2 * passed[-1] * drawn.sum(axis=0))
    return total / len(pairs) if pairs else total + 0.5  # one class alone can show no more than chance


def _mean(terms: np.ndarray, counts: Floats) -> Floats:
    return np.asarray(np.einsum("r,rb->b", terms.astype(float), counts) / counts.sum(axis=0))


def _tallies(answers: FamilyAnswers, counts: Floats) -> tuple[Floats, Floats, Floats]:
    """For each class and resample: its rows that were found, all its rows, and the rows predicted as it."""
    n_rows, n_classes = answers.probabilities.shape

    def by_class(classes: Indices, terms: Floats) -> Floats:
        return np.asarray(csr_array((terms, (classes, np.arange(n_rows))), (n_classes, n_rows)) @ counts)

    right, ones = (answers.winners == answers.y).astype(float), np.ones(n_rows)
    return by_class(answers.y, right), by_class(answers.y, ones), by_class(answers.winners, ones)


METRICS = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
    "auc": _auc,
    "log_loss": _log_loss,
}
