"""Class weights, and the check that every class has some weight."""

from typing import Literal

import numpy as np

from svmd.app.data.tables.labels import Label, label_text, quote_label
from svmd.app.errors import ProblemError, quote, suggest
from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.svm.classification import balanced_weights


def weigh_classes(
    choice: Literal["balanced"] | dict[str, float] | None, classes: list[Label], y: Indices
) -> Floats:
    if choice == "balanced":
        return balanced_weights(y)
    numbers, weights = _by_spelling(classes), np.ones(len(classes))
    for text, weight in (choice or {}).items():
        if text not in numbers:
            raise _no_such_label(text, classes, "class_weight")
        weights[numbers[text]] = weight
    return weights


def find_class(text: str, classes: list[Label], field: str) -> int:
    """The position of the label that the option `field` gives as text."""
    if (number := _by_spelling(classes).get(text)) is None:
        raise _no_such_label(text, classes, field)
    return number


def check_class_weights(field: str, has_weight: Mask, classes: list[Label]) -> None:
    if not has_weight.all():
        label = quote_label(classes[has_weight.argmin()])
        detail = f"{field} gives every row of class {label} a weight of 0. Weigh them, or leave them out."
        raise ProblemError("weightless_class", detail, field=field)


def _no_such_label(text: str, classes: list[Label], field: str) -> ProblemError:
    advice = suggest(text, [label_text(label) for label in classes])
    detail = f"{field} names {quote(text)}, which is not one of the classes. {advice}"
    return ProblemError("invalid_value", detail, field=field)


def _by_spelling(classes: list[Label]) -> dict[str, int]:
    return {text: number for number, label in enumerate(classes) for text in _spellings(label)}


def _spellings(label: Label) -> list[str]:
    """1 and 1.0 are one class, and JSON writers differ over which they send. Python writes True."""
    if isinstance(label, bool):
        return [label_text(label), str(label)]
    if type(label) in (int, float) and label == int(label):
        return [label_text(label), str(int(label)), f"{int(label)}.0"]
    return [label_text(label)]
