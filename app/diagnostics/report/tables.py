"""The report's shaded tables: the confusion matrix, and the tuning scores of C against gamma."""

import math
from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.labels import label_text
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.tuning.schemas import TuningCell
from svmd.app.learning.validation.scores import ClassScores
from svmd.app.models.schemas import Model

MAX_CLASSES = 26  # the most confused ones are shown
SHADES = 4
LONGEST_HEADING, HEADINGS_WIDTH = 16, 80  # in characters
# How much worse than the best a cell may be at each shade, darkest first.
SHADE_GAPS = (0.0025, 0.01, 0.03, 0.1)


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
    # Errors are shaded on their own scale, since they are small beside the diagonal.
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
    """Takes both classes of each cell with the most errors, so that those cells are shown."""
    cells = np.unravel_index(np.argsort(-errors, axis=None, kind="stable"), errors.shape)
    by_worst_cell = dict.fromkeys(np.column_stack(cells).ravel().tolist())
    return sorted(list(by_worst_cell)[:MAX_CLASSES])


@dataclass(frozen=True)
class ShadedCell:
    cell: TuningCell
    shade: int  # 0 to 4
    best: bool


@dataclass(frozen=True)
class HeatMap:
    Cs: list[float | None]
    gammas: list[float | None]
    squares: list[list[ShadedCell | None]]  # a row for each gamma; None where the search did not go
    statuses: set[str]


def heat_map(model: Model) -> HeatMap | None:
    if model.tuning is None:
        return None
    cells, best = model.tuning.cells, model.tuning.best
    # If epsilon was tuned too, several cells share a square. They are sorted so that the best one is kept.
    gaps = [_gap(cell, best, model.tuning.metric) for cell in cells]
    ranked = sorted(
        zip(cells, gaps, strict=True),
        key=lambda each: (each[0] == best, each[0].status == "complete", -each[1]),
    )
    squares = {
        (cell.C, cell.gamma): ShadedCell(cell, _shade(cell, gap), cell == best) for cell, gap in ranked
    }
    Cs = sorted({cell.C for cell in cells}, key=lambda C: C or 0)
    gammas = sorted({cell.gamma for cell in cells}, key=lambda gamma: gamma or 0, reverse=True)
    rows = [[squares.get((C, gamma)) for C in Cs] for gamma in gammas]
    return HeatMap(Cs, gammas, rows, {square.cell.status for square in squares.values()})


def _gap(cell: TuningCell, best: TuningCell, metric: str) -> float:
    """How much worse a cell is than the best. An error has the target's units, so its gap is relative."""
    if cell.score is None or best.score is None:
        return math.inf
    return (
        best.score - cell.score if METRICS[metric].sign > 0 else (cell.score - best.score) / (best.score or 1)
    )


def _shade(cell: TuningCell, gap: float) -> int:
    shade = sum(gap <= limit for limit in SHADE_GAPS)
    # A cell that was dropped early may have had easier folds, so it never gets the darkest shades.
    return min(shade, len(SHADE_GAPS) - 2) if cell.dropped else shade
