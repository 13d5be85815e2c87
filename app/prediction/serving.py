"""A model loaded for prediction."""

import json
import math

import orjson
from sqlalchemy import Connection

from app.algorithms.registry import ALGORITHMS
from app.errors import ProblemError
from app.models import store
from app.models.schemas import Model
from app.tables.matrix import read_matrix
from app.tables.preparation import Preparation

INLINE_WORK = 2_000_000  # multiply-adds: about a millisecond
ROW_WORK = 5_000  # reading and writing a row, in multiply-adds
MOST_PAIR_VALUES = 1 << 24


class ServedModel:
    def __init__(self, connection: Connection, model: Model) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_part(connection, model.id, "predictor")
        self._id = model.id
        self._preparation = Preparation.from_bundle(preparation)
        self._predictor = ALGORITHMS[model.algorithm].load_predictor(predictor)
        # Written once, and by the standard library: orjson refuses integers beyond 64 bits.
        self._labels = [orjson.Fragment(json.dumps(label)) for label in model.classes or []]
        self.nbytes = self._predictor.nbytes + preparation.nbytes

    def is_quick(self, n_rows: int) -> bool:
        """Whether the answer is better worked out on the event loop than sent to a thread."""
        return n_rows == 1 or n_rows * (self._predictor.cost_per_row + ROW_WORK) <= INLINE_WORK

    def answer(self, rows: list[list[float]], include_pairs: bool) -> bytes:
        """A Prediction as JSON, written straight from the arrays. orjson turns NaN into null."""
        machines = math.comb(len(self._labels), 2)
        if include_pairs and len(rows) * machines > MOST_PAIR_VALUES:
            detail = f"With include_pairs this model takes {MOST_PAIR_VALUES // machines} rows at a time."
            raise ProblemError("reply_too_large", detail, field="include_pairs")
        X = read_matrix(rows)
        verdict = self._predictor.predict(self._preparation.apply(X), include_pairs)
        pairs = verdict.pair_values
        reply = {
            "model_id": self._id,
            "predictions": [self._labels[winner] for winner in verdict.winners.tolist()],
            "decision_values": pairs.ravel() if pairs is not None and machines == 1 else None,
            "distances": verdict.distances,
            "inside_margin": verdict.inside_margin,
            "pair_decision_values": pairs if include_pairs else None,
            "warnings": [warning.model_dump() for warning in self._preparation.warnings(X)],
        }
        return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY)
