"""Scores a stored model on labelled rows. This blocks, so call it in a thread. Each task has a subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Engine

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.labels import Label
from svmd.app.datasets.sources.rows import read_rows
from svmd.app.diagnostics.evaluation.against import check_comparable, compare
from svmd.app.diagnostics.evaluation.evaluated import Evaluated
from svmd.app.diagnostics.evaluation.overlap import TrainingSample, hash_rows, hash_values, reuse_warning
from svmd.app.diagnostics.evaluation.rows import (
    LabelColumn,
    Labels,
    Rows,
    groups_of,
    named_like,
    prepare,
    split_labels,
)
from svmd.app.diagnostics.evaluation.schemas import (
    NO_FIGURES,
    EvaluateFileRequest,
    EvaluateRequest,
    Evaluation,
)
from svmd.app.errors import Notice, ProblemError, errors_under
from svmd.app.http.validation import refuse_given
from svmd.app.learning.metrics.scored import Estimates, Predictions
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.open_placement import open_placement

Request = EvaluateRequest | EvaluateFileRequest
Outcome = TypeVar("Outcome")

OPTIONS = {  # each with the reason why a task refuses it
    "sample_weight": "every row counts once in an evaluation",
    "delta": "only a classifier's evaluation has a bound",
    "anomaly_label": "only a model of anomalies is evaluated against marks",
}


@dataclass(frozen=True)
class Truth:
    rows: Indices  # the positions, as sent, of the rows to score
    y: NDArray[Any]  # their true answers
    warnings: list[Notice]
    unknown: list[Label] = field(default_factory=list)  # labels that the model lacks


class Evaluator(ABC, Generic[Outcome]):
    options: tuple[str, ...] = ()  # those of OPTIONS that the task takes
    needs_labels = True
    stored_values: str  # names the stored array of the training rows' f or margins

    def __init__(self, parts: ModelParts, settings: Settings) -> None:
        model, preparation = parts.model, parts.bundle("preparation")
        sample = parts.bundle("sample").arrays
        self._model, self._max_cells = model, settings.max_prepared_cells
        self._preparation = load_preparation(preparation, settings.max_prepared_cells)
        diagnostics = parts.bundle("diagnostics").arrays
        values = hash_values(diagnostics.get(self.stored_values, np.empty((0, 1))))  # an import has none
        # An import without support vectors has an invented row for its sample.
        is_made_up = not (model.n_rows or model.n_support)
        hashes = hash_rows(sample["X"][:0] if is_made_up else sample["X"])
        self._sample = TrainingSample(model.n_rows, sample["rows"], hashes, values)
        backend = open_placement(settings.device)
        self.nbytes = self._load(parts, backend) + preparation.nbytes + values.nbytes

    @abstractmethod
    def _load(self, parts: ModelParts, backend: BackendFactory) -> int:
        """Loads what predicts, and gives its size in bytes."""

    @abstractmethod
    def _read(self, labels: Labels, request: Request) -> Truth:
        """Turns the labels as sent into the task's true answers."""

    @abstractmethod
    def _predict(self, X: Matrix, truth: Truth) -> Outcome: ...

    @abstractmethod
    def _values(self, truth: Truth, outcome: Outcome) -> Floats:
        """Each row's f or margins, in the form of `stored_values`, by which training rows are recognised."""

    @abstractmethod
    def _scored(self, truth: Truth, outcome: Outcome) -> Predictions | Estimates | None:
        """The rows as the metrics take them. None if they have no labels."""

    @abstractmethod
    def _score(
        self, truth: Truth, outcome: Outcome, request: Request, reuse: Notice | None
    ) -> dict[str, Any]:
        """The fields of an Evaluation that depend on the task."""

    def evaluate(
        self,
        request: Request,
        engine: Engine | None,
        settings: Settings,
        against: "Evaluator[Any] | None" = None,
        metric: str | None = None,
    ) -> Evaluation:
        """With `against`, also compares this model with that one, by `metric`."""
        for option, reason in OPTIONS.items():
            if option not in self.options:
                refuse_given(request, [option], reason)
        if against:
            check_comparable(self._model, against._model, metric)
        elif metric is not None:
            detail = "metric does not apply: it is what against compares by. Leave it out, or send against."
            raise ProblemError("option_does_not_apply", detail, field="metric")
        by_name = isinstance(request, EvaluateRequest) and request.feature_names is not None
        rows_field = request.rows_field if isinstance(request, EvaluateRequest) else "file"
        with errors_under(rows_field, instead_of="file"):
            if against:
                return self._compare(request, engine, settings, by_name, against, metric)
            return self._evaluate_rows(self._rows(request, engine, settings), request, by_name).evaluation

    def _rows(self, request: Request, engine: Engine | None, settings: Settings) -> Rows:
        expected = [*self._model.features, *filter(None, [self._model.target])]
        text_column = None if self.needs_labels or request.target else self._preparation.text_column
        return read_rows(request, engine, settings, expected, self.needs_labels, text_column)

    def _compare(
        self,
        request: Request,
        engine: Engine | None,
        settings: Settings,
        by_name: bool,
        against: "Evaluator[Any]",
        metric: str | None,
    ) -> Evaluation:
        model, other, rows = self._model, against._model, self._rows(request, engine, settings)
        own = self._evaluate_rows(rows, request, by_name)
        labels, _ = split_labels(rows, request.target, model, self.needs_labels)
        if isinstance(labels, LabelColumn):  # both are scored on one column, whatever the other's target
            request = request.model_copy(update={"target": labels.name})
        named = None if by_name else named_like(rows, model, other)
        try:
            theirs = against._evaluate_rows(named or rows, request, by_name or named is not None)
        except ProblemError as error:
            error.problem.detail = f"For {other.title}, which against names: {error.problem.detail}"
            raise
        return compare(own, theirs, metric, groups_of(rows, (model, other)))

    def _evaluate_rows(self, rows: Rows, request: Request, by_name: bool) -> Evaluated:
        model = self._model
        labels, rows = split_labels(rows, request.target, model, self.needs_labels)
        truth = self._read(labels, request)
        # Unlabelled rows are prepared too, so that warnings and errors number the rows as sent.
        X, warnings = prepare(rows, self._preparation, by_name)
        del rows, labels
        n_skipped, hashes = X.shape[0] - len(truth.rows), hash_rows(X)[truth.rows]
        outcome = self._predict(X, truth)
        del X  # scoring needs its memory
        value_hashes = hash_values(self._values(truth, outcome))
        datasets = request.datasets if isinstance(request, EvaluateRequest) else []
        reuse = reuse_warning(self._sample, hashes, value_hashes, {*datasets} & {*(model.dataset_ids or ())})
        seen = self._sample.recognise(hashes, value_hashes)
        del hashes, value_hashes
        common = {
            "model_id": model.id,
            "n_rows": len(truth.rows),
            "n_skipped": n_skipped,
            "unknown_labels": truth.unknown,
            "warnings": [*filter(None, [reuse]), *truth.warnings, *warnings],
        }
        reply = Evaluation.model_validate(NO_FIGURES | common | self._score(truth, outcome, request, reuse))
        return Evaluated(model, reply, truth.rows, self._scored(truth, outcome), reuse, *seen)
