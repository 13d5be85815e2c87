"""From rows and classes to a certified model: one machine for each pair of classes."""

from functools import partial

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.checks import as_arrays, check_data, check_options
from svmd.solver.control import Control, Deadline
from svmd.solver.kernels.functions import Linear
from svmd.solver.kernels.points import make_points, median_centre
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmFit, SvmModel
from svmd.solver.one_vs_one import class_pairs, rival_column
from svmd.solver.options import SvmOptions
from svmd.solver.qp.certify import Solution
from svmd.solver.svm.duplicates import DistinctRows, find_distinct
from svmd.solver.svm.methods import FitContext, Machine
from svmd.solver.svm.predict import training_winners
from svmd.solver.svm.schedule import Pair, batches
from svmd.solver.threads import own_threads

EXPLICIT_WEIGHT_ENTRIES = 1 << 22


def balanced_weights(y: Indices) -> Floats:
    """For each class, the weight that gives every class the same total."""
    counts = np.bincount(y)
    return np.asarray(len(y) / (len(counts) * counts), float)


def weights_are_explicit(X: Matrix, n_machines: int) -> bool:
    """Many machines over many features would make w far larger than the data, so it stays a sum of rows."""
    return bool(n_machines * X.shape[1] <= max(EXPLICIT_WEIGHT_ENTRIES, X.size))


def fit_svm(
    X: Matrix, y: Indices, options: SvmOptions, weights: Floats | None = None, control: Control | None = None
) -> SvmFit:
    """`y` numbers the classes from 0, and `weights` multiply C row by row. Raises a SolverError."""
    control = control or Control()
    deadline = Deadline(control.time_limit)
    X, y, weights = as_arrays(X, y, weights)
    check_options(options)
    check_data(X, y, weights, options.C)
    y, kernel = y.astype(np.intp), options.kernel
    n_classes, features = int(y.max()) + 1, X.shape[1]
    explicit = isinstance(kernel, Linear) and weights_are_explicit(X, len(class_pairs(n_classes)))

    with own_threads(control.threads) as threads:
        with np.errstate(over="ignore", invalid="ignore"):
            centre = median_centre(X) if explicit or kernel.stationary else np.zeros(features)
            points = make_points(X, kernel, centre, threads)
            distinct = find_distinct(points, y, weights)
        context = FitContext(
            options, control.backend(points, threads), explicit, threads, deadline, n_classes
        )
        machines = _Machines(context, distinct, y)
        machines.solve(control)
    model, margins = machines.model(), machines.margins[distinct.places]
    winners = training_winners(model, X, y, margins, control)
    return SvmFit(model, options, y, weights, margins, machines.certificates(), winners)


class _Machines:
    """Solves the machines on the distinct rows, and gathers their results."""

    def __init__(self, context: FitContext, distinct: DistinctRows, y: Indices) -> None:
        self._context, self._distinct, self._y = context, distinct, y
        self._classes = y[distinct.rows]
        n_classes = int(y.max()) + 1
        self._members = [np.flatnonzero(self._classes == label) for label in range(n_classes)]
        self._numbers = {pair: number for number, pair in enumerate(class_pairs(n_classes))}
        self._alphas, self.margins = np.zeros((2, len(self._classes), n_classes - 1))
        self._intercepts = np.zeros(len(self._numbers))
        self._weights = (
            np.zeros((len(self._numbers), len(context.points.centre))) if context.explicit_weights else None
        )
        self._certificates: dict[Pair, Certificate] = {}
        self._progress = 0.0

    def solve(self, control: Control) -> None:
        context, distinct = self._context, self._distinct
        class_rows = [distinct.rows[members] for members in self._members]

        may_store = not context.prefers_interior_point
        for batch in batches(context.backend, context.points.augmented, class_rows, may_store=may_store):
            places = [np.sort(np.concatenate([self._members[a], self._members[b]])) for a, b in batch.pairs]
            machines = [
                Machine(
                    distinct.rows[members],
                    np.where(self._classes[members] == positive, 1.0, -1.0),
                    distinct.weights[members],
                )
                for members, (_, positive) in zip(places, batch.pairs, strict=True)
            ]
            solutions = context.solve(batch.gram, machines, partial(self._report, control, len(machines)))
            for result in zip(batch.pairs, places, solutions, strict=True):
                self._record(*result)
            del batch  # a stored kernel matrix must go before the next is computed

    def _report(self, control: Control, in_batch: int, share: float) -> None:
        self._progress = max(
            self._progress, (len(self._certificates) + in_batch * share) / len(self._numbers)
        )
        control.report(self._progress)

    def _record(self, pair: Pair, places: Indices, solution: Solution) -> None:
        negative, positive = pair
        later = self._classes[places] == positive
        columns = np.where(later, rival_column(positive, negative), rival_column(negative, positive))
        self._alphas[places, columns], self.margins[places, columns] = np.abs(solution.beta), solution.margins
        number, intercept = self._numbers[pair], solution.intercept
        if self._weights is not None:
            w = solution.weights
            if w is None:
                support = np.flatnonzero(solution.beta)
                w = (
                    solution.beta[support]
                    @ self._context.points.augmented[self._distinct.rows[places[support]]]
                )[:-2]
            self._weights[number] = w
            intercept -= float(self._context.points.centre @ w)
        self._intercepts[number], self._certificates[pair] = intercept, solution.certificate

    def certificates(self) -> list[Certificate]:
        return [self._certificates[pair] for pair in self._numbers]

    def model(self) -> SvmModel:
        context, options = self._context, self._context.options
        if options.squared or options.hard_margin:
            alphas = self._distinct.share_evenly(self._alphas)
        else:
            alphas = self._distinct.share_in_turn(self._alphas, options.C)
        rows = np.flatnonzero(alphas.any(axis=1))
        return SvmModel(
            kernel=options.kernel,
            n_classes=len(self._members),
            centre=context.points.centre,
            support_vectors=context.points.X[rows],
            support_rows=rows,
            support_classes=self._y[rows],
            alphas=alphas[rows],
            intercepts=self._intercepts,
            weight_norms=np.array([certificate.weight_norm for certificate in self.certificates()], float),
            linear_weights=self._weights,
        )
