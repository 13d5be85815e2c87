"""The predictions of a fold's model for its held-out rows, and their stored form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.features.examples import Examples
from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms.interface import Predictor
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.learning.validation.folds import Fold
from svmd.solver.matrices import Floats, Indices
from svmd.solver.probability.calibration import fold_margins, predict_held_out
from svmd.solver.svm.grid import HeldOut


@dataclass(frozen=True, kw_only=True)
class FoldPredictions(Predictions):
    """Classes have their numbers in the whole data, even if the fold lacks one."""

    rows: Indices


@dataclass(frozen=True, kw_only=True)
class FoldEstimates(Estimates):
    rows: Indices


@dataclass(frozen=True)
class HeldOutRows:
    """Each row that a model's scores came from, in the order sent."""

    rows: Indices  # positions among the rows as sent
    folds: Indices
    y: NDArray[Any]  # as in Examples
    predictions: NDArray[Any]  # as in Answers
    values: Floats | None = None  # f(x). None with over two classes

    @classmethod
    def of(
        cls,
        folds: Sequence[FoldPredictions] | Sequence[FoldEstimates],
        examples: Examples,
        predictions: Sequence[NDArray[Any]],
    ) -> "HeldOutRows":
        """`predictions` holds each fold's."""
        rows = np.concatenate([fold.rows for fold in folds])
        order = examples.row_numbers[rows].argsort()
        return cls(
            examples.row_numbers[rows[order]],
            np.repeat(np.arange(len(folds)), list(map(len, folds)))[order],
            examples.y[rows[order]],
            np.concatenate(predictions)[order],
            None if examples.classes[2:] else np.concatenate([fold.values for fold in folds])[order],
        )

    @property
    def nbytes(self) -> int:
        return self.to_bundle().nbytes

    def to_bundle(self) -> Bundle:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        if self.predictions.dtype.kind == "f":  # a regression predicts f itself
            del arrays["predictions"]
        return Bundle(arrays=arrays)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "HeldOutRows":
        arrays = bundle.arrays
        return cls(**arrays) if "predictions" in arrays else cls(**arrays, predictions=arrays["values"])


def from_pair_values(fold: Fold, examples: Examples, held: HeldOut) -> FoldPredictions:
    y = examples.y[fold.held_rows]
    margins = fold_margins(y, held.pair_values, fold.classes, len(examples.classes))
    return _predictions(fold, examples, fold.classes[held.winners], margins)


def predict_fold(fold: Fold, examples: Examples, predictor: Predictor) -> FoldPredictions:
    y, n_classes = examples.y[fold.held_rows], len(examples.classes)
    winners, margins = predict_held_out(predictor.predict, fold.held_X, y, fold.classes, n_classes)
    return _predictions(fold, examples, winners, margins)


def _predictions(fold: Fold, examples: Examples, winners: Indices, margins: Floats) -> FoldPredictions:
    y, n_classes = examples.y[fold.held_rows], len(examples.classes)
    return FoldPredictions(y, winners, n_classes, margins, positive=examples.positive, rows=fold.held_rows)


def held_out_margins(predictions: Sequence[FoldPredictions], examples: Examples) -> Floats:
    """Every row's margins in the fold that held it out. NaN if none did."""
    margins = np.full((len(examples.y), len(examples.classes) - 1), np.nan)
    for fold in predictions:
        margins[fold.rows] = fold.margins
    return margins


def held_out_values(estimates: Sequence[FoldEstimates], examples: Examples) -> Floats:
    """Every row's f(x) in the fold that held it out. NaN if none did."""
    values = np.full(len(examples.y), np.nan)
    for fold in estimates:
        values[fold.rows] = fold.values
    return values
