"""What tuning maximises, with each row's part in it, so that two cells can be compared row by row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svmd.app.learning.validation.auc import contenders, placements
from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Measure:
    score: float  # NaN if undefined
    losses: Floats  # what each row's answer takes from the score, to first order

    def deficit(self, leader: "Measure") -> float:
        """How far it trails on the same rows, in standard errors: for accuracy, McNemar's statistic.

        The error is that of swapping the two cells' answers at random, row by row. It is not centred,
        so a few rows can never look like strong evidence.
        """
        error = float(np.linalg.norm(self.losses - leader.losses))
        return (leader.score - self.score) / error if error else 0.0


def accuracy(y: Indices, winners: Indices, n_classes: int) -> Measure:
    return Measure(float(np.mean(winners == y)), (winners != y) / len(y))


def balanced_accuracy(y: Indices, winners: Indices, n_classes: int) -> Measure:
    sizes, hits = np.bincount(y, minlength=n_classes), np.bincount(y[winners == y], minlength=n_classes)
    recalls = hits[sizes > 0] / sizes[sizes > 0]
    return Measure(float(recalls.mean()), (winners != y) / (sizes[y] * len(recalls)))


def f1(y: Indices, winners: Indices, n_classes: int) -> Measure:
    """Of the later of two classes. With more, the mean over the classes that have rows or were predicted."""
    totals = np.bincount(y, minlength=n_classes) + np.bincount(winners, minlength=n_classes)
    counted = (totals > 0) & (np.arange(n_classes) >= (n_classes == 2))
    if not counted.any():
        return Measure(np.nan, np.zeros(len(y)))
    scores = 2 * np.bincount(y[winners == y], minlength=n_classes) / np.maximum(totals, 1)
    unit = counted / (np.maximum(totals, 1) * counted.sum())
    missed, false_alarm = (2 - scores) * unit, scores * unit
    return Measure(float(scores[counted].mean()), (winners != y) * (missed[y] + false_alarm[winners]))


OF_LABELS: dict[str, Callable[[Indices, Indices, int], Measure]] = {
    metric.__name__: metric for metric in (accuracy, balanced_accuracy, f1)
}


def auc(y: Indices, margins: Floats) -> Measure:
    """The mean over machines. A row loses the share of the rival's rows that it is ranked wrongly against."""
    losses, areas = np.zeros(len(y)), []
    for low_rows, negatives, high_rows, positives in contenders(y, margins):
        if np.isnan(positives[0]):  # the fold had no such machine
            continue
        above = placements(negatives, positives)
        losses[high_rows] += (1 - above) / len(positives)
        losses[low_rows] += placements(positives, negatives) / len(negatives)
        areas.append(above.mean())
    return Measure(float(np.mean(areas)), losses / len(areas)) if areas else Measure(np.nan, losses)


def mean_of_folds(folds: Sequence[Measure]) -> Measure:
    scores = [fold.score for fold in folds if not np.isnan(fold.score)]
    losses = np.concatenate([fold.losses for fold in folds])
    return Measure(float(np.mean(scores)), losses / len(scores)) if scores else Measure(np.nan, losses)
