"""An SVM from a LIBSVM file or an estimator. It breaks ties as that did, and has no training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from svmd.app.errors import ProblemError
from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.solver.control import available_cores
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Indices, Matrix, dense
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import Boundary, Votes, machines_by_class, row_batches, vote
from svmd.solver.svm.predict import DecisionFunction

CLASS_ORDER = "class_order"  # a key of the predictor's facts: the classes in the model file's order
IMPORTED = "imported"  # another: the file's svm_type, unless it is one against one
BREAKS_TIES = "break_ties"  # another: scikit-learn's option of that name
SMALLEST_POSITIVE = 5e-324


def machines_in_order(order: Indices) -> tuple[Indices, Floats]:
    """For each class pair in `order`: its machine, and a sign that is −1 if the machine reverses it."""
    first, second = (order[side] for side in np.triu_indices(len(order), 1))
    machines = machines_by_class(len(order))[0][first, second - (second > first)]
    return machines, np.where(first < second, 1.0, -1.0)


class ImportedFunction(DecisionFunction):
    """X may have one extra column: the norm of each row's features that the model file never uses."""

    def values(self, X: Matrix, threads: Callable[[], int] = available_cores) -> Floats:
        model, width = self._model, len(self._model.centre)
        if X.shape[1] <= width:
            return super().values(X, threads)
        # Support vectors are 0 in those features, so every RBF term shrinks by one factor.
        with np.errstate(over="ignore"):
            shrinking = np.exp(-model.kernel.gamma * dense(X[:, width:]) ** 2)
        sums = super().values(X[:, :width], threads) - model.intercepts
        return np.asarray(sums * shrinking + model.intercepts)


class ImportedPredictor:
    def __init__(
        self, model: SvmModel, order: Indices, boundary: Boundary, backend: BackendFactory, break_ties: bool
    ) -> None:
        self._break_ties = break_ties
        self._order, self._function, self._boundary = order, ImportedFunction(model, backend), boundary
        self._machines, self._signs = machines_in_order(order)
        self.nbytes, self.cost_per_row = self._function.nbytes, self._function.cost_per_row
        self.weight_norms = model.weight_norms

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Votes:
        n, n_classes, norms = X.shape[0], len(self._order), self.weight_norms[self._machines]
        votes = Votes.blank(n, len(norms), keep_pairs)
        for part in row_batches(n, n_classes):
            values = self._values(X, part)
            in_order = values[:, self._machines] * self._signs
            # In LIBSVM a machine with f = 0 votes for the class that its file lists later.
            in_order[in_order == 0] = SMALLEST_POSITIVE
            winners, distances, inside_margin = vote(
                in_order, n_classes, norms, self._boundary, self._break_ties
            )
            votes.put(part, (self._order[winners], distances, inside_margin), values)
        return votes

    def _values(self, X: Matrix, part: slice) -> Floats:
        try:
            return self._function.values(X if part == slice(0, X.shape[0]) else X[part])
        except KernelOverflowError:
            self._function.values(X[: part.stop])  # fails too, and numbers the row as it was sent
            raise


class ImportedMachines(VectorMachines):
    def figures(self, machine: int) -> dict[str, Any]:
        norm = float(self._model.weight_norms[machine])
        return {
            "intercept": float(self._model.intercepts[machine]),
            "n_support": None if self._has_only_weights else len(self._model.coefficients(machine)[0]),
            "weight_norm": norm if norm >= 0 else None,
            "margin": 1 / norm if norm > 0 else None,
            "margin_width": 2 / norm if norm > 0 else None,
        }

    @property
    def _has_only_weights(self) -> bool:
        return self._model.linear_weights is not None and not len(self._model.support_rows)

    def rows(self, machine: int) -> MachineRows:
        raise ProblemError(
            "no_training_rows",
            "This model was fitted elsewhere, and holds no training rows. Ask for its support-vectors or "
            "weights, or evaluate it on labelled rows.",
        )
