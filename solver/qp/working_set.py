"""The rows that are not shrunk, and the choice of each round's working set among them."""

import math

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision
from svmd.solver.qp.problem import Dual, side_slices
from svmd.solver.qp.smo import Block

SERIOUS_SHARE = 0.6  # a violation over this share of the worst one is serious
SHRINK_SHARE = 0.15  # dropping fewer rows does not repay the cost of copying the others


class ActiveSet:
    """Some of a machine's rows with their gradient. It starts empty, and writes each move to `beta`.

    In a ν form, `multiplier`·y is taken from the gradient so that the two sides are level. That changes the
    objective by a constant, and lets the sides be measured together.
    """

    def __init__(self, gram: Gram, rows: Indices, dual: Dual, beta: Floats, precision: Precision) -> None:
        self._gram, self._all_rows, self._dual, self._all_beta = gram, rows, dual, beta
        self.precision = precision
        self.places: Indices = np.empty(0, np.intp)  # among the machine's rows
        self.gradient: Floats = np.empty(0)
        self._last_rounds = np.zeros(len(rows), np.intp)  # when each row was last in a working set
        self._round, self.multiplier = 0, 0.0
        self._product: Product | None = None

    def add(self, places: Indices, scores: Floats | None = None) -> None:
        """`scores` is Kβ for these rows, and is computed if not given. Rows of zero cost are left out."""
        dual = self._dual
        if scores is None:
            scores = self._scores(places)
        gradient = dual.linear[places] - scores - dual.ridge[places] * self._all_beta[places]
        gradient -= self.multiplier * dual.y[places]
        places, gradient = np.concatenate([self.places, places]), np.concatenate([self.gradient, gradient])
        order = np.argsort(places, kind="stable")
        order = order[dual.costs[places[order]] > 0]
        self._set(places[order], gradient[order])

    def shrink(self, buffer: float, intercept: float | None = None) -> None:
        """Drops the rows at a bound that are over `buffer` from violating any row, or this intercept."""
        bottom, top = (self.bottom, self.top) if intercept is None else (intercept, intercept)
        buffer *= self.unit
        kept = np.flatnonzero((self._rising >= bottom - buffer) | (self._falling <= top + buffer))
        worthwhile = self._product is None or len(kept) <= (1 - SHRINK_SHARE) * len(self.rows)
        if worthwhile and len(kept) > 1 and self.violation > 0:
            self._set(self.places[kept], self.gradient[kept])

    def to_float64(self) -> None:
        places, self.precision = self.places, np.float64
        self.places, self.gradient = places[:0], self.gradient[:0]
        self.add(places)

    @property
    def unit(self) -> float:
        """The margin, in which violations are measured. ν-SVC has only an estimate of it."""
        return max(-self.multiplier, (self.top - self.bottom) / 2, 1e-300) if self._dual.scale_free else 1.0

    @property
    def violation(self) -> float:
        return float(self.top - self.bottom) / self.unit

    @property
    def intercept(self) -> float:
        return float(self.gradient[self.free].mean()) if len(self.free) else (self.top + self.bottom) / 2

    def gap(self) -> float:
        """The duality gap of the hinge loss, to which a shrunk row adds nothing."""
        excess = self.gradient - self.intercept
        return float(excess @ (np.where(excess > 0, self.high, self.low) - self.beta))

    def select(self, violators: int, max_free: int) -> Indices:
        """The free rows, and of the others the worst violators on each side."""
        free = self.free
        if len(self.rows) <= min(len(free), max_free) + 2 * violators:
            return np.arange(len(self.rows))
        if len(free) > max_free:
            free = free[np.argpartition(-self._last_rounds[self.places[free]], max_free)[:max_free]]
        chosen = np.zeros(len(self.rows), bool)
        chosen[free] = True
        for excess in (self._rising - self.bottom, self.top - self._falling):
            excess[free] = 0
            chosen[_spread_violators(excess, violators // 2)] = True
        return np.flatnonzero(chosen)

    def block(self, chosen: Indices, goal: float, max_steps: float) -> Block:
        K = self._gram.block(self.rows[chosen], self.precision)
        K.reshape(-1)[:: len(K) + 1] += self.ridge[chosen]
        # Centred, the gradients that matter are near zero, where float32 is finest.
        gradient = (self.gradient[chosen] - (self.top + self.bottom) / 2).astype(self.precision)
        beta, low, high = self.beta[chosen], self.low[chosen], self.high[chosen]
        sides = side_slices(self._dual.y[self.places[chosen]]) if self._dual.two_sided else None
        return Block(K, gradient, beta, low, high, goal * self.unit, max_steps, sides)

    def move(self, chosen: Indices, block: Block) -> float:
        """Takes a solved block's β, updates every gradient, and returns the rise of the objective."""
        self._round += 1
        self._last_rounds[self.places[chosen]] = self._round
        change, before = block.beta - self.beta[chosen], self.gradient[chosen]
        moved = np.flatnonzero(change)
        if not len(moved):
            return 0.0
        self.beta[chosen] = self._all_beta[self.places[chosen]] = block.beta
        if len(chosen) == len(self.rows):
            self.gradient -= change.astype(block.K.dtype) @ block.K
        else:
            self._product = self._product or self._gram.product(self.rows, self.precision)
            self.gradient -= self._product(self.rows[chosen[moved]], change[moved])
            self.gradient[chosen] -= self.ridge[chosen] * change
        self._measure()
        return float(change @ (before + self.gradient[chosen]) / 2)

    def _scores(self, places: Indices) -> Floats:
        rows, support = self._all_rows, np.flatnonzero(self._all_beta)
        if not len(support):
            return np.zeros(len(places))
        return self._gram.product(rows[places], self.precision)(rows[support], self._all_beta[support])

    def _set(self, places: Indices, gradient: Floats) -> None:
        self.places, self.gradient = places, gradient
        self.rows, self.beta = self._all_rows[places], self._all_beta[places]
        self.low, self.high, self.ridge = (
            self._dual.low[places],
            self._dual.high[places],
            self._dual.ridge[places],
        )
        self._product = None
        self._measure()

    def _measure(self) -> None:
        rises, falls = self.beta < self.high, self.beta > self.low
        self.free: Indices = np.flatnonzero(rises & falls)
        self._rising = np.where(rises, self.gradient, -np.inf)
        self._falling = np.where(falls, self.gradient, np.inf)
        if self._dual.two_sided:
            self._level_sides()
        self.worst_pair = [self._rising.argmax(), self._falling.argmin()]
        self.top, self.bottom = self._rising.item(self.worst_pair[0]), self._falling.item(self.worst_pair[1])
        if self.top == -math.inf:  # with ν = 1, every row is at its bound
            self.top = self.bottom

    def _level_sides(self) -> None:
        y, middles = self._dual.y[self.places], []
        for side in side_slices(y):
            ends = [end for end in (self._rising[side].max(), self._falling[side].min()) if np.isfinite(end)]
            middles.append(float(np.mean(ends)))
        shift = (middles[-1] - middles[0]) / 2
        self.multiplier += shift
        for values in (self.gradient, self._rising, self._falling):
            values -= shift * y


def _spread_violators(excess: Floats, count: int) -> Indices:
    """The worst row of each run of serious violators.

    The very worst rows tend to be neighbours, which one step would fix together, so they make a poor block.
    """
    serious = np.flatnonzero(excess > SERIOUS_SHARE * excess.max())
    if len(serious) <= count:
        best = np.argpartition(-excess, count)[:count]
        return best[excess[best] > 0]
    run = -(-len(serious) // count)
    runs = np.concatenate([serious, serious[: -len(serious) % run]]).reshape(-1, run)
    worst: Indices = runs[np.arange(len(runs)), excess[runs].argmax(axis=1)]
    return worst
