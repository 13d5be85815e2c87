"""An SVM with one machine for each class, against the rest.

A pair of classes has the value (f_later − f_earlier) / 2. The class with the largest f then wins all of its
pairs, so margins, scores and probabilities work as they do for one against one. With two classes it is f.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms import expansion_format, svm_format
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted, boundary_of
from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.app.learning.algorithms.svm_findings import fit_warnings, one_vs_rest_findings
from svmd.app.learning.algorithms.svm_machines import SvmMachines
from svmd.solver.control import Budget, Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.bounds.kernel_range import KernelRange, measure_kernel_range
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.errors import SolverError
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Indices, Matrix, slices
from svmd.solver.model import ExpansionFit
from svmd.solver.one_vs_one import BATCH_VALUES, Votes, machines_by_class, vote
from svmd.solver.options import SvmOptions
from svmd.solver.svm import grid
from svmd.solver.svm.one_vs_rest import as_two_classes, fit_one_vs_rest
from svmd.solver.svm.predict import DecisionFunction


def pair_values(scores: Floats) -> Floats:
    """(rows, class pairs), from each class's f."""
    earlier, later = np.triu_indices(scores.shape[1], 1)
    return np.ascontiguousarray(scores[:, later] / 2 - scores[:, earlier] / 2)


def class_margins(scores: Floats, y: Indices) -> Floats:
    """(rows, classes − 1): the value of each row's class in `y` against each other class."""
    own = y[:, None] == np.arange(scores.shape[1])
    margins: Floats = scores[own][:, None] / 2 - scores[~own].reshape(len(y), -1) / 2
    return margins


def fit(
    X: Matrix,
    y: Indices,
    weights: Floats,
    problem: SvmOptions,
    control: Control,
    parameters: dict[str, Any],
    gamma_from_rows: bool,
) -> Fitted:
    found = fit_one_vs_rest(X, y, problem, weights, control)
    margins = class_margins(found.values, y)
    kernel_range = measure_kernel_range(problem.kernel, X, y, len(found.certificates))
    arrays = {"margins": margins} | svm_format.pack_kernel_range(kernel_range)
    predictor, diagnostics = expansion_format.pack_model(found.model), expansion_format.pack_fit(found, y)
    return Fitted(
        predictor=expansion_format.extend(predictor, pair_norms=_pair_norms(found)),
        diagnostics=expansion_format.extend(diagnostics, {"gamma_from_rows": gamma_from_rows}, **arrays),
        parameters=parameters,
        winners=found.values.argmax(axis=1),
        margins=margins,
        n_support=len(found.model.support_rows),
        converged=found.converged,
        warnings=fit_warnings(found),
    )


def _pair_norms(found: ExpansionFit) -> Floats:
    """‖w_later − w_earlier‖ / 2 for each class pair. NaN for an indefinite kernel."""
    model, w = found.model, found.model.linear_weights
    products = model.betas.T @ (found.values[model.support_rows] - model.intercepts) if w is None else w @ w.T
    earlier, later = np.triu_indices(len(products), 1)
    squares = model.weight_norms**2
    return np.sqrt(np.maximum(squares[earlier] + squares[later] - 2 * products[earlier, later], 0)) / 2


def solve_grid(
    fold: grid.FoldArrays, options: SvmOptions, cells: Sequence[grid.Cell], control: Control
) -> grid.Results:
    """As `grid.solve_grid`. It takes one gamma at a time, so a deadline leaves whole cells finished."""
    budget, n_classes = Budget(control), int(fold.y.max()) + 1
    for gamma in dict.fromkeys(cell.gamma for cell in cells):
        scores: dict[grid.Cell, list[Floats]] = {cell: [] for cell in cells if cell.gamma == gamma}
        share = len(scores) / (len(cells) * n_classes)
        for own in range(n_classes):
            two_classes = fold._replace(y=(fold.y == own).astype(np.intp))
            for cell, result in grid.solve_grid(two_classes, options, list(scores), budget.part(share)):
                if isinstance(result, SolverError):
                    del scores[cell]
                    yield cell, result
                else:
                    scores[cell].append(result.pair_values)
        for cell, columns in scores.items():
            if len(columns) == n_classes:
                values = np.hstack(columns)
                yield cell, grid.HeldOut(pair_values(values), values.argmax(axis=1))


def findings(fitted: Fitted, rows: TrainingRows) -> list[Finding]:
    found = expansion_format.unpack_fit(expansion_format.unpack_model(fitted.predictor), fitted.diagnostics)
    return one_vs_rest_findings(found, fitted.winners, rows)


class OneVsRestPredictor:
    def __init__(self, predictor: Bundle, backend: BackendFactory = TiledBackend) -> None:
        model = expansion_format.unpack_model(predictor)
        function, self._n_classes = DecisionFunction(model, backend), len(model.intercepts)
        self.scores, self.cost_per_row = function.values, function.cost_per_row
        self.weight_norms: Floats = predictor.arrays["pair_norms"]
        self.nbytes = function.nbytes + 3 * self.weight_norms.nbytes
        norms = np.where(self.weight_norms > 0, self.weight_norms, np.nan)
        self._boundary = boundary_of(predictor)
        self._rival_norms = norms[machines_by_class(self._n_classes)[0]]

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Votes:
        return self.vote(self.scores(X), keep_pairs)

    def vote(self, scores: Floats, keep_pairs: bool = False) -> Votes:
        """The class with the largest f wins, and a tie goes to the earliest."""
        if self._n_classes == 2:
            values = pair_values(scores)
            return Votes(*vote(values, 2, self.weight_norms, self._boundary), values)
        votes = Votes.blank(len(scores), math.comb(self._n_classes, 2), keep_pairs)
        for part in slices(len(scores), BATCH_VALUES // self._n_classes):
            winners = scores[part].argmax(axis=1)
            margins, rows = class_margins(scores[part], winners), np.arange(len(winners))
            distances = margins / self._rival_norms[winners]
            closest = np.where(np.isnan(distances), margins, distances).argmin(axis=1)
            votes.winners[part], votes.distances[part] = winners, distances[rows, closest]
            votes.inside_margin[part] = margins[rows, closest] < self._boundary.edge
            if votes.pair_values is not None:
                votes.pair_values[part] = pair_values(scores[part])
        return votes


class OneVsRestMachines(VectorMachines):
    """Machine m has class m as its positive class, and all the others as its negative one."""

    def __init__(self, predictor: Bundle, diagnostics: Bundle) -> None:
        super().__init__(model := expansion_format.unpack_model(predictor))
        self._fit, self._stored = expansion_format.unpack_fit(model, diagnostics), diagnostics
        self.margins = diagnostics.arrays["margins"]
        self._alone = lru_cache(maxsize=1)(self._as_two_classes)

    def figures(self, machine: int) -> dict[str, Any]:
        return self._alone(machine).figures(0)

    def rows(self, machine: int) -> MachineRows:
        return self._alone(machine).rows(0)

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        return self._alone(machine).bounds(0, rho, delta, data_dependent)

    def _as_two_classes(self, machine: int) -> SvmMachines:
        whole = svm_format.unpack_kernel_range(self._stored)
        kernel_range = KernelRange(np.full(2, whole.least.min()), np.full(2, whole.most.max()))
        alone = as_two_classes(self._fit, self._stored.arrays["y"], machine)
        return SvmMachines(alone, kernel_range, self._stored.facts["gamma_from_rows"])
