"""One fold's held-out decision values for many choices of C and gamma."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .control import Budget, Control
from .errors import SolverError
from .fit import fit_svm
from .matrices import Floats, Indices, Matrix
from .options import SvmOptions
from .prediction import Predictor


class Cell(NamedTuple):
    C: float
    gamma: float  # the linear kernel ignores it


class Fold(NamedTuple):
    X: Matrix
    y: Indices  # classes numbered from 0, each with a row of positive weight
    weights: Floats | None
    held_out: Matrix


class HeldOut(NamedTuple):
    pair_values: Floats  # (held-out rows, machines), as in a Verdict
    winners: Indices


def solve_grid(
    fold: Fold, options: SvmOptions, cells: Sequence[Cell], control: Control | None = None
) -> Iterator[tuple[Cell, HeldOut | SolverError]]:
    """Yields each cell as it is solved, in an order of its own, or with the error that `fit_svm` would raise.

    A cell replaces the C and gamma of `options`. Cells that the deadline cuts short are absent.
    Pass all of a fold's cells in one call, since they share their work.
    """
    budget = Budget(control or Control())
    for cell in dict.fromkeys(cells):
        if budget.spent:
            return
        chosen = replace(options, C=cell.C, kernel=replace(options.kernel, gamma=cell.gamma))
        part = budget.part(1 / len(cells))
        try:
            fit = fit_svm(fold.X, fold.y, chosen, fold.weights, part)
            verdict = Predictor(fit.model).predict(fold.held_out, keep_pairs=True, threads=part.threads)
        except SolverError as error:
            yield cell, error
            continue
        assert verdict.pair_values is not None
        if all(certificate.stop_reason != "time_limit" for certificate in fit.certificates):
            yield cell, HeldOut(verdict.pair_values, verdict.winners)
