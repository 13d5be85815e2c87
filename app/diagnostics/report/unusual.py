"""An anomaly detector's most unusual training rows, and the columns that make them so."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from svmd.app.data.features.interface import Record
from svmd.app.diagnostics.explanation.contributions import Attribution
from svmd.app.diagnostics.explanation.machine import MachineView
from svmd.app.diagnostics.explanation.schemas import Contribution
from svmd.app.diagnostics.explanation.summary import main_oddities
from svmd.app.diagnostics.inputs import typical_row
from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.solver.matrices import dense

EXPLAINED_ROWS, LISTED_COLUMNS = 20, 10
MAX_CONTRIBUTIONS = 200  # of one row; a LIBSVM file may have a million columns


@dataclass(frozen=True)
class UnusualRow:
    row: int | None
    score: float
    oddities: list[Contribution]


@dataclass(frozen=True)
class Unusual:
    rows: list[UnusualRow]  # lowest score first
    columns: list[tuple[str, float]]  # each one's mean share in what lowers those rows' scores
    typical: Record


@np.errstate(all="ignore")
def unusual_rows(inspected: InspectedAnomaly) -> Unusual:
    """A flagged row is a support vector, unless its weight is 0, so the model holds its values."""
    model, attribution, machine = inspected.fit.model, Attribution(inspected), MachineView(inspected, 0)
    scores, rows = inspected.fit.values[model.support_rows, 0], []
    shares: dict[str, float] = defaultdict(float)
    for place in np.argsort(scores, kind="stable")[: min(EXPLAINED_ROWS, np.count_nonzero(scores < 0))]:
        x = dense(model.support_vectors[[place]])[0]
        cells = inspected.preparation.to_record(x)
        contributions = attribution.attribute(machine, x, cells, {}, MAX_CONTRIBUTIONS)[2]
        lowering = {each.column: each.contribution for each in contributions if each.contribution < 0}
        total = sum(lowering.values())
        for column, contribution in lowering.items():
            shares[column] += contribution / total
        row = inspected.row_number(model.support_rows[place])
        rows.append(UnusualRow(row, scores[place], main_oddities(contributions)))
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)[:LISTED_COLUMNS]
    return Unusual(rows, [(name, shares[name] / len(rows)) for name in ranked], typical_row(inspected))
