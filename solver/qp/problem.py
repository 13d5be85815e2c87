"""The problem that every method here solves.

With β = y·α: maximise y·β − ½βᵀ(K + diag(ridge))β subject to Σβ = 0 and low ≤ β ≤ high.
Its gradient is g = y − Kβ − ridge·β. At the optimum no row that can rise has a larger g than one that
can fall; the largest such difference is the violation.
"""

from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats
from svmd.solver.options import SvmOptions


@dataclass(frozen=True)
class Dual:
    options: SvmOptions
    y: Floats  # ±1
    costs: Floats  # C times the row's weight; a row that costs nothing takes no part
    low: Floats
    high: Floats
    ridge: Floats

    def gradient(self, beta: Floats, scores: Floats) -> Floats:
        """`scores` is Kβ."""
        return self.y - scores - self.ridge * beta


def svc_dual(options: SvmOptions, y: Floats, costs: Floats) -> Dual:
    boxes, ridge = costs, np.zeros(len(y))
    if options.squared:
        np.divide(0.5, costs, out=ridge, where=costs > 0)
        # α = 2Cξ, and ΣCξ² is at most its value ΣC at w = 0. So with a definite kernel no α gets halfway
        # to this box; with an indefinite one the box keeps the ascent finite.
        boxes = 4 * np.sqrt(costs * costs.sum())
    return Dual(options, y, costs, np.minimum(y * boxes, 0), np.maximum(y * boxes, 0), ridge)
