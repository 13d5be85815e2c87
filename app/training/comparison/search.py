"""One family on one fold: choose settings within the training rows, refit, and predict the held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions
from svmd.app.learning.validation.folds import Fold
from svmd.app.learning.validation.splits import Split
from svmd.app.training.comparison.family import (
    Classifier,
    Family,
    FitContext,
    Rows,
    Settings,
    ToProbabilities,
)
from svmd.app.training.comparison.sampling import search_splits
from svmd.solver.matrices import Floats, Indices, Matrix, slices

PREDICT_BATCH_ROWS = 1000  # bounds the memory of a neighbour search

Validated: TypeAlias = tuple[Indices, Indices, Floats]  # a split's true classes, predictions and raw scores


@dataclass(frozen=True)
class FoldResult:
    predictions: Predictions
    candidate: int  # the index of the settings among the family's candidates
    settings: Settings


class FoldSearch:
    """A fold and its inner splits, which are the same for every family."""

    def __init__(
        self,
        fold: Fold,
        y: Indices,
        weights: Floats,
        n_classes: int,
        seed: int,
        splits: Sequence[Split] = (),
        positive: int = 1,
    ) -> None:
        """Without `splits` of the fold's training rows, those are shuffled."""
        self._fold, self._held_y, self._n_classes = fold, y[fold.held_rows], n_classes
        self._positive = positive
        self._rows = Rows(fold.X, fold.y, weights[fold.rows])
        self._splits = [tuple(map(self._rows.take, split)) for split in splits or search_splits(fold.y, seed)]

    def run(self, family: Family, metric: str, context: FitContext) -> FoldResult:
        candidates = family.candidates(self._rows.X)
        best, to_probabilities = self._choose(family, candidates, metric, replace(context, searching=True))
        classify = family.fit(self._rows, candidates[best], context)
        winners, values = _predict(classify, self._fold.held_X)
        probabilities = np.zeros((len(winners), self._n_classes))
        probabilities[:, self._fold.classes] = to_probabilities(values)
        smoothed = self._smooth(probabilities)
        winners = self._fold.classes[winners]
        predictions = Predictions(self._held_y, winners, self._n_classes, None, smoothed, self._positive)
        return FoldResult(predictions, best, candidates[best])

    def _choose(
        self, family: Family, candidates: list[Settings], metric: str, context: FitContext
    ) -> tuple[int, ToProbabilities]:
        """The best candidate by successive halving: only the better half so far goes on to the next split."""
        parts: list[list[Validated]] = [[] for _ in candidates]
        remaining = list(range(len(candidates)))
        for fitted, held in self._splits:
            for at in remaining:
                parts[at].append((held.y, *_predict(family.fit(fitted, candidates[at], context), held.X)))
            scored = {at: self._score(family, parts[at], metric) for at in remaining}
            ranked = sorted((-score, at) for at, (score, _) in scored.items())
            remaining = [at for _, at in ranked[: math.ceil(len(ranked) / 2)]]
        return remaining[0], scored[remaining[0]][1]

    def _score(self, family: Family, parts: list[Validated], metric: str) -> tuple[float, ToProbabilities]:
        y, winners, values = map(np.concatenate, zip(*parts, strict=True))
        to_probabilities = family.calibrate(y, values)
        smoothed = self._smooth(to_probabilities(values))
        predictions = Predictions(y, winners, self._rows.n_classes, None, smoothed, self._positive)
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
