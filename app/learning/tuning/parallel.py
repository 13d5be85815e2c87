"""Tries a fold's cells on several cores.

On a small table a fit mostly holds the GIL, so threads do not help. Only cells that differ in C alone then
share any work, so each group of those runs in a process of its own, and gives the same values.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from svmd.app.learning.algorithms.interface import Cell, Learner, Results
from svmd.app.learning.options import Options
from svmd.app.subprocesses import Subprocesses
from svmd.solver.control import Budget, Control
from svmd.solver.svm.grid import FoldArrays
from svmd.solver.svm.grid_fold import COSTLY_FEATURES

MIN_ROWS, MAX_ROWS = 1000, 20_000  # below, a process costs more than it saves. Above, threads suffice
MAX_ENTRIES = 1 << 22  # each process gets a copy of the fold
MAX_CLASSES = 30  # a process sends back every machine's value for every cell at once


class Group(NamedTuple):
    fold: FoldArrays
    cells: list[Cell]
    time_limit: float | None


def group_cells(cells: list[Cell]) -> list[list[Cell]]:
    """Cells that differ only in C. The longest go first: the most cells, and then the largest gamma."""
    groups = defaultdict(list)
    for cell in cells:
        groups[tuple(option for option in cell if option[0] != "C")].append(cell)
    return sorted(groups.values(), key=lambda group: (len(group), group), reverse=True)


def has_many_classes(fold: FoldArrays) -> bool:
    return bool(fold.y.dtype.kind == "i" and fold.y.max() >= MAX_CLASSES)


class CellRunner:
    """Keeps its processes from fold to fold, until it is closed."""

    def __init__(self, learner: Learner[Any, Any], options: Options, cores: Callable[[], int]) -> None:
        self._learner, self._options = learner, options
        self._processes = Subprocesses(self._try_alone, cores)

    def close(self) -> None:
        self._processes.close()

    def try_cells(self, fold: FoldArrays, cells: list[Cell], control: Control) -> Results[Any]:
        groups = group_cells(cells)
        if not (self._suits_processes(fold) and min(len(groups), control.threads()) > 1):
            yield from self._learner.try_cells(fold, self._options, cells, control)
            return
        budget = Budget(control)
        waiting = (Group(fold, group, budget.part(0).time_limit) for group in groups if not budget.spent)
        for group, results in self._processes.run((group, math.inf) for group in waiting):
            part = budget.part(len(group.cells) / len(cells))
            if not isinstance(results, list):  # its process died, and the error is best raised here
                results = list(self._learner.try_cells(fold, self._options, group.cells, part))
            part.report(1)
            yield from results

    def _suits_processes(self, fold: FoldArrays) -> bool:
        narrow = isinstance(fold.X, np.ndarray) and fold.X.shape[1] + 2 <= COSTLY_FEATURES
        shares_nothing = narrow or not self._learner.shares_work
        small = MIN_ROWS <= len(fold.y) <= MAX_ROWS and fold.X.size <= MAX_ENTRIES
        return bool(shares_nothing and small and not has_many_classes(fold))

    def _try_alone(self, group: Group) -> list[tuple[Cell, Any]]:
        control = Control(group.time_limit, threads=lambda: 1)
        return list(self._learner.try_cells(group.fold, self._options, group.cells, control))
