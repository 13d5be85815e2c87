"""The area under the ROC curve, from the machines' decision values."""

from collections.abc import Iterator

import numpy as np

from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import class_pairs, rival_column


def auc(y: Indices, margins: Floats) -> float | None:
    """The mean over machines of the AUC on the rows of its two classes, from the `class_margins` of `y`.

    A machine counts only if both its classes have rows. If none does, there is no AUC.
    Rows of a class beyond the model's are left out.
    """
    areas = [placements(negatives, positives).mean() for _, negatives, _, positives in contenders(y, margins)]
    return float(np.mean(areas)) if areas else None


def contenders(y: Indices, margins: Floats) -> Iterator[tuple[Indices, Floats, Indices, Floats]]:
    """For each machine that counts: the rows of its negative class and f on them, then the positive's."""
    rows = [np.flatnonzero(y == own) for own in range(margins.shape[1] + 1)]
    for low, high in class_pairs(len(rows)):
        if len(rows[low]) and len(rows[high]):
            negatives = -margins[rows[low], rival_column(low, high)]
            yield rows[low], negatives, rows[high], margins[rows[high], rival_column(high, low)]


def placements(others: Floats, values: Floats) -> Floats:
    """For each value, the share of the others that are below it. A tie counts half."""
    ranked = np.sort(others)
    return (ranked.searchsorted(values, "left") + ranked.searchsorted(values, "right")) / (2 * len(others))
