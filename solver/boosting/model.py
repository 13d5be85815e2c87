"""A boosted model, and prediction with it."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.boosting.forest import Forest
from svmd.solver.boosting.trees import Trees
from svmd.solver.errors import InvalidProblemError
from svmd.solver.matrices import Indices, Matrix, as_matrix, slices
from svmd.solver.one_vs_one import PLAIN, Boundary, Votes, vote

BATCH_VALUES = 1 << 20


@dataclass(frozen=True)
class BoostModel:
    n_classes: int
    n_features: int
    rounds: Indices  # how many trees each machine has
    trees: Trees  # grouped by machine

    def span(self, machine: int) -> slice:
        start = int(self.rounds[:machine].sum())
        return slice(start, start + int(self.rounds[machine]))

    def machine(self, machine: int) -> Forest:
        return Forest(self.trees.part(self.span(machine)), self.rounds[machine : machine + 1])


class BoostPredictor:
    def __init__(self, model: BoostModel, boundary: Boundary = PLAIN) -> None:
        self._model, self._forest, self._boundary = model, Forest(model.trees, model.rounds), boundary
        self.nbytes, self.cost_per_row = self._forest.nbytes, self._forest.cost_per_row
        self.weight_norms = np.full(len(model.rounds), np.nan)  # trees have no ‖w‖, and so no distances

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Votes:
        """`pair_values` is given if asked for, and always for two classes."""
        model, X = self._model, as_matrix(X)
        if X.ndim != 2 or X.shape[1] != model.n_features:
            raise InvalidProblemError(
                f"The model takes rows of {model.n_features} features, not shape {X.shape}."
            )
        n, machines = X.shape[0], len(model.rounds)
        votes = Votes.blank(n, machines, keep_pairs)
        for span in slices(n, max(BATCH_VALUES // machines, 1)):
            values = self._forest.values(X if span.stop - span.start == n else X[span])
            votes.put(span, vote(values, model.n_classes, self.weight_norms, self._boundary), values)
        return votes
