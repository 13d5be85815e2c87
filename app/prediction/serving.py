"""A model loaded for prediction."""

import json
import math
from typing import Any

import numpy as np
import orjson
from sqlalchemy import Connection

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.matrix import read_matrix
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.models import store
from svmd.app.models.schemas import Model
from svmd.app.prediction.counters import COUNTERS, ModelLabels
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.one_vs_one import Votes
from svmd.solver.probability.coupling import coupling_cost

# A request within these limits takes about a millisecond at most, so it runs on the event loop.
INLINE_TEXT_BYTES = 64 << 10
INLINE_WORK = 20_000_000  # multiply-adds
ROW_WORK = 5_000  # reading and writing a row, in multiply-adds
CELL_WORK = 50_000  # reading a cell of a record
MAX_PAIR_VALUES = 1 << 24
MAX_PROBABILITIES = 1 << 25


class ServedModel:
    def __init__(self, connection: Connection, model: Model, settings: Settings) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_predictor(connection, model.id)
        self.id, self.summary = model.id, model
        self._metric_labels = ModelLabels(model.id, model.name or "", str(model.version or ""))
        self.preparation = load_preparation(preparation, settings.max_prepared_cells)
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(predictor)
        self._classes = model.classes or []
        self._calibration = store.read_calibration(connection, model)
        coupling = coupling_cost(len(self._classes)) if self._calibration else 0
        self._row_work = self._predictor.cost_per_row + coupling + ROW_WORK
        # Serialised once, with the standard library because orjson rejects integers beyond 64 bits.
        self._labels = np.array([orjson.Fragment(json.dumps(label)) for label in self._classes], object)
        self.nbytes = self._predictor.nbytes + preparation.nbytes
        self.nbytes += self._calibration.to_bundle().nbytes if self._calibration else 0

    def runs_inline(self, n_rows: int, n_columns: int = 0, text_bytes: int = 0) -> bool:
        """Whether a prediction is cheap enough to run on the event loop instead of in a thread.

        For records, also pass the number of columns and the body's size, since a cell may be a long text.
        """
        work = n_rows * (self._row_work + CELL_WORK * n_columns)
        return text_bytes <= INLINE_TEXT_BYTES and (n_rows == 1 or work <= INLINE_WORK)

    def predict(self, X: Matrix, keep_pairs: bool = False) -> tuple[Votes, Floats | None, list[Notice]]:
        """Returns the votes, probabilities and warnings for prepared rows, and updates the counters."""
        if self._calibration is None:
            votes, probabilities, warnings = self._predictor.predict(X, keep_pairs), None, []
        elif X.shape[0] > (limit := MAX_PROBABILITIES // len(self._classes)):
            detail = f"With its probabilities this model takes {limit:,} rows at a time. Send them in parts."
            raise ProblemError("reply_too_large", detail)
        else:
            votes, probabilities = self._calibration.predict(self._predictor, X, keep_pairs)
            warnings = self._calibration.disagreements(votes.winners, probabilities, self._classes)
        COUNTERS.add(self._metric_labels, votes.inside_margin)
        return votes, probabilities, warnings

    def reply_to(self, request: PredictRequest, rows: Floats | None = None) -> dict[str, Any]:
        """The fields of a Prediction, with arrays in place of lists.

        `rows` is the request's X, if `read_matrix_body` has already parsed it.
        """
        n_rows = len(request.X or request.records or ()) if rows is None else len(rows)
        machines = math.comb(len(self._labels), 2)
        if request.include_pairs and n_rows * machines > MAX_PAIR_VALUES:
            detail = f"With include_pairs this model takes {MAX_PAIR_VALUES // machines} rows at a time."
            raise ProblemError("reply_too_large", detail, field="include_pairs")
        if rows is not None:
            X, warnings = self.preparation.from_matrix(rows)
        elif request.X:
            X, warnings = self.preparation.from_matrix(read_matrix(request.X))
        else:
            X, warnings = self.preparation.from_records(request.records or [])
        votes, probabilities, disagreements = self.predict(X, request.include_pairs)
        pairs = votes.pair_values
        return {
            "model_id": self.id,
            "predictions": self._labels.take(votes.winners),
            "decision_values": pairs.ravel() if pairs is not None and machines == 1 else None,
            "distances": votes.distances,
            "inside_margin": votes.inside_margin,
            "probabilities": probabilities,
            "pair_decision_values": pairs if request.include_pairs else None,
            "warnings": list(map(Notice.model_dump, warnings + disagreements)),
        }
