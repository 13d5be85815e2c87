"""The stored format: a summary that lists read, and bundles that are each read only when needed."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.models.schemas import ModelSummary
from svmd.solver.matrices import Indices, Matrix, entries_per_row

# Raise this with any change that an earlier release would misread, and keep reading the earlier formats.
FORMAT = 1
VECTORS = "support_vectors"
SAMPLE_ROWS = 1000
SAMPLE_ENTRIES = 1 << 19

Part: TypeAlias = Literal[
    "preparation",  # feature names, scaling and the training range
    "predictor",  # the algorithm's arrays for prediction: α, b, w
    "vectors",  # the predictor's support vectors, if it has any: often most of a model, and often not needed
    "diagnostics",  # every training row's class, weight and margins, and each machine's certificate
    "calibration",  # each machine's sigmoid; only with parameters.probability
    "sample",  # a bounded number of prepared training rows
]


@dataclass(frozen=True)
class NewModel:
    """Already in bytes, so that the transaction that stores it is short."""

    name: str | None
    summary: ModelSummary
    parts: dict[Part, bytes]


def predictor_parts(predictor: Bundle) -> dict[Part, Bundle]:
    """`store.read_predictor` joins them again."""
    if VECTORS not in predictor.arrays:
        return {"predictor": predictor}
    rest, vectors = predictor.set_apart(VECTORS)
    return {"predictor": rest, "vectors": vectors}


def sample_part(X: Matrix, y: Indices, seed: int) -> Bundle:
    count = min(len(y), SAMPLE_ROWS, max(int(SAMPLE_ENTRIES / max(entries_per_row(X), 1)), 1))
    rows = np.sort(np.random.default_rng(seed).choice(len(y), count, replace=False))
    return Bundle(arrays={"rows": rows, "X": X[rows], "y": y[rows]})
