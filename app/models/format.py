"""The stored format: a summary that lists read, and bundles that are each read only when needed."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from app.models.schemas import ModelSummary

# Raise this with any change that an earlier release would misread, and keep reading the earlier formats.
FORMAT = 1

Part: TypeAlias = Literal[
    "preparation",  # feature names, scaling and the training range
    "predictor",  # the algorithm's arrays for prediction: α, b, support vectors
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
