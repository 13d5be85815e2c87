"""The area under the ROC curve, from the machines' decision values."""

import numpy as np

from solver.matrices import Floats, Indices
from solver.voting import class_pairs, contests, rival_column


def class_margins(classes: Indices, pair_values: Floats, n_classes: int) -> Floats:
    """f against each rival, signed for the row's class: (rows, classes − 1), from f as (rows, machines)."""
    machines, signs = contests(n_classes)
    margins: Floats = np.take_along_axis(pair_values, machines[classes], axis=1) * signs[classes]
    return margins


def auc(y: Indices, margins: Floats) -> float | None:
    """The mean over machines of the AUC on the rows of its two classes, from the `class_margins` of `y`.

    A machine counts only if both its classes have rows. If none does, there is no AUC.
    Rows of a class beyond the model's are left out.
    """
    rows = [np.flatnonzero(y == own) for own in range(margins.shape[1] + 1)]
    areas = [
        _area(-margins[rows[low], rival_column(low, high)], margins[rows[high], rival_column(high, low)])
        for low, high in class_pairs(len(rows))
        if len(rows[low]) and len(rows[high])
    ]
    return float(np.mean(areas)) if areas else None


def _area(negatives: Floats, positives: Floats) -> float:
    """The chance that a positive is above a negative. A tie counts half."""
    ranked = np.sort(negatives)
    below = ranked.searchsorted(positives, "left") + ranked.searchsorted(positives, "right")
    return float(below.mean() / (2 * len(negatives)))
