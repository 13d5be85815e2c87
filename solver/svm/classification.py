"""From rows and classes to a certified model: one machine for each pair of classes."""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.checks import as_arrays, check_data, check_nu_fits_classes, check_options
from svmd.solver.control import Control
from svmd.solver.errors import InfeasibleNuError
from svmd.solver.matrices import Floats, Indices, Matrix, combine_rows
from svmd.solver.model import SvmFit, SvmModel
from svmd.solver.one_vs_one import machines_by_class
from svmd.solver.options import SvmOptions
from svmd.solver.qp.certify import Solution
from svmd.solver.qp.problem import feasible_start, svc_dual
from svmd.solver.svm.centroids import Centroids
from svmd.solver.svm.duplicates import DistinctRows
from svmd.solver.svm.landmarks import fit_pairs, uses_landmarks
from svmd.solver.svm.methods import FitContext, Machines, open_fit
from svmd.solver.svm.predict import training_winners
from svmd.solver.svm.schedule import batches

NO_MARGIN_RATIO = 100  # times tol: a ν-SVC that ends this far from optimal has a margin of rounding error
NO_MARGIN = (
    "With this nu the classes overlap so much that no margin is left. Raise nu above the share of rows that "
    "this kernel gets wrong, or use a more flexible kernel."
)


def balanced_weights(y: Indices) -> Floats:
    """For each class, the weight that gives every class the same total."""
    counts = np.bincount(y)
    return np.asarray(len(y) / (len(counts) * counts), float)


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
    X, y, weights = as_arrays(X, y, weights)
    check_options(options)
    check_data(X, y, weights, options.C)
    y = y.astype(np.intp, copy=False)
    if uses_landmarks(options, weights):
        return fit_pairs(X, y, options, weights, control)
    if options.nu:
        check_nu_fits_classes(options.nu, np.asarray(np.bincount(y, weights), float))
    with open_fit(X, options, control, int(y.max()) + 1) as context:
        distinct = context.distinct_rows(y, weights)
        machines = _Machines(context, distinct, y)
        machines.solve(control, None if options.nu else start)
    model, margins = machines.model(), machines.margins[distinct.places]
    winners = partial(training_winners, model, X, y, margins, control)
    return SvmFit(model, options, y, weights, margins, machines.certificates, winners, machines.nu_costs)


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
        self.nu_costs = np.ones(count) if context.options.nu else None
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
            if self.nu_costs is not None:
                found = self._to_unit_margins(pairs, found, self.nu_costs)
            if None in found:
                spare = self._spare_solutions(pairs, machines)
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
        places = np.where(real, self._by_class.take(members, mode="clip"), len(self._classes))
        if self.nu_costs is None:  # a ν form needs its rows by class
            places.sort(axis=1)
        places = np.where(real, places, places[:, :1])
        later = self._classes[places] == pairs[:, 1:]
        rows, weights = self._distinct.rows[places], self._distinct.weights[places] * real
        machines = Machines(rows, np.where(later, 1.0, -1.0), weights, totals)
        return machines, (places, np.where(later, pairs[:, :1], pairs[:, 1:] - 1))

    def _numbers(self, pairs: Indices) -> Indices:
        return machines_by_class(self._n_classes)[0][pairs[:, 1], pairs[:, 0]]

    def _to_unit_margins(
        self, pairs: Indices, found: list[Solution | None], costs: Floats
    ) -> list[Solution | None]:
        """Scales each ν-SVC solution to a margin of 1, and notes in `costs` the C that this gives."""
        scaled = []
        for number, solution in zip(self._numbers(pairs), found, strict=True):
            if solution:
                margin, violation = -solution.multiplier, solution.certificate.kkt_violation or 0
                if solution.certificate.stop_reason == "precision" and solution.error_ratio > NO_MARGIN_RATIO:
                    raise InfeasibleNuError(NO_MARGIN)
                costs[number] = 1 / (max(margin, violation / 2) or 1)
            scaled.append(solution and solution.scaled(costs[number]))
        return scaled

    def _spare_solutions(self, pairs: Indices, machines: Machines) -> list[Solution]:
        context = self._context
        if self.nu_costs is None:
            return self._centroids.solutions(pairs, machines.rows, context.dual(machines.y, machines.weights))
        # These are of the C form, so even an optimal one proves nothing for ν.
        dual = svc_dual(context.options, machines.y, machines.weights)
        return [
            replace(each, certificate=replace(each.certificate, converged=False, stop_reason="time_limit"))
            for each in self._centroids.solutions(pairs, machines.rows, dual)
        ]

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
        numbers = self._numbers(pairs)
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
        elif self.nu_costs is None:
            alphas = self._distinct.share_in_turn(self._alphas, options.C)
        else:
            costs = self.nu_costs[machines_by_class(self._n_classes)[0][self._y]]
            alphas = self._distinct.share_in_turn(self._alphas, costs)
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
