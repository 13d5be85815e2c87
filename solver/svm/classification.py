"""From rows and classes to a certified model: one machine for each pair of classes."""

import math
from functools import cached_property, partial

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.checks import as_arrays, check_data, check_options
from svmd.solver.control import Control, Deadline
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import Points, median_centre
from svmd.solver.matrices import Floats, Indices, Matrix, combine_rows
from svmd.solver.model import SvmFit, SvmModel
from svmd.solver.one_vs_one import machines_by_class
from svmd.solver.options import SvmOptions
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.problem import feasible_start
from svmd.solver.svm.centroids import Centroids
from svmd.solver.svm.duplicates import DistinctRows, all_distinct, find_distinct
from svmd.solver.svm.methods import FitContext, Machines
from svmd.solver.svm.predict import training_winners
from svmd.solver.svm.schedule import batches
from svmd.solver.threads import own_threads

MIN_MERGED_ROWS = 1000  # among fewer, looking for duplicates takes longer than solving them
EXPLICIT_WEIGHT_ENTRIES = 1 << 22


def balanced_weights(y: Indices) -> Floats:
    """For each class, the weight that gives every class the same total."""
    counts = np.bincount(y)
    return np.asarray(len(y) / (len(counts) * counts), float)


def weights_are_explicit(X: Matrix, n_machines: int) -> bool:
    """Many machines over many features would make w far larger than the data, so it stays a sum of rows."""
    return bool(n_machines * X.shape[1] <= max(EXPLICIT_WEIGHT_ENTRIES, X.size))


def fit_svm(
    X: Matrix,
    y: Indices,
    options: SvmOptions,
    weights: Floats | None = None,
    control: Control | None = None,
    start: Floats | None = None,
) -> SvmFit:
    """`y` numbers the classes from 0, and `weights` multiply C row by row. Raises a SolverError.

    `start` is an α of shape (rows, classes − 1) to start from. It need not be feasible.
    """
    control = control or Control()
    deadline = Deadline(control.time_limit)
    X, y, weights = as_arrays(X, y, weights)
    check_options(options)
    check_data(X, y, weights, options.C)
    y, kernel = y.astype(np.intp), options.kernel
    n_classes, features = int(y.max()) + 1, X.shape[1]
    explicit = isinstance(kernel, Linear) and weights_are_explicit(X, math.comb(n_classes, 2))

    with own_threads(control.threads) as threads:
        centre = median_centre(X) if explicit or kernel.stationary else np.zeros(features)
        backend = control.backend(Points(X, kernel, centre, threads), threads)
        context = FitContext(options, backend, explicit, threads, deadline, n_classes)
        merge = len(y) >= MIN_MERGED_ROWS and not context.prefers_newton_cg
        distinct = find_distinct(backend.points, y, weights) if merge else all_distinct(weights)
        machines = _Machines(context, distinct, y)
        machines.solve(control, start)
    model, margins = machines.model(), machines.margins[distinct.places]
    winners = partial(training_winners, model, X, y, margins, control)
    return SvmFit(model, options, y, weights, margins, machines.certificates, winners)


class _Machines:
    """Solves the machines on the distinct rows, and gathers their results."""

    def __init__(self, context: FitContext, distinct: DistinctRows, y: Indices) -> None:
        self._context, self._distinct, self._y = context, distinct, y
        self._classes, self._n_classes = y[distinct.rows], context.n_classes
        self._by_class, self._sizes = np.argsort(self._classes, kind="stable"), np.bincount(self._classes)
        self._class_rows = np.split(distinct.rows[self._by_class], np.cumsum(self._sizes)[:-1])
        self._alphas, self.margins = np.zeros((2, len(self._classes), self._n_classes - 1))
        count = math.comb(self._n_classes, 2)
        self._intercepts = np.zeros(count)
        self._weights = np.zeros((count, len(context.points.centre))) if context.explicit_weights else None
        self._certificates: dict[int, Certificate] = {}
        self._progress = 0.0

    def solve(self, control: Control, start: Floats | None) -> None:
        context = self._context
        if start is not None:
            np.add.at(self._alphas, self._distinct.places, start)
        for batch in batches(context, self._class_rows):
            pairs = np.array(batch.pairs)
            machines, cells = self._pose(pairs)
            if start is not None:
                dual = context.dual(machines.y, machines.weights)
                machines = machines._replace(start=feasible_start(dual, self._alphas[cells]))
            found = context.solve(batch.gram, machines, partial(self._report, control, len(pairs)))
            if None in found:
                spare = self._centroids.solutions(
                    pairs, machines.rows, context.dual(machines.y, machines.weights)
                )
                found = [solution or other for solution, other in zip(found, spare, strict=True)]
            self._record(pairs, machines, cells, [solution for solution in found if solution])
            self._report(control, 0, 0)
            del batch  # a stored kernel matrix must go before the next is computed

    def _pose(self, pairs: Indices) -> tuple[Machines, tuple[Indices, Indices]]:
        """The machines, and where each of their rows has its α and margin."""
        sizes, starts = self._sizes[pairs], (np.cumsum(self._sizes) - self._sizes)[pairs]
        totals = sizes.sum(axis=1)
        index = np.arange(totals.max())
        real = index < totals[:, None]
        members = index + np.where(index < sizes[:, :1], starts[:, :1], starts[:, 1:] - sizes[:, :1])
        places = np.sort(
            np.where(real, self._by_class.take(members, mode="clip"), len(self._classes)), axis=1
        )
        places = np.where(real, places, places[:, :1])
        later = self._classes[places] == pairs[:, 1:]
        rows, weights = self._distinct.rows[places], self._distinct.weights[places] * real
        machines = Machines(rows, np.where(later, 1.0, -1.0), weights, totals)
        return machines, (places, np.where(later, pairs[:, :1], pairs[:, 1:] - 1))

    @cached_property
    def _centroids(self) -> Centroids:
        weights = np.zeros(len(self._y))
        weights[self._distinct.rows] = self._distinct.weights
        return Centroids(self._context.backend, self._class_rows, weights)

    def _report(self, control: Control, in_batch: int, share: float) -> None:
        self._progress = max(
            self._progress, (len(self._certificates) + in_batch * share) / len(self._intercepts)
        )
        control.report(self._progress)

    def _record(
        self, pairs: Indices, machines: Machines, cells: tuple[Indices, Indices], solutions: list[Solution]
    ) -> None:
        real = np.arange(machines.rows.shape[1]) < machines.sizes[:, None]
        sized = list(zip(solutions, machines.sizes.tolist(), strict=True))
        beta = np.concatenate([solution.beta[:size] for solution, size in sized])
        cells = cells[0][real], cells[1][real]
        self._alphas[cells] = np.abs(beta)
        self.margins[cells] = np.concatenate([solution.margins[:size] for solution, size in sized])
        numbers = machines_by_class(self._n_classes)[0][pairs[:, 1], pairs[:, 0]]
        self._intercepts[numbers] = [solution.intercept for solution in solutions]
        self._certificates.update(
            zip(numbers.tolist(), (each.certificate for each in solutions), strict=True)
        )
        if self._weights is not None:
            points = self._context.points
            w = combine_rows(points.Z, machines.rows[real], beta, machines.sizes)
            for machine, solution in enumerate(solutions):
                if solution.weights is not None:
                    w[machine] = solution.weights
            self._weights[numbers] = w
            self._intercepts[numbers] -= w @ points.centre

    @property
    def certificates(self) -> list[Certificate]:
        return [self._certificates[number] for number in range(len(self._intercepts))]

    def model(self) -> SvmModel:
        context, options = self._context, self._context.options
        if options.squared or options.hard_margin:
            alphas = self._distinct.share_evenly(self._alphas)
        else:
            alphas = self._distinct.share_in_turn(self._alphas, options.C)
        rows = np.flatnonzero(alphas.any(axis=1))
        return SvmModel(
            kernel=options.kernel,
            n_classes=self._n_classes,
            centre=context.points.centre,
            support_vectors=context.points.X[rows],
            support_rows=rows,
            support_classes=self._y[rows],
            alphas=alphas[rows],
            intercepts=self._intercepts,
            weight_norms=np.array([certificate.weight_norm for certificate in self.certificates], float),
            linear_weights=self._weights,
        )
