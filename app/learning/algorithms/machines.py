"""What diagnostics can ask of a stored model's machines, and the answers that learners share."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.geometry import MachineRows, pair_members, rank_rows
from svmd.solver.explain.expansion import Expansion
from svmd.solver.kernels.functions import Linear
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import KernelModel
from svmd.solver.one_vs_one import class_pair


class Machines(ABC):
    margins: Floats  # as in Fitted

    @abstractmethod
    def figures(self, machine: int) -> dict[str, Any]:
        """The fields of the `Machine` schema that this learner can fill."""

    @abstractmethod
    def rows(self, machine: int) -> MachineRows: ...

    @abstractmethod
    def decision_values(self, machine: int, X: Floats) -> Floats:
        """f(x) of one machine. A `Predictor` would compute every machine's."""

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        """`data_dependent` lists what was fitted to the rows beforehand, which voids a guarantee."""
        return []

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        """The number of support vectors, then the row numbers, β and vectors of those in `span`."""
        return 0, np.empty(0, np.intp), np.empty(0), np.empty((0, 0))

    def support_rows(self, machine: int) -> Indices:
        return np.empty(0, np.intp)

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        """Features and their weights, if the machine is linear."""
        return None

    def expansion(self, machine: int) -> Expansion | None:
        """The machine as a sum over support vectors, if it is one."""
        return None


class MarginMachines(Machines):
    """For a learner without support vectors. `weight_norms` is NaN for a machine with no ‖w‖."""

    def __init__(self, diagnostics: Bundle, weight_norms: Floats) -> None:
        self.y, self.margins = diagnostics.arrays["y"], diagnostics.arrays["margins"]
        self.weight_norms = weight_norms
        self._rows = lru_cache(maxsize=1)(self._rank)

    def figures(self, machine: int) -> dict[str, Any]:
        found = self.rows(machine)
        return {
            "n_rows": len(found.rows),
            "n_misclassified": int((found.functional_margin <= 0).sum()),
            "slack_sum": float(found.slack.sum()),
        }

    def rows(self, machine: int) -> MachineRows:
        return self._rows(machine)

    def pair(self, machine: int) -> tuple[int, int]:
        return class_pair(self.margins.shape[1] + 1, machine)

    def _rank(self, machine: int) -> MachineRows:
        rows, columns = pair_members(self.y, *self.pair(machine))
        no_alpha = np.full(len(rows), np.nan)
        return rank_rows(rows, no_alpha, self.margins[rows, columns], self.weight_norms[machine], tol=0)


class VectorMachines(Machines):
    """For an SVM, whether trained or imported."""

    def __init__(self, model: KernelModel) -> None:
        self._model = model

    def decision_values(self, machine: int, X: Floats) -> Floats:
        terms, intercept = self.expansion(machine).terms, self._model.intercepts[machine]
        return np.array([terms(x).sum() + intercept for x in X])

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        places, beta = self._model.coefficients(machine)
        model, shown = self._model, places[span]
        return len(places), model.support_rows[shown], beta[span], model.support_vectors[shown]

    def support_rows(self, machine: int) -> Indices:
        return self._model.support_rows[self._model.coefficients(machine)[0]]

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        return self._model.weights(machine) if isinstance(self._model.kernel, Linear) else None

    def expansion(self, machine: int) -> Expansion:
        model, (places, beta) = self._model, self._model.coefficients(machine)
        return Expansion(model.kernel, model.support_rows[places], model.support_vectors[places], beta)
