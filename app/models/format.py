"""The stored model: a JSON summary in the table `models`, and bundles of arrays that are read when needed.

Nothing is pickled. The training data is not kept, except for the support vectors and the sample.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.features.stored import needs_format_2
from svmd.app.db.bundles import Bundle
from svmd.app.models.schemas import ModelSummary
from svmd.solver.matrices import Matrix, entries_per_row

# Raise this with any change that an earlier release would misread, and keep reading the earlier formats.
FORMAT = 2  # the newest that this release reads. `format_of` gives the one to write
VECTORS = "support_vectors"
SAMPLE_ROWS = 1000  # the sample serves explanations, the report's plots, and recognising training rows
SAMPLE_ENTRIES = 1 << 19  # wide rows make the sample smaller

Part: TypeAlias = Literal[
    "preparation",  # how each column is read and encoded, and the training range
    "predictor",  # the kernel, α, b, ‖w‖, and w if linear; or AdaBoost's trees
    "vectors",  # the support vectors or landmarks: often most of a model, and not needed to predict with w
    "diagnostics",  # each training row's target, weight and margins or f; the certificates; the findings
    "calibration",  # each machine's sigmoid; only with parameters.probability
    "held_out",  # each scored row's fold, target, prediction and f; only with scores, and not from 0.1.0
    "profile",  # how each column was distributed, to measure drift from; not from 0.1.0
    "sample",  # a bounded number of prepared training rows
]


@dataclass(frozen=True)
class NewModel:
    """Already serialised, so that the transaction that stores it is short."""

    name: str | None
    summary: ModelSummary
    parts: dict[Part, bytes]
    format: int

    @classmethod
    def of(cls, name: str | None, summary: ModelSummary, parts: dict[Part, Bundle]) -> "NewModel":
        data = {part: bundle.to_bytes() for part, bundle in parts.items()}
        return cls(name, summary, data, format_of(summary, parts["preparation"]))


def format_of(summary: ModelSummary, preparation: Bundle) -> int:
    """The earliest format that holds the model, so that an earlier release opens whatever it can."""
    parameters = summary.parameters
    new_form = summary.task != "classification" or parameters.multiclass == "ovr"
    new_option = parameters.nu or parameters.landmarks or summary.has_rule
    return 2 if new_form or new_option or needs_format_2(preparation.facts) else 1


def predictor_parts(predictor: Bundle) -> dict[Part, Bundle]:
    """Splits off the support vectors. `ModelParts.predictor` joins them again."""
    if VECTORS not in predictor.arrays:
        return {"predictor": predictor}
    rest, vectors = predictor.split_off(VECTORS)
    return {"predictor": rest, "vectors": vectors}


def sample_part(X: Matrix, y: NDArray[Any], seed: int) -> Bundle:
    count = min(len(y), SAMPLE_ROWS, max(int(SAMPLE_ENTRIES / max(entries_per_row(X), 1)), 1))
    rows = np.sort(np.random.default_rng(seed).choice(len(y), count, replace=False))
    return Bundle(arrays={"rows": rows, "X": X[rows], "y": y[rows]})
