"""The machine between a row's predicted class and one rival, through whatever its algorithm offers."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from svmd.app.diagnostics.explanation.schemas import Push, Pushes
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.explain.counterfactual import Slope
from svmd.solver.explain.expansion import Expansion
from svmd.solver.explain.shapley import sampled_shapley
from svmd.solver.matrices import Floats, Indices
from svmd.solver.one_vs_one import Votes, contests

HARDEST_PUSHES = 5


class Contest:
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
    def slope(self) -> Slope | None:
        """The gradient of the winner's lead."""
        if (w := self.weights) is not None:
            return lambda _: self.sign * w
        if (expansion := self._expansion) is not None:
            return lambda x: self.sign * expansion.gradient(x)
        return None

    def values(self, points: Floats) -> Floats:
        return decide(self._model, points).kept_values[:, self.machine]

    def shares(self, starts: Floats, x: Floats, groups: Indices) -> tuple[str, Floats]:
        """How f(x) less the mean f of `starts` was divided among the features, and their shares."""
        if self.weights is not None:
            return "exact", self.weights * (x - starts.mean(axis=0))
        if self._expansion is not None:
            shares = [self._expansion.integrated_gradients(start, x) for start in starts]
            return "integrated_gradients", np.mean(shares, axis=0)
        return "sampled_shapley", sampled_shapley(self.values, starts, x, groups)

    def pushes(self, x: Floats) -> Pushes | None:
        if self._expansion is None:
            return None
        model, rows, terms = self._model, self._expansion.rows, self._expansion.terms(x)

        def hardest(sign: int) -> list[Push]:
            return [
                Push(row=model.row_number(rows[at]), label=model.classes[model.y[rows[at]]], push=terms[at])
                for at in np.argsort(-sign * terms, kind="stable")[:HARDEST_PUSHES]
                if sign * terms[at] > 0
            ]

        return Pushes(for_prediction=hardest(self.sign), for_rival=hardest(-self.sign))

    @cached_property
    def _expansion(self) -> Expansion | None:
        return self._model.machines.expansion(self.machine)


def closest_contests(model: InspectedModel, winner: int, values: Floats, count: int) -> list[Contest]:
    """In the order by which the vote picks the closest rival. `values` holds f of every machine."""
    machines, signs = (each[winner] for each in contests(len(model.classes)))
    norms = model.predictor.weight_norms[machines]
    order = np.argsort(values[machines] * signs / np.where(norms > 0, norms, 1), kind="stable")
    return [Contest(model, winner, at, float(values[at])) for at in machines[order[:count]].tolist()]


def decide(model: InspectedModel, points: Floats) -> Votes:
    """The vote on dense prepared rows, with f of every machine."""
    rows = points if isinstance(model.sample.X, np.ndarray) else _sparse(points)
    return model.predictor.predict(rows, keep_pairs=True)


def _sparse(points: Floats) -> csr_array:
    """Several times faster than SciPy's conversion, which goes through coordinates."""
    (n, width), filled = points.shape, np.flatnonzero(points != 0)
    starts = filled.searchsorted(np.arange(n + 1) * width)
    return csr_array((points.ravel()[filled], filled % width, starts), shape=(n, width))
