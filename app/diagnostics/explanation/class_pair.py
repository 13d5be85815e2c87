"""The machine between a row's predicted class and one rival class: its values, gradient and attributions."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from svmd.app.diagnostics.explanation.schemas import Push, Pushes
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.explain.counterfactual import Gradient
from svmd.solver.explain.expansion import Expansion
from svmd.solver.explain.shapley import sampled_shapley
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import Votes, machines_by_class

LISTED_SUPPORT_VECTORS = 5  # for each of the two classes


class PairMachine:
    def __init__(self, model: InspectedModel, winner: int, machine: int, value: float) -> None:
        self._model, self.machine, self.value = model, machine, value
        self.winner, (self.negative, self.positive) = winner, model.pairs[machine]
        self.sign, self.rival = (1, self.negative) if winner == self.positive else (-1, self.positive)

    @cached_property
    def weights(self) -> Floats | None:
        if (found := self._model.machines.weights(self.machine)) is None:
            return None
        return np.bincount(*found, minlength=len(self._model.preparation.features)).astype(float)

    @property
    def gradient(self) -> Gradient | None:
        """The gradient of f, signed so that it points towards the predicted class. None for trees."""
        if (w := self.weights) is not None:
            return lambda _: self.sign * w
        if (expansion := self._expansion) is not None:
            return lambda x: self.sign * expansion.gradient(x)
        return None

    def values(self, points: Floats) -> Floats:
        return predict_dense(self._model, points).kept_values[:, self.machine]

    def attributions(self, baselines: Floats, x: Floats, groups: Indices) -> tuple[str, Floats]:
        """The method's name, and each feature's share of f(x) minus the mean f of `baselines`."""
        if self.weights is not None:
            return "exact", self.weights * (x - baselines.mean(axis=0))
        if self._expansion is not None:
            attributions = [self._expansion.integrated_gradients(baseline, x) for baseline in baselines]
            return "integrated_gradients", np.mean(attributions, axis=0)
        return "sampled_shapley", sampled_shapley(self.values, baselines, x, groups)

    def strongest_support_vectors(self, x: Floats) -> Pushes | None:
        if self._expansion is None:
            return None
        model, rows, terms = self._model, self._expansion.rows, self._expansion.terms(x)

        def strongest(sign: int) -> list[Push]:
            return [
                Push(row=model.row_number(rows[at]), label=model.classes[model.y[rows[at]]], push=terms[at])
                for at in np.argsort(-sign * terms, kind="stable")[:LISTED_SUPPORT_VECTORS]
                if sign * terms[at] > 0
            ]

        return Pushes(for_prediction=strongest(self.sign), for_rival=strongest(-self.sign))

    @cached_property
    def _expansion(self) -> Expansion | None:
        return self._model.machines.expansion(self.machine)


def closest_rivals(model: InspectedModel, winner: int, values: Floats, count: int) -> list[PairMachine]:
    """The `count` machines of `winner` with the nearest boundaries. `values` holds every machine's f."""
    machines, signs = (each[winner] for each in machines_by_class(len(model.classes)))
    norms = model.predictor.weight_norms[machines]
    order = np.argsort(values[machines] * signs / np.where(norms > 0, norms, 1), kind="stable")
    return [PairMachine(model, winner, at, float(values[at])) for at in machines[order[:count]].tolist()]


def predict_dense(model: InspectedModel, points: Floats) -> Votes:
    """The vote on dense prepared rows, with f of every machine."""
    rows = points if isinstance(model.sample.X, np.ndarray) else _to_csr(points)
    return model.predictor.predict(rows, keep_pairs=True)


def _to_csr(points: Floats) -> csr_array:
    """Several times faster than SciPy's conversion, which goes through coordinates."""
    (n, width), filled = points.shape, np.flatnonzero(points != 0)
    indptr = filled.searchsorted(np.arange(n + 1) * width)
    return csr_array((points.ravel()[filled], filled % width, indptr), shape=(n, width))
