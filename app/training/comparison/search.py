"""One family on one fold: choose settings within the training rows, refit, and predict the held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svmd.app.learning.metrics import METRICS, Predictions
from svmd.app.learning.validation.folds import Fold
from svmd.app.training.comparison.family import Classifier, Family, FitContext, Rows, Settings
from svmd.app.training.comparison.sampling import search_splits
from svmd.solver.matrices import Floats, Indices, Matrix, slices

PREDICT_BATCH_ROWS = 1000  # bounds the memory of a neighbour search


@dataclass(frozen=True)
class FoldResult:
    predictions: Predictions
    candidate: int  # the index of the settings among the family's candidates
    settings: Settings


class FoldSearch:
    """A fold and its inner splits, which are the same for every family."""

    def __init__(self, fold: Fold, y: Indices, weights: Floats, n_classes: int, seed: int) -> None:
        self._fold, self._held_y, self._n_classes = fold, y[fold.held_rows], n_classes
        self._rows = Rows(fold.X, fold.y, weights[fold.rows])
        self._splits = [tuple(map(self._rows.take, split)) for split in search_splits(fold.y, seed)]

    def run(self, family: Family, metric: str, context: FitContext) -> FoldResult:
        candidates = family.candidates(self._rows.X)
        searching = replace(context, searching=True)
        validated = [self._validate(family, settings, metric, searching) for settings in candidates]
        best = int(np.argmax([score for score, _ in validated]))
        classify = family.fit(self._rows, candidates[best], context)
        winners, values = _predict(classify, self._fold.held_X)
        probabilities = np.zeros((len(winners), self._n_classes))
        probabilities[:, self._fold.classes] = validated[best][1](values)
        smoothed = self._smooth(probabilities)
        predictions = Predictions(self._held_y, self._fold.classes[winners], self._n_classes, None, smoothed)
        return FoldResult(predictions, best, candidates[best])

    def _validate(
        self, family: Family, settings: Settings, metric: str, context: FitContext
    ) -> tuple[float, Callable[[Floats], Floats]]:
        parts = [
            (held.y, *_predict(family.fit(fitted, settings, context), held.X))
            for fitted, held in self._splits
        ]
        y, winners, values = map(np.concatenate, zip(*parts, strict=True))
        to_probabilities = family.calibrate(y, values)
        smoothed = self._smooth(to_probabilities(values))
        predictions = Predictions(y, winners, self._rows.n_classes, None, smoothed)
        return float(METRICS[metric].sort_keys(predictions)[0]), to_probabilities

    def _smooth(self, probabilities: Floats) -> Floats:
        """Mixes in one row's worth of the uniform distribution, so that a tree's 0 has a finite log loss."""
        if not np.isfinite(probabilities).all():
            raise ValueError("Its probabilities are not numbers, as when no feature varies or one overflows.")
        n_rows = len(self._rows.y)
        return np.asarray((n_rows * probabilities + 1 / probabilities.shape[1]) / (n_rows + 1))


def _predict(classify: Classifier, X: Matrix) -> tuple[Indices, Floats]:
    parts = [classify(X[part]) for part in slices(X.shape[0], PREDICT_BATCH_ROWS)]
    winners, values = map(np.concatenate, zip(*parts, strict=True))
    return winners, values
