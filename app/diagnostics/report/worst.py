"""A classifier's worst training rows, over all its machines."""

from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.inspection.classifier import InspectedClassifier

WORST_ROWS = 10
RANKING_FINDINGS = ("suspect_labels", "classes_overlap")  # their rows come worst first


@dataclass(frozen=True)
class WorstRow:
    row: int | None
    label: Label
    rival: Label  # the class against which its margin is least
    margin: float
    is_suspect: bool  # whether a finding names it


def worst_rows(inspected: InspectedClassifier) -> list[WorstRow]:
    """The rows of least margin, and the first that the findings name.

    The two differ where the model misses most of a class: the findings skip that class's rows.
    """
    margins, y = inspected.machines.margins, inspected.y
    least = margins.min(axis=1)
    named = [row for each in inspected.findings if each.code in RANKING_FINDINGS for row in each.rows or []]
    assert inspected.row_numbers is not None
    suspect = np.isin(inspected.row_numbers, named)
    shown = np.isin(inspected.row_numbers, named[:WORST_ROWS])
    order = np.argsort(least, kind="stable")
    shown[order[:WORST_ROWS]] = True

    def describe(row: int) -> WorstRow:
        column = int(margins[row].argmin())
        rival = inspected.classes[column + int(column >= y[row])]
        return WorstRow(inspected.row_number(row), inspected.label(row), rival, least[row], suspect[row])

    return [describe(row) for row in order[shown[order]].tolist()]
