"""The problem that every method here solves.

With β = y·α: maximise y·β − ½βᵀ(K + diag(ridge))β subject to Σβ = 0 and low ≤ β ≤ high.
Its gradient is g = y − Kβ − ridge·β. At the optimum no row that can rise has a larger g than one that
can fall; the largest such difference is the violation.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmd.solver.matrices import Floats, Indices
from svmd.solver.options import SvmOptions


@dataclass(frozen=True)
class Dual:
    """The arrays have shape (rows,), or (machines, rows) for a batch."""

    options: SvmOptions
    y: Floats  # ±1
    costs: Floats  # C times the row's weight; a row that costs nothing takes no part
    low: Floats
    high: Floats
    ridge: Floats

    def __getitem__(self, index: Any) -> "Dual":
        return Dual(
            self.options, *(each[index] for each in (self.y, self.costs, self.low, self.high, self.ridge))
        )

    def take(self, cells: Indices) -> "Dual":
        return Dual(
            self.options,
            *(each.take(cells) for each in (self.y, self.costs, self.low, self.high, self.ridge)),
        )

    def gradient(self, beta: Floats, scores: Floats) -> Floats:
        """`scores` is Kβ."""
        return self.y - scores - self.ridge * beta

    def objective(self, beta: Floats, scores: Floats) -> float:
        return float(beta @ (self.y + self.gradient(beta, scores)) / 2)


def svc_dual(options: SvmOptions, y: Floats, costs: Floats) -> Dual:
    boxes, ridge = costs, np.zeros(y.shape)
    if options.squared:
        np.divide(0.5, costs, out=ridge, where=costs > 0)
        # α = 2Cξ, and ΣCξ² is at most its value ΣC at w = 0. So with a definite kernel no α gets halfway
        # to this box; with an indefinite one the box keeps the ascent finite.
        boxes = 4 * np.sqrt(costs * costs.sum(axis=-1, keepdims=True))
    return Dual(options, y, costs, np.minimum(y * boxes, 0), np.maximum(y * boxes, 0), ridge)


def balanced(beta: Floats, box: Floats) -> Floats:
    """Restores Σβ = 0 with the free rows if they have the room, else by shrinking the heavier side."""
    excess = beta.sum()
    if abs(excess) <= 1e-15 * np.abs(beta).sum():
        return beta
    sizes, heavier = np.abs(beta), beta * excess > 0
    rooms = np.where(heavier, sizes, box - sizes) * ((sizes > 0) & (sizes < box))
    if rooms.sum() < abs(excess):
        rooms = sizes * heavier
    moved: Floats = beta - excess / rooms.sum() * rooms
    return moved.clip(-box, box)


def feasible_start(dual: Dual, alphas: Floats) -> Floats:
    """For a batch of machines, the β near y·α that meets the constraints."""
    boxes = dual.high - dual.low
    beta = (dual.y * alphas).clip(dual.low, dual.high)
    return np.array([balanced(each, box) for each, box in zip(beta, boxes, strict=True)])
