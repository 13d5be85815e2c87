"""A model loaded for prediction."""

import json
import math

import numpy as np
import orjson
from sqlalchemy import Connection

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.matrix import read_matrix
from svmd.app.errors import Notice, ProblemError
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.models import store
from svmd.app.models.schemas import Model
from svmd.app.prediction.counters import TALLY, ModelLabels
from svmd.app.prediction.schemas import PredictRequest
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.one_vs_one import Votes
from svmd.solver.probability.coupling import coupling_cost

# Up to these, the event loop is held for about a millisecond, and a hop to a thread would not pay.
INLINE_TEXT_BYTES = 64 << 10
INLINE_WORK = 20_000_000  # multiply-adds
ROW_WORK = 5_000  # reading and writing a row, in multiply-adds
CELL_WORK = 50_000  # reading a cell of a record
MOST_PAIR_VALUES = 1 << 24
MOST_PROBABILITIES = 1 << 25


class ServedModel:
    def __init__(self, connection: Connection, model: Model, settings: Settings) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_predictor(connection, model.id)
        self.id, self.summary = model.id, model
        self._tallied_as = ModelLabels(model.id, model.name or "", str(model.version or ""))
        self.preparation = load_preparation(preparation, settings.max_prepared_cells)
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(predictor)
        self._classes = model.classes or []
        self._calibration = store.read_calibration(connection, model)
        coupling = coupling_cost(len(self._classes)) if self._calibration else 0
        self._row_work = self._predictor.cost_per_row + coupling + ROW_WORK
        # Written once, and by the standard library: orjson refuses integers beyond 64 bits.
        self._labels = np.array([orjson.Fragment(json.dumps(label)) for label in self._classes], object)
        self.nbytes = self._predictor.nbytes + preparation.nbytes
        self.nbytes += self._calibration.to_bundle().nbytes if self._calibration else 0

    def is_quick(self, n_rows: int, n_columns: int = 0, text_bytes: int = 0) -> bool:
        """Whether the answer is better worked out on the event loop than sent to a thread.

        Rows that are not a matrix also give their columns and their size, as one cell may be a long text.
        """
        work = n_rows * (self._row_work + CELL_WORK * n_columns)
        return text_bytes <= INLINE_TEXT_BYTES and (n_rows == 1 or work <= INLINE_WORK)

    def judge(self, X: Matrix, keep_pairs: bool = False) -> tuple[Votes, Floats | None, list[Notice]]:
        """For prepared rows: the votes, which are tallied, the probabilities and their warnings."""
        if self._calibration is None:
            votes, probabilities, warnings = self._predictor.predict(X, keep_pairs), None, []
        elif X.shape[0] > (most := MOST_PROBABILITIES // len(self._classes)):
            detail = f"With its probabilities this model takes {most:,} rows at a time. Send them in parts."
            raise ProblemError("reply_too_large", detail)
        else:
            votes, probabilities = self._calibration.predict(self._predictor, X, keep_pairs)
            warnings = self._calibration.disagreements(votes.winners, probabilities, self._classes)
        TALLY.add(self._tallied_as, votes.inside_margin)
        return votes, probabilities, warnings

    def answer(self, request: PredictRequest, rows: Floats | None = None) -> bytes:
        """A Prediction as JSON, written straight from the arrays. orjson turns NaN into null.

        `rows` is the request's X, if that has been read apart from it.
        """
        n_rows = len(request.X or request.records or ()) if rows is None else len(rows)
        machines = math.comb(len(self._labels), 2)
        if request.include_pairs and n_rows * machines > MOST_PAIR_VALUES:
            detail = f"With include_pairs this model takes {MOST_PAIR_VALUES // machines} rows at a time."
            raise ProblemError("reply_too_large", detail, field="include_pairs")
        if rows is not None:
            X, warnings = self.preparation.from_matrix(rows)
        elif request.X:
            X, warnings = self.preparation.from_matrix(read_matrix(request.X))
        else:
            X, warnings = self.preparation.from_records(request.records or [])
        votes, probabilities, disagreements = self.judge(X, request.include_pairs)
        pairs = votes.pair_values
        reply = {
            "model_id": self.id,
            "predictions": self._labels.take(votes.winners).tolist(),
            "decision_values": pairs.ravel() if pairs is not None and machines == 1 else None,
            "distances": votes.distances,
            "inside_margin": votes.inside_margin,
            "probabilities": probabilities,
            "pair_decision_values": pairs if request.include_pairs else None,
            "warnings": list(map(Notice.model_dump, warnings + disagreements)),
        }
        return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
