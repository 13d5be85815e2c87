"""Measures how much a score drops when folds respect a suspected dependence.

One model learns from a random part of a sample, and stands for shuffled folds. Others, of as many rows, learn
from folds that respect the dependence. They are compared on the rows that both kinds held out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions, join
from svmd.app.learning.tuning.trial import Measure
from svmd.app.learning.validation.folds import Fold
from svmd.app.training.cross_validation import predict_fold
from svmd.app.training.dependence.suspect import Rows, Suspect
from svmd.app.training.input import TrainingInput
from svmd.solver.control import Budget
from svmd.solver.matrices import Indices, Mask

# The metrics that a drop is judged by, with their formats. Balanced accuracy shows one among rare classes.
FORMATS = {"accuracy": ".0%", "balanced_accuracy": ".0%", "r2": ".2f"}
# A drop matters from LARGE_DROP up, and from SMALL_DROP if it at least doubles the errors.
LARGE_DROP, SMALL_DROP = 0.08, 0.03
MIN_STANDARD_ERRORS = 2  # the test of likeness has already shown the dependence, far more strictly
MIN_SCORED_ROWS = 15


@dataclass(frozen=True)
class Drop:
    metric: str
    shuffled: float
    respected: float
    n_training_rows: int
    n_scored_rows: int

    def describe(self) -> str:
        form = FORMATS[self.metric]
        return (
            f"In a check with models of {self.n_training_rows:,} rows, {METRICS[self.metric].title} on the "
            f"same {self.n_scored_rows:,} held-out rows is {self.shuffled:{form}} with shuffled folds, but "
            f"{self.respected:{form}}"
        )


def find_drop(data: TrainingInput, rows: Rows, suspect: Suspect, size: int, budget: Budget) -> Drop | None:
    """None unless the drop matters and is beyond noise. It is measured on at most `size` rows."""
    sample, folds = suspect.split(rows, size)
    strata, n_training = data.examples.strata[sample], len(folds[0][0])
    drawn = np.random.default_rng([rows.seed, 1]).permutation(len(sample))[:n_training]
    usable = []
    for training, held in folds:
        held = held[~np.isin(held, drawn) & np.isin(strata[held], strata[drawn])]
        if len(held):
            usable.append((training, held))
    if sum(len(held) for _, held in usable) < MIN_SCORED_ROWS:
        return None

    def predict(features: Mask, training: Indices, held: Indices) -> Any:
        return _predict(data, rows, features, sample[training], sample[held], budget)

    scored = np.concatenate([held for _, held in usable])
    shuffled = predict(suspect.shuffled_features, drawn, scored)
    respected = join([predict(suspect.features, training, held) for training, held in usable])
    for metric in filter(FORMATS.__contains__, data.task.metrics):
        high, low = Measure.of(metric, shuffled), Measure.of(metric, respected)
        if _matters(high, low) and low.deficit(high) >= MIN_STANDARD_ERRORS:
            return Drop(metric, high.score, low.score, n_training, len(scored))
    return None


def _predict(
    data: TrainingInput, rows: Rows, features: Mask, training: Indices, held: Indices, budget: Budget
) -> Any:
    """The rows stay as they were prepared for the whole model, which favours neither kind of fold."""
    examples, kept = data.examples, np.flatnonzero(features)
    classes, y = np.unique(examples.strata[training], return_inverse=True)
    if examples.classes and len(classes) == 1:  # no model can be fitted, and any would answer with that class
        return Predictions(examples.y[held], np.full(len(held), classes[0]), len(examples.classes))
    X, held_X = (rows.X[part] if features.all() else rows.X[part][:, kept] for part in (training, held))
    fold = Fold(training, X, y if examples.classes else examples.y[training], classes, held, held_X)
    return predict_fold(data, fold, budget.part(0))


def _matters(high: Measure, low: Measure) -> bool:
    """An R² of 0 or less already shows a useless model, so a drop from it does not matter."""
    drop = high.score - low.score
    return high.score > 0 and (drop >= LARGE_DROP or drop >= max(SMALL_DROP, 1 - high.score))
