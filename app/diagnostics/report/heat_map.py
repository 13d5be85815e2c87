"""The cells of a search, as a table of C against gamma that is shaded by score."""

from dataclasses import dataclass

from svmd.app.learning.tuning.schemas import TuningCell
from svmd.app.models.schemas import Model

# The most that a cell may trail the best at each shade, darkest first. Near ties matter most.
DEFICITS = (0.0025, 0.01, 0.03, 0.1)


@dataclass(frozen=True)
class Square:
    cell: TuningCell
    shade: int  # 0 to 4
    best: bool


@dataclass(frozen=True)
class HeatMap:
    Cs: list[float | None]
    gammas: list[float | None]
    squares: list[list[Square | None]]  # a row for each gamma; None where the search did not go
    statuses: set[str]


def heat_map(model: Model) -> HeatMap | None:
    if model.tuning is None:
        return None
    cells, best = model.tuning.cells, model.tuning.best
    squares = {(cell.C, cell.gamma): Square(cell, _shade(cell, best), cell == best) for cell in cells}
    Cs = sorted({cell.C for cell in cells}, key=lambda C: C or 0)
    gammas = sorted({cell.gamma for cell in cells}, key=lambda gamma: gamma or 0, reverse=True)
    rows = [[squares.get((C, gamma)) for C in Cs] for gamma in gammas]
    return HeatMap(Cs, gammas, rows, {cell.status for cell in cells})


def _shade(cell: TuningCell, best: TuningCell) -> int:
    if cell.score is None or best.score is None:
        return 0
    shade = sum(best.score - cell.score <= deficit for deficit in DEFICITS)
    # A cell that was given up may have had easier rows than the winner, and must not look its equal.
    return min(shade, len(DEFICITS) - 2) if cell.dropped else shade
