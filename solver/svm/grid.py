"""One fold's held-out decision values for many choices of C and gamma."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from svmd.solver.checks import as_arrays, check_data, check_options
from svmd.solver.control import Budget, Control, Deadline
from svmd.solver.errors import KernelOverflowError, SolverError
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.functions import Linear, Polynomial
from svmd.solver.matrices import Floats, Indices, Matrix, as_matrix, slices
from svmd.solver.one_vs_one import vote
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.grid_fold import GridFold
from svmd.solver.svm.landmarks import uses_landmarks
from svmd.solver.svm.methods import MAX_INTERIOR_FEATURES
from svmd.solver.svm.predict import BATCH_VALUES, Predictor
from svmd.solver.threads import own_threads

PATH_VALUES = 1 << 24  # coefficients and decision values held for the cells of one gamma
PLAIN_PRODUCT = Polynomial(degree=1)  # the linear kernel, as a matrix that can be stored


class Cell(NamedTuple):
    C: float
    gamma: float  # the linear kernel ignores it


class FoldArrays(NamedTuple):
    X: Matrix
    y: Indices  # classes numbered from 0, each with a row of positive weight
    weights: Floats | None
    held_out: Matrix


class HeldOut(NamedTuple):
    pair_values: Floats  # (held-out rows, machines), as in Votes
    winners: Indices


Results: TypeAlias = Iterator[tuple[Cell, HeldOut | SolverError]]


def solve_grid(
    fold: FoldArrays, options: SvmOptions, cells: Sequence[Cell], control: Control | None = None
) -> Results:
    """Yields each cell as it is solved, in an order of its own, or with the error that `fit_svm` would raise.

    A cell replaces the C and gamma of `options`. Cells that the deadline cuts short are absent.
    Pass all of a fold's cells in one call, since they share their work. The values are for scoring:
    they differ from a certified fit's by about a hundredth of the margin.
    """
    control = control or Control()
    budget, cells = Budget(control), list(dict.fromkeys(cells))
    (X, y, weights), held_out = as_arrays(fold.X, fold.y, fold.weights), as_matrix(fold.held_out)
    by_gamma: dict[float, list[Cell]] = {}
    for cell in cells:
        try:
            check_options(_options_of(cell, options))
            check_data(X, y, weights, cell.C)
            by_gamma.setdefault(cell.gamma, []).append(cell)
        except SolverError as error:
            yield cell, error
    if not by_gamma:
        return

    fold = FoldArrays(X, y.astype(np.intp), weights, held_out)
    shared, n_classes = _share(fold, weights, options, control.backend), int(y.max()) + 1
    cell_values = (n_classes - 1) * (len(y) + n_classes * held_out.shape[0] // 2)
    for column in map(sorted, by_gamma.values()):
        for part in slices(len(column), max(PATH_VALUES // cell_values, 1) if shared else 1):
            if budget.spent:
                return
            run = column[part]
            chosen, share = _options_of(run[0], options), budget.part(len(run) / len(cells))
            try:
                found = _solve_path(shared, chosen, run, share) if shared else _fit(fold, chosen, share)
            except SolverError as error:
                yield from ((cell, error) for cell in run)
            else:
                yield from zip(run, (_held_out(values, n_classes) for values in found), strict=False)


def _options_of(cell: Cell, options: SvmOptions) -> SvmOptions:
    return replace(options, C=cell.C, kernel=replace(options.kernel, gamma=cell.gamma))


def _share(
    fold: FoldArrays, weights: Floats, options: SvmOptions, backend: BackendFactory
) -> GridFold | None:
    """None if there is nothing to share: a hard margin has no C, and the interior point no warm start.

    Nor do landmark fits share anything, since each cell chooses landmarks of its own.
    """
    linear = isinstance(options.kernel, Linear)
    narrow = linear and fold.X.shape[1] <= MAX_INTERIOR_FEATURES
    if options.hard_margin or narrow or uses_landmarks(options, weights):
        return None
    shared = GridFold(fold.X, fold.y, weights, fold.held_out, options.kernel, backend)
    return shared if shared.stores or not linear else None


def _solve_path(shared: GridFold, options: SvmOptions, run: list[Cell], control: Control) -> list[Floats]:
    if isinstance(options.kernel, Linear):
        options = replace(options, kernel=PLAIN_PRODUCT)
    Cs, deadline = [cell.C for cell in run], Deadline(control.time_limit)
    with own_threads(control.threads) as threads:
        return list(shared.pair_values(options, Cs, threads, deadline, control.report))


def _fit(fold: FoldArrays, options: SvmOptions, control: Control) -> list[Floats]:
    fit = fit_svm(fold.X, fold.y, options, fold.weights, control)
    if any(certificate.stop_reason == "time_limit" for certificate in fit.certificates):
        return []
    return [
        Predictor(fit.model, control.backend)
        .predict(fold.held_out, keep_pairs=True, threads=control.threads)
        .kept_values
    ]


def _held_out(values: Floats, n_classes: int) -> HeldOut | SolverError:
    if not np.isfinite(values).all():
        return KernelOverflowError()
    winners, norms = np.empty(len(values), np.intp), np.ones(values.shape[1])
    for part in slices(len(values), max(BATCH_VALUES // len(norms), 1)):
        winners[part] = vote(values[part], n_classes, norms)[0]
    return HeldOut(values, winners)
