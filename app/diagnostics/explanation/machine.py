"""One machine's values, gradient and attributions, and the boundary between two answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from svmd.app.diagnostics.explanation.schemas import Push, Pushes
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.learning.tasks.answers import Answers
from svmd.solver.explain.counterfactual import Gradient
from svmd.solver.explain.expansion import Expansion
from svmd.solver.explain.shapley import sampled_shapley
from svmd.solver.matrices import Floats, Indices

LISTED_SUPPORT_VECTORS = 5  # for each direction


class MachineView:
    def __init__(self, model: InspectedModel, number: int) -> None:
        self._model, self.number = model, number

    @cached_property
    def weights(self) -> Floats | None:
        if (found := self._model.machines.weights(self.number)) is None:
            return None
        return np.bincount(*found, minlength=len(self._model.preparation.features)).astype(float)

    @property
    def gradient(self) -> Gradient | None:
        """None for trees."""
        if (w := self.weights) is not None:
            return lambda _: w
        return self._expansion.gradient if self._expansion else None

    def values(self, points: Floats) -> Floats:
        return self._model.machine_values(answer_dense(self._model, points))[:, self.number]

    def attributions(self, baselines: Floats, x: Floats, groups: Indices) -> tuple[str, Floats]:
        """The method's name, and each feature's share of f(x) minus the mean f of `baselines`."""
        if self.weights is not None:
            return "exact", self.weights * (x - baselines.mean(axis=0))
        if self._expansion is not None:
            attributions = [self._expansion.integrated_gradients(baseline, x) for baseline in baselines]
            return "integrated_gradients", np.mean(attributions, axis=0)
        return "sampled_shapley", sampled_shapley(self.values, baselines, x, groups)

    def strongest_support_vectors(self, x: Floats, towards: int) -> Pushes | None:
        """`towards` is the sign of the terms that favour the prediction."""
        if self._expansion is None:
            return None
        model, rows, terms = self._model, self._expansion.rows, self._expansion.terms(x)

        def strongest(sign: int) -> list[Push]:
            return [
                Push(row=model.row_number(rows[at]), label=model.label(rows[at]), push=terms[at])
                for at in np.argsort(-sign * terms, kind="stable")[:LISTED_SUPPORT_VECTORS]
                if sign * terms[at] > 0
            ]

        return Pushes(for_prediction=strongest(towards), for_rival=strongest(-towards))

    @cached_property
    def _expansion(self) -> Expansion | None:
        return self._model.machines.expansion(self.number)


@dataclass(frozen=True)
class RivalBoundary:
    """Between the predicted answer and a rival. Its margin, a signed sum of f, is negative past it."""

    rival: int
    terms: list[tuple[int, MachineView]]
    offset: float = 0.0  # taken from that sum, where a rule has moved the boundary

    def margins(self, values: Floats) -> Floats:
        """From every machine's f, of shape (rows, machines)."""
        return np.asarray(sum(sign * values[:, machine.number] for sign, machine in self.terms) - self.offset)

    @property
    def weights(self) -> Floats | None:
        parts = [sign * machine.weights for sign, machine in self.terms if machine.weights is not None]
        return np.asarray(sum(parts)) if parts else None

    @property
    def gradient(self) -> Gradient | None:
        parts = [(sign, gradient) for sign, machine in self.terms if (gradient := machine.gradient)]
        return (lambda x: np.asarray(sum(sign * gradient(x) for sign, gradient in parts))) if parts else None


def answer_dense(model: InspectedModel, points: Floats) -> Answers:
    """The answers for dense prepared rows, with f of every machine."""
    return model.answer(points if isinstance(model.sample.X, np.ndarray) else _to_csr(points))


def _to_csr(points: Floats) -> csr_array:
    """Several times faster than SciPy's conversion, which goes through coordinates."""
    (n, width), filled = points.shape, np.flatnonzero(points != 0)
    indptr = filled.searchsorted(np.arange(n + 1) * width)
    return csr_array((points.ravel()[filled], filled % width, indptr), shape=(n, width))
