"""A model loaded for prediction."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson

from svmd.app.data.features.named import from_named_matrix, takes_matrix
from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.matrix import read_matrix
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.tasks.answers import Answers
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.models.parts import ModelParts
from svmd.app.prediction.counters import COUNTERS, ModelLabels
from svmd.app.prediction.least_sure import check_has_boundary, least_sure_rows
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.open_placement import open_placement

# A request within these limits takes about a millisecond at most, so it runs on the event loop.
INLINE_TEXT_BYTES = 64 << 10
INLINE_WORK = 20_000_000  # multiply-adds
ROW_WORK = 5_000  # reading and writing a row, in multiply-adds
CELL_WORK = 50_000  # reading a cell of a record
MAX_PAIR_VALUES = 1 << 24


class ServedModel:
    def __init__(self, parts: ModelParts, settings: Settings) -> None:
        model, preparation = parts.model, parts.bundle("preparation")
        self.id, self.summary, self.task = model.id, model, TASKS[model.task]
        self._metric_labels = ModelLabels.of(model)
        self.preparation = load_preparation(preparation, settings.max_prepared_cells)
        self.answerer = parts.answerer(open_placement(settings.device))
        self._row_work = self.answerer.cost_per_row + ROW_WORK
        terms_a_word = max((words.terms_a_word for words in self.preparation.encoding.words), default=1)
        self._inline_text_bytes = INLINE_TEXT_BYTES // terms_a_word
        # Serialised once, with the standard library because orjson rejects integers beyond 64 bits.
        labels = [orjson.Fragment(json.dumps(label)) for label in self.answerer.labels or ()]
        self.json_labels = labels or None
        self._labels = np.array(labels, object) if labels else None
        self.nbytes = self.answerer.nbytes + preparation.nbytes

    def runs_inline(self, n_rows: int, n_columns: int = 0, text_bytes: int = 0) -> bool:
        """Whether a prediction is cheap enough to run on the event loop instead of in a thread.

        For records, also pass the number of columns and the body's size, since a cell may be a long text.
        """
        work = n_rows * (self._row_work + CELL_WORK * n_columns)
        return text_bytes <= self._inline_text_bytes and (n_rows == 1 or work <= INLINE_WORK)

    def matrix_runs_inline(self, n_rows: int, names: list[str] | None) -> bool:
        """Named columns that the model does not read as numbers go through a table, which is slower."""
        return self.runs_inline(n_rows) and (not names or takes_matrix(self.preparation))

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Answers:
        """Answers prepared rows, and updates the counters."""
        answers = self.answerer.answer(X, keep_pairs)
        COUNTERS.add(self._metric_labels, answers.predictions, self.answerer.watched(answers))
        return answers

    def reply_to(
        self,
        request: PredictRequest,
        rows: Floats | None = None,
        log: Callable[[Answers], None] | None = None,
    ) -> dict[str, Any]:
        """The fields of a Prediction, with arrays in place of lists.

        `rows` is the request's X, if `read_matrix_body` has already parsed it.
        """
        if request.include_pairs:
            self.check_pairs(len(request.X or request.records or ()) if rows is None else len(rows))
        if rows is None and request.X:
            rows = read_matrix(request.X)
        if rows is None:
            X, warnings = self.preparation.from_records(request.records or [])
        elif request.feature_names:
            X, warnings = from_named_matrix(self.preparation, rows, request.feature_names)
        else:
            X, warnings = self.preparation.from_matrix(rows)
        del rows  # it may be large, and the prediction takes memory too
        return self.reply_to_prepared(request, X, warnings, log)

    def reply_to_prepared(
        self,
        request: PredictRequest,
        X: Matrix,
        warnings: list[Notice],
        log: Callable[[Answers], None] | None = None,
    ) -> dict[str, Any]:
        if request.least_sure:
            check_has_boundary(self.summary, self.answerer)
        answers = self.predict(X, request.include_pairs)
        if log:
            log(answers)
        notices = [*warnings, *answers.warnings]
        predictions: Any = answers.predictions
        if (labels := self._labels) is not None:  # orjson writes a list faster than an array of objects
            predictions = [labels[predictions.item()]] if len(predictions) == 1 else labels.take(predictions)
        return {
            "model_id": self.id,
            "predictions": predictions,
            "decision_values": answers.decision_values,
            "distances": answers.distances,
            "inside_margin": answers.inside_margin,
            "probabilities": answers.probabilities,
            "pair_decision_values": answers.pair_decision_values,
            "class_scores": answers.class_scores,
            "lower": answers.lower,
            "upper": answers.upper,
            "least_sure": self._least_sure(request.least_sure, X, answers) if request.least_sure else None,
            "warnings": list(map(Notice.model_dump, notices)) if notices else [],
        }

    def _least_sure(self, count: int, X: Matrix, answers: Answers) -> list[dict[str, Any]]:
        assert self._labels is not None
        assert answers.distances is not None
        labels, distances = self._labels, answers.distances
        return [
            {"row": row, "prediction": labels[answers.predictions[row]], "distance": float(distances[row])}
            for row in least_sure_rows(count, self.summary, self.answerer, X, answers).tolist()
        ]

    def check_pairs(self, n_rows: int) -> None:
        self.task.require("pairs", "include_pairs")
        (n_pairs,) = self.answerer.outputs["pair_decision_values"]
        if n_rows * n_pairs > MAX_PAIR_VALUES:
            detail = f"With include_pairs this model takes {MAX_PAIR_VALUES // n_pairs} rows at a time."
            raise ProblemError("reply_too_large", detail, field="include_pairs")
