"""A model loaded for prediction."""

import json
import math

import orjson
import polars as pl
from sqlalchemy import Connection

from app.algorithms.registry import ALGORITHMS
from app.calibration.calibrated import load_calibration
from app.errors import Notice, ProblemError
from app.models import store
from app.models.schemas import Model
from app.prediction.schemas import PredictRequest
from app.prediction.tally import TALLY, ModelLabels
from app.preparation.fitting import load_preparation
from app.preparation.interface import Preparation
from app.settings import Settings
from app.tables.labels import label_text
from app.tables.matrix import read_matrix
from app.tables.table import SparseTable, Table
from solver.coupling import coupling_cost
from solver.matrices import Floats, Matrix
from solver.voting import Votes

INLINE_WORK = 20_000_000  # multiply-adds: about a millisecond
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
        self._preparation = load_preparation(preparation, settings.max_prepared_cells)
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(predictor)
        self._classes = model.classes or []
        self._calibration = load_calibration(connection, model)
        coupling = coupling_cost(len(self._classes)) if self._calibration else 0
        self._row_work = self._predictor.cost_per_row + coupling + ROW_WORK
        # Written once, and by the standard library: orjson refuses integers beyond 64 bits.
        self._labels = [orjson.Fragment(json.dumps(label)) for label in self._classes]
        self.nbytes = self._predictor.nbytes + preparation.nbytes
        self.nbytes += self._calibration.to_bundle().nbytes if self._calibration else 0

    @property
    def columns(self) -> list[str]:
        return self._preparation.columns

    @property
    def preparation(self) -> Preparation:
        return self._preparation

    @property
    def row_work(self) -> int:
        """The multiply-adds of predicting one row."""
        return self._row_work - ROW_WORK

    def judge(self, X: Matrix, keep_pairs: bool) -> tuple[Votes, Floats | None, list[Notice]]:
        """For prepared rows: the votes, which are tallied, the probabilities and their warnings."""
        votes, probabilities, warnings = self._predict(X, keep_pairs)
        TALLY.add(self._tallied_as, votes.inside_margin)
        return votes, probabilities, warnings

    def is_quick(self, request: PredictRequest) -> bool:
        """Whether the answer is better worked out on the event loop than sent to a thread."""
        reading = CELL_WORK * len(request.records[0]) if request.records else 0
        return self.are_quick(len(request.X or request.records or ()), reading)

    def are_quick(self, n_rows: int, reading: int = 0) -> bool:
        return n_rows == 1 or n_rows * (self._row_work + reading) <= INLINE_WORK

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
            X, warnings = self._preparation.from_matrix(rows)
        elif request.X:
            X, warnings = self._preparation.from_matrix(read_matrix(request.X))
        else:
            X, warnings = self._preparation.from_records(request.records or [])
        votes, probabilities, disagreements = self._predict(X, request.include_pairs)
        TALLY.add(self._tallied_as, votes.inside_margin)
        pairs = votes.pair_values
        reply = {
            "model_id": self.id,
            "predictions": [self._labels[winner] for winner in votes.winners.tolist()],
            "decision_values": pairs.ravel() if pairs is not None and machines == 1 else None,
            "distances": votes.distances,
            "inside_margin": votes.inside_margin,
            "probabilities": probabilities,
            "pair_decision_values": pairs if request.include_pairs else None,
            "warnings": [warning.model_dump() for warning in (*warnings, *disagreements)],
        }
        return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)

    def answer_table(self, table: Table | SparseTable) -> tuple[pl.DataFrame, list[Notice]]:
        """A row of answers for each row, and the warnings of both reading and preparing."""
        X, warnings = self._preparation.from_table(table)
        votes, probabilities, disagreements = self._predict(X)
        TALLY.add(self._tallied_as, votes.inside_margin)
        labels = pl.Series([label_text(label) for label in self._classes])
        answers = pl.DataFrame({"prediction": labels.gather(votes.winners)})
        if len(labels) == 2 and votes.pair_values is not None:
            answers = answers.with_columns(decision_value=votes.pair_values.ravel())
        answers = answers.with_columns(distance=votes.distances, inside_margin=votes.inside_margin)
        if probabilities is not None:
            names = [f"probability_{label}" for label in labels]
            answers = answers.hstack(pl.DataFrame(probabilities, names, orient="row"))
        preparing = (each for each in warnings if each not in table.warnings)
        return answers, [*disagreements, *table.warnings, *preparing]

    def _predict(self, X: Matrix, keep_pairs: bool = False) -> tuple[Votes, Floats | None, list[Notice]]:
        if self._calibration is None:
            return self._predictor.predict(X, keep_pairs), None, []
        if X.shape[0] > (most := MOST_PROBABILITIES // len(self._classes)):
            detail = f"With its probabilities this model takes {most:,} rows at a time. Send them in parts."
            raise ProblemError("reply_too_large", detail)
        votes, probabilities = self._calibration.predict(self._predictor, X, keep_pairs)
        warnings = self._calibration.disagreements(votes.winners, probabilities, self._classes)
        return votes, probabilities, warnings
