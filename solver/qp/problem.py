"""The problem that every method here solves.

With β = y·α: maximise linear·β − ½βᵀ(K + diag(ridge))β subject to Σβ = 0 and low ≤ β ≤ high.
Its gradient is g = linear − Kβ − ridge·β. At the optimum no row that can rise has a larger g than one that
can fall; the largest such difference is the violation.

The ν forms fix Σα on each side (y = −1 and y = 1) in place of Σβ = 0, so only rows of one side are compared.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import itemgetter, methodcaller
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
    linear: Floats
    shares: tuple[float, float] | None = None  # in a ν form, each side's Σα over Σcosts. y must be sorted
    scale_free: bool = False  # ν-SVC: the solution decides how wide the margin is

    def __getitem__(self, index: Any) -> "Dual":
        return self._map(itemgetter(index))

    def take(self, cells: Indices) -> "Dual":
        return self._map(methodcaller("take", cells))

    def _map(self, pick: Callable[[Floats], Floats]) -> "Dual":
        y, costs, low, high, ridge, linear = map(
            pick, (self.y, self.costs, self.low, self.high, self.ridge, self.linear)
        )
        return Dual(self.options, y, costs, low, high, ridge, linear, self.shares, self.scale_free)

    @property
    def classifies(self) -> bool:
        """Whether this is `svc_dual`, in which every row's goal is a margin of 1."""
        return np.array_equal(self.linear, self.y) and not self.shares

    @property
    def two_sided(self) -> bool:
        """Whether there are two equality constraints."""
        return bool(self.shares and self.shares[0])

    @property
    def sums(self) -> tuple[float, float]:
        """What Σα and Σβ are fixed at. Zero for one that is not fixed."""
        negative, positive = np.multiply(self.shares, self.costs.sum()) if self.shares else (0.0, 0.0)
        return self.two_sided * (positive + negative), positive - negative

    def gradient(self, beta: Floats, scores: Floats) -> Floats:
        """`scores` is Kβ."""
        return self.linear - scores - self.ridge * beta

    def objective(self, beta: Floats, scores: Floats) -> float:
        return float(beta @ (self.linear + self.gradient(beta, scores)) / 2)


def svc_dual(options: SvmOptions, y: Floats, costs: Floats) -> Dual:
    boxes, ridge = costs, np.zeros(y.shape)
    if options.squared:
        np.divide(0.5, costs, out=ridge, where=costs > 0)
        # α = 2Cξ, and ΣCξ² is at most its value ΣC at w = 0. So with a definite kernel no α gets halfway
        # to this box; with an indefinite one the box keeps the ascent finite.
        boxes = 4 * np.sqrt(costs * costs.sum(axis=-1, keepdims=True))
    return Dual(options, y, costs, np.minimum(y * boxes, 0), np.maximum(y * boxes, 0), ridge, y)


def nu_svc_dual(options: SvmOptions, y: Floats, weights: Floats, nu: float) -> Dual:
    """Schölkopf et al. (2000). Divided by its margin ρ, the solution is that of `svc_dual` with C = 1/ρ."""
    plain = svc_dual(options, y, weights)
    return replace(plain, linear=np.zeros(y.shape), shares=(nu / 2, nu / 2), scale_free=True)


def svr_dual(options: SvmOptions, targets: Floats, costs: Floats) -> Dual:
    """Every row enters twice: first to pull f down to the tube's upper edge, then to pull it up."""
    y, nu = np.repeat([-1.0, 1.0], len(targets)), options.nu
    plain, linear = svc_dual(options, y, np.tile(costs, 2)), np.tile(targets, 2)
    if nu is None:
        return replace(plain, linear=linear - options.epsilon * y)
    return replace(plain, linear=linear, shares=(nu / 4, nu / 4))


def one_class_dual(options: SvmOptions, weights: Floats, nu: float) -> Dual:
    """Schölkopf et al. (2001), on LIBSVM's scale: α is at most the row's weight."""
    plain = svc_dual(options, np.ones(len(weights)), weights)
    return replace(plain, linear=np.zeros(len(weights)), shares=(0.0, nu))


def side_slices(y: Floats) -> list[slice]:
    """The rows of each sign, in a sorted y."""
    split = int(np.searchsorted(y, 0))
    return [side for side in (slice(0, split), slice(split, len(y))) if side.start < side.stop]


def feasible(dual: Dual, beta: Floats) -> Floats:
    """One machine's β, moved a little to meet the constraints."""
    beta, box = beta.clip(dual.low, dual.high), dual.high - dual.low
    if not dual.shares:
        return balanced(beta, box)
    alpha = np.abs(beta)
    for side, share in zip((dual.y < 0, dual.y > 0), dual.shares, strict=True):
        excess = alpha[side].sum() - share * dual.costs.sum()
        rooms = side * (alpha if excess > 0 else box - alpha)
        free_rooms = rooms * ((alpha > 0) & (alpha < box))
        rooms = free_rooms if free_rooms.sum() >= abs(excess) else rooms
        if abs(excess) > 1e-15 * alpha.sum() and rooms.any():
            alpha = (alpha - excess / rooms.sum() * rooms).clip(0, box)
    return dual.y * alpha


def balanced(beta: Floats, box: Floats) -> Floats:
    """Restores Σβ = 0 with the free rows if they have the room, else by shrinking the heavier side."""
    excess = beta.sum()
    if abs(excess) <= 1e-15 * np.abs(beta).sum():
        return beta
    sizes, heavier = np.abs(beta), beta * excess > 0
    rooms = np.where(heavier, sizes, box - sizes) * ((sizes > 0) & (sizes < box))
    if rooms.sum() < abs(excess):
        rooms = sizes * heavier
    moved: Floats = np.subtract(beta, excess / rooms.sum() * rooms, out=rooms)
    return moved.clip(-box, box, out=moved)


def feasible_start(dual: Dual, alphas: Floats) -> Floats:
    """For a batch of machines, the β near y·α that meets the constraints."""
    return np.array([feasible(dual[machine], beta) for machine, beta in enumerate(dual.y * alphas)])
