"""Validates labels and numbers their classes. A label keeps the JSON type that it was sent with."""

import json
import math
from typing import Any, TypeAlias

import numpy as np

from svmd.app.errors import ProblemError, quote
from svmd.solver.matrices import Indices

Label: TypeAlias = Any  # a string, a number or a boolean

KINDS: dict[type, str] = {str: "a string", int: "a number", float: "a number", bool: "a boolean"}
MAX_LABEL_LENGTH = 1000
USE_REGRESSION = "To predict a number, use task=regression"
ONE_LABEL_A_ROW = (
    "That is multi-label data, and a model predicts one class for a row. "
    "Give each label a yes/no column, and train a model for each; or keep one label a row."
)
ONE_NUMBER_A_ROW = "A model predicts one number. Give each its own column, and train a model for each."
USE_ANOMALY = "To find rows that are unlike these, use task=anomaly."


def label_text(label: Label) -> str:
    return label if isinstance(label, str) else json.dumps(label)


def quote_label(label: Label) -> str:
    return quote(label_text(label))


def number_classes(labels: list[Label], max_classes: int, field: str = "y") -> tuple[list[Label], Indices]:
    """The sorted classes, and each row's position among them. `field` is y, or file for a LIBSVM file."""
    check_types(labels)
    classes, source = sorted(dict.fromkeys(labels)), "this file" if field == "file" else field
    if len(classes) == 1:
        detail = f"Every label in {source} is {quote_label(classes[0])}. Training needs at least two classes."
        raise ProblemError("one_class", f"{detail} {USE_ANOMALY}", field=field)
    if len(classes) > max_classes:
        raise ProblemError(
            "too_many_classes",
            f"There are {len(classes)} different labels in {source}, and the limit is {max_classes}. "
            f"{USE_REGRESSION}. If they are classes, raise SVMD_MAX_CLASSES.",
            field=field,
        )
    numbers = {label: number for number, label in enumerate(classes)}
    return classes, np.fromiter(map(numbers.__getitem__, labels), np.intp, len(labels))


def check_types(labels: list[Label], advice_on_lists: str = ONE_LABEL_A_ROW) -> None:
    first_kind = KINDS.get(type(labels[0]))
    for row, label in enumerate(labels):
        kind = KINDS.get(type(label))
        if label is None:
            fault = "is null. Give the row a label, or leave the row out"
        elif isinstance(label, list):
            fault = f"is a list. {advice_on_lists.removesuffix('.')}"
        elif kind is None:
            fault = "is an object. A label is a string, a number or a boolean"
        elif kind != first_kind:
            fault = f"is {kind}, but row 0 is {first_kind}. Give every label the same type"
        elif isinstance(label, float) and not math.isfinite(label):
            fault = f"is {label_text(label)}. A label must be finite"
        elif isinstance(label, str) and len(label) > MAX_LABEL_LENGTH:
            fault = f"is over {MAX_LABEL_LENGTH} characters long. Shorten it"
        else:
            continue
        raise ProblemError("invalid_label", f"y at row {row} {fault}.", field="y", row=row)
