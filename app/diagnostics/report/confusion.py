"""The confusion matrix of cross-validation, cut to a size that can be read."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.labels import label_text
from svmd.app.learning.validation.scores import ClassScores
from svmd.app.models.schemas import Model

MOST_CLASSES = 26
SHADES = 4
LONGEST_HEADING, HEADINGS_WIDTH = 16, 80  # in characters


@dataclass(frozen=True)
class Confusion:
    classes: list[ClassScores]
    counts: list[list[int]]
    shades: list[list[int]]  # 0 to SHADES
    numbered: bool  # whether the labels are too long to head the columns


def confusion(model: Model) -> Confusion | None:
    if model.validation is None:
        return None
    counts = np.array(model.validation.confusion_matrix)
    errors = counts - np.diag(counts.diagonal())
    shown = _most_confused(errors)
    within = np.ix_(shown, shown)
    # Errors have a scale of their own, or beside the diagonal they would all be pale.
    sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    strength = errors / sizes / max((errors / sizes).max(), 0.1) + (counts - errors) / sizes
    classes = [model.validation.per_class[at] for at in shown]
    lengths = [len(label_text(each.label)) for each in classes]
    return Confusion(
        classes=classes,
        counts=counts[within].tolist(),
        shades=np.ceil(SHADES * strength[within]).astype(int).tolist(),
        numbered=max(lengths) > LONGEST_HEADING or sum(lengths) > HEADINGS_WIDTH,
    )


def _most_confused(errors: np.ndarray) -> list[int]:
    """Classes are taken in pairs, so that the worst cells are among those shown."""
    cells = np.unravel_index(np.argsort(-errors, axis=None, kind="stable"), errors.shape)
    by_worst_cell = dict.fromkeys(np.column_stack(cells).ravel().tolist())
    return sorted(list(by_worst_cell)[:MOST_CLASSES])
