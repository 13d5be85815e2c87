"""Compares the predictions for new rows with those that were made in training."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from svmd.app.data.features.statistics import moments
from svmd.app.data.tables.labels import quote_label
from svmd.app.diagnostics.drift.signals import LARGE, Signal, category_signals, change, smirnov_p_values
from svmd.app.learning.tasks.answers import Answerer
from svmd.app.learning.tasks.class_answers import MAX_CLASS_VALUES
from svmd.app.models.parts import ModelParts
from svmd.solver.matrices import Floats, Matrix, dense

MAX_ROWS = 20_000
MIN_MOVE = 0.1  # of the target's standard deviation
LEVELS = {0.5: "median", 0.1: "10th percentile", 0.9: "90th percentile"}

Predicted = NDArray[Any]  # as in Answers


class PredictionComparison:
    def __init__(self, parts: ModelParts, answerer: Answerer, sample: dict[str, Any]) -> None:
        self.answerer, y = answerer, sample["y"].astype(float)[:, None]
        _, deviations = moments(y, np.ones(len(y)), np.abs(y).max(axis=0))  # y.std() may overflow
        self._least_move = MIN_MOVE * float(deviations[0])
        own = answerer.answer(self.some_rows(sample["X"])).predictions
        scores = parts.model.scores
        # Folds in time order leave out the earliest rows, and their models saw much less than this one.
        held_out = parts.held_out() if scores and scores.scheme != "time" else None
        self.source = "held_out" if held_out else "training"
        self.reference = self.some_rows(held_out.predictions) if held_out else own
        # An overfitted model answers its training rows and any others differently, even without drift.
        self.conclusive = bool(held_out) and not any(
            each.is_large for each in self.compare(self.reference, own)
        )

    def some_rows(self, rows: Any) -> Any:
        """A random choice, which bounds the work of predicting."""
        n_rows, most = rows.shape[0], min(MAX_ROWS, MAX_CLASS_VALUES // len(self.answerer.labels or [0]))
        if n_rows <= most:
            return rows
        return rows[np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))]

    def compare(self, before: Predicted, after: Predicted) -> list[Signal]:
        if (labels := self.answerer.labels) is None:
            return [self._compare_numbers(np.sort(before), np.sort(after))]
        old, new = (np.bincount(each, minlength=len(labels)) for each in (before, after))
        order = np.argsort(old, kind="stable")  # of two classes, the rarer is the one to name
        return category_signals(
            old[order], new[order], lambda at: f"{quote_label(labels[order[at]])} for", watch_rare=True
        )

    def with_limits(self, X: Matrix, features: list[int], limits: Floats) -> Predicted:
        """The predictions if those features were no higher than their limits."""
        excess = (dense(X[:, features]) - limits).clip(min=0)
        rows, places = excess.nonzero()
        surplus = csr_array((excess[rows, places], (rows, np.array(features)[places])), shape=X.shape)
        return self.answerer.answer(X - surplus).predictions

    def _compare_numbers(self, before: Floats, after: Floats) -> Signal:
        """Both are sorted."""
        values = np.concatenate([before, after])
        old, new = (each.searchsorted(values, "right") / len(each) for each in (before, after))
        distance = float(np.abs(old - new).max())
        low, high = (np.quantile(each, list(LEVELS), method="nearest") for each in (before, after))
        moves = np.abs(high / 2 - low / 2)  # halved, so as not to overflow
        at = 0 if moves[0] >= moves.max() / 4 else int(moves.argmax())
        return Signal(
            distance,
            float(smirnov_p_values(distance, len(before), len(after))),
            bool(distance >= LARGE and moves.max() >= self._least_move / 2),
            lambda: f"{list(LEVELS.values())[at]} {change(low[at], high[at])}",
        )
