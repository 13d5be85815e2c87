"""A model loaded to look for drift. This blocks, so call it in a thread."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy import Engine

from svmd.app.data.features.named import named_table, takes_matrix
from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.features.profile import Profile
from svmd.app.data.tables.table import Table
from svmd.app.datasets.sources.rows import LabelledMatrix, read_rows, read_upload
from svmd.app.datasets.sources.schemas import JsonSource
from svmd.app.diagnostics.drift.batch import Batch
from svmd.app.diagnostics.drift.columns import ColumnComparison, ColumnSignals
from svmd.app.diagnostics.drift.constants import compare_constants
from svmd.app.diagnostics.drift.predictions import Predicted, PredictionComparison
from svmd.app.diagnostics.drift.schemas import (
    LISTED_COLUMNS,
    ColumnDrift,
    Drift,
    DriftFileRequest,
    DriftRequest,
    PredictionDrift,
)
from svmd.app.diagnostics.drift.signals import Signal, judge
from svmd.app.diagnostics.evaluation.rows import Rows
from svmd.app.errors import Notice, ProblemError, errors_under
from svmd.app.learning.tasks.answers import Answers
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings
from svmd.solver.matrices import Matrix
from svmd.solver.open_placement import open_placement

FEW_ROWS = 100
ASSUMPTION = (
    "It assumes that the model's probabilities still hold: the mix of rows may change, but not the answer "
    "for a given row. It cannot see a change in what the columns mean, such as a wrong unit, and it is "
    "unreliable for rows unlike any in training. Only labels can confirm it."
)


class DriftDetector:
    def __init__(self, parts: ModelParts, settings: Settings) -> None:
        self._model, self.has_reference, self.nbytes = parts.model, parts.model.n_rows is not None, 0
        if not self.has_reference:
            return
        preparation, sample = parts.bundle("preparation"), parts.bundle("sample").arrays
        self._preparation = load_preparation(preparation, settings.max_prepared_cells)
        self._profile = parts.profile() or Profile.of_sample(self._preparation, sample["X"])
        answerer = parts.answerer(open_placement(settings.device))
        self._predictions = PredictionComparison(parts, answerer, sample)
        self.nbytes = preparation.nbytes + answerer.nbytes + self._predictions.reference.nbytes
        self.nbytes += 3 * self._profile.cuts.nbytes + self._profile.nonzero.nbytes

    def check(
        self, request: DriftRequest | DriftFileRequest, engine: Engine | None, settings: Settings
    ) -> Drift:
        self._require_reference()
        if isinstance(request, DriftFileRequest):
            expected = [*self._model.features, *filter(None, [self._model.target])]
            return self.compare(read_upload(request, settings, expected, self._preparation.text_column))
        source = JsonSource.model_construct(request.model_fields_set, **dict(request))
        with errors_under(source.rows_field, instead_of="file"):
            rows = read_rows(source, engine, settings, needs_y=False)
            if isinstance(rows, LabelledMatrix) and request.feature_names is not None:
                rows = self._by_name(rows)
            return self.compare(rows)

    def compare(self, rows: Rows) -> Drift:
        """There must be a row. The columns of a matrix are taken in order."""
        self._require_reference()
        batch, predictions = Batch.read(rows, self._preparation), self._predictions
        X = predictions.some_rows(batch.X)
        answers = predictions.answerer.answer(X)
        found = list(ColumnComparison(self._preparation, self._profile, self._model.n_rows or 1, batch))
        self._add_effects([column for column in found if column.moved_on], X, answers.predictions)
        constants: list[ColumnSignals] = []
        if isinstance(rows, Table):
            constants += compare_constants(self._model.columns or [], self._profile.n_rows, rows)
        n_columns = len(self._preparation.columns) + len(constants)
        judged = [(judge(column.signals, n_columns + 1), column) for column in found + constants]
        judged.sort(key=lambda pair: (pair[0].drifted, pair[0].distance), reverse=True)
        n_drifted = sum(verdict.drifted for verdict, _ in judged)
        predicted = judge(predictions.compare(predictions.reference, answers.predictions), n_columns + 1)
        if not (predictions.conclusive or n_drifted):
            predicted = replace(predicted, drifted=False)
        accuracy = _estimate_accuracy(answers)
        return Drift(
            model_id=self._model.id,
            n_rows=batch.n_rows,
            drifted=bool(n_drifted) or predicted.drifted,
            n_columns=n_columns,
            n_drifted=n_drifted,
            columns=[
                ColumnDrift(
                    name=column.name,
                    kind=column.kind,
                    n_gaps=column.n_gaps or batch.n_gaps(column.name),
                    n_unseen=column.n_unseen,
                    n_unknown_words=column.n_unknown_words,
                    **verdict.fields(column.name),
                )
                for verdict, column in judged[:LISTED_COLUMNS]
            ],
            predictions=PredictionDrift(
                reference=predictions.source,
                conclusive=predictions.conclusive,
                **predicted.fields("Predictions"),
            ),
            estimated_accuracy=accuracy,
            estimate_assumes=None if accuracy is None else ASSUMPTION,
            warnings=[*self._limits(batch.n_rows), *batch.warnings],
        )

    def _by_name(self, rows: LabelledMatrix) -> Rows:
        if rows.feature_names == self._preparation.columns and takes_matrix(self._preparation):
            return rows
        return named_table(rows.X, rows.feature_names)

    def _add_effects(self, columns: list[ColumnSignals], X: Matrix, predicted: Predicted) -> None:
        """New dates always pass the training range. That is drift only if it changes the predictions."""
        moves = [column.moved_on for column in columns if column.moved_on]
        if not moves:
            return
        numbers, features = self._preparation.encoding.numbers, [feature for feature, _ in moves]
        limits = (numbers.high[features] - numbers.shift[features]) / numbers.spread[features]
        effects = self._predictions.compare(self._predictions.with_limits(X, features, limits), predicted)
        for column, (_, move) in zip(columns, moves, strict=True):
            described = (
                replace(each, describe=partial(_describe_move, move, each, len(moves))) for each in effects
            )
            column.signals = [*described, *column.signals]

    def _limits(self, n_rows: int) -> Iterator[Notice]:
        if min(n_rows, self._profile.n_rows) < FEW_ROWS:
            message = (
                f"{n_rows:,} new rows were compared with {self._profile.n_rows:,} training rows. "
                f"With under {FEW_ROWS} of either, only a very large change can be told from chance."
            )
            yield Notice(code="few_rows_compared", message=message)
        if not self._profile.knows_gaps:
            message = (
                f"This model has no profile of its training rows, so its sample of {self._profile.n_rows:,} "
                "was used. Small changes may be missed, and a gap in numbers counts as the value filled in."
            )
            yield Notice(code="sample_compared", message=message)

    def _require_reference(self) -> None:
        if not self.has_reference:
            detail = (
                "This model was fitted elsewhere, so it has no training rows to compare with. "
                "Train it here, or evaluate it on labelled rows."
            )
            raise ProblemError("no_training_rows", detail)


def _describe_move(move: str, effect: Signal, n_moved: int) -> str:
    subject = "That" if n_moved == 1 else "With the other columns that have, that"
    outcome = (
        f"changes the predictions: {effect.describe()}"
        if effect.is_large
        else "hardly changes the predictions"
    )
    return f"{move}. It has moved on past training. {subject} {outcome}"


def _estimate_accuracy(answers: Answers) -> float | None:
    if answers.probabilities is None:
        return None
    return float(answers.probabilities[np.arange(len(answers.predictions)), answers.predictions].mean())
