"""A base for the diagnostics of a learner that has margins but no support vectors."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.geometry import MachineRows, pair_members, rank_rows
from svmd.solver.explain.expansion import Expansion
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_pair


class MarginMachines(ABC):
    """`diagnostics` holds the arrays `y` and `margins`. `weight_norms` is NaN for a machine with no ‖w‖."""

    def __init__(self, diagnostics: Bundle, weight_norms: Floats) -> None:
        self.y, self.margins = diagnostics.arrays["y"], diagnostics.arrays["margins"]
        self.weight_norms = weight_norms
        self._rows = lru_cache(maxsize=1)(self._rank)

    @abstractmethod
    def decision_values(self, machine: int, X: Floats) -> Floats: ...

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

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        return []

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        return 0, np.empty(0, np.intp), np.empty(0), np.empty((0, 0))

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        return None

    def expansion(self, machine: int) -> Expansion | None:
        return None

    def _rank(self, machine: int) -> MachineRows:
        rows, columns = pair_members(self.y, *self.pair(machine))
        no_alpha = np.full(len(rows), np.nan)
        return rank_rows(rows, no_alpha, self.margins[rows, columns], self.weight_norms[machine], tol=0)
