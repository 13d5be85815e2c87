"""Fits one fold at many cells of a grid, with any learner."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

from svmd.app.learning.algorithms.interface import Algorithm
from svmd.app.learning.options import Options, override
from svmd.solver.control import Budget, Control
from svmd.solver.errors import SolverError
from svmd.solver.svm.grid import FoldArrays, HeldOut

TUNABLE = ("C", "gamma")  # each has an option <name>_grid, and a field in TuningCell

Cell: TypeAlias = tuple[tuple[str, float], ...]  # a point of the grid: each tuned option's name and value
Results: TypeAlias = Iterator[tuple[Cell, HeldOut | SolverError]]


@runtime_checkable
class SharesWork(Protocol):
    """A learner that fits many cells faster together than one at a time."""

    def try_cells(
        self, fold: FoldArrays, options: Options, cells: Sequence[Cell], control: Control
    ) -> Results: ...


def tunable(algorithm: Algorithm, options: Options) -> tuple[str, ...]:
    """The tunable options that have an effect on this request."""
    unused = algorithm.unused_options(options)
    return tuple(name for name in TUNABLE if name in algorithm.options and name not in unused)


def try_cells(
    algorithm: Algorithm, fold: FoldArrays, options: Options, cells: Sequence[Cell], control: Control
) -> Results:
    """Yields each cell's held-out values or error, in any order. Cells that run out of time are left out."""
    if isinstance(algorithm, SharesWork):
        yield from algorithm.try_cells(fold, options, cells, control)
        return
    assert fold.weights is not None
    budget = Budget(control)
    for cell in cells:
        chosen = override(options, dict(cell))
        try:
            fitted = algorithm.fit(fold.X, fold.y, fold.weights, chosen, budget.part(1 / len(cells)))
            votes = algorithm.load_predictor(fitted.predictor).predict(fold.held_out, keep_pairs=True)
        except SolverError as error:
            yield cell, error
            continue
        if budget.spent:
            return
        yield cell, HeldOut(votes.kept_values, votes.winners)
