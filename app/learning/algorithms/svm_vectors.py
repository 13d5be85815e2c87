"""The diagnostics that need only support vectors, for both trained and imported SVMs."""

import numpy as np

from svmd.solver.explain.expansion import Expansion
from svmd.solver.kernels.functions import Linear
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmModel


class VectorMachines:
    def __init__(self, model: SvmModel) -> None:
        self._model = model

    def decision_values(self, machine: int, X: Floats) -> Floats:
        terms, intercept = self.expansion(machine).terms, self._model.intercepts[machine]
        return np.array([terms(x).sum() + intercept for x in X])

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        places, beta = self._model.coefficients(machine)
        model, shown = self._model, places[span]
        return len(places), model.support_rows[shown], np.abs(beta[span]), model.support_vectors[shown]

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        return self._model.weights(machine) if isinstance(self._model.kernel, Linear) else None

    def expansion(self, machine: int) -> Expansion:
        model, (places, beta) = self._model, self._model.coefficients(machine)
        return Expansion(model.kernel, model.support_rows[places], model.support_vectors[places], beta)
