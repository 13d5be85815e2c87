"""The rows that are not shrunk, and the choice of each round's working set among them."""

import numpy as np

from svmd.solver.kernels.backend import Gram, Product
from svmd.solver.matrices import Floats, Indices, Precision
from svmd.solver.qp.problem import Dual
from svmd.solver.qp.smo import Block

MAX_FREE_ROWS = 3000
SERIOUS_SHARE = 0.6  # a violation over this share of the worst one is serious
SHRINK_BUFFER = 0.1  # a row this near to violating stays, since restoring one costs a pass over all rows
SHRINK_SHARE = 0.15  # dropping fewer rows does not repay the cost of copying the others


class ActiveSet:
    """Works on copies of β and the gradient for its rows; `write_back` copies β to the caller's array."""

    def __init__(
        self,
        gram: Gram,
        rows: Indices,
        dual: Dual,
        beta: Floats,
        gradient: Floats,
        precision: Precision,
    ) -> None:
        self._gram, self.precision, self._whole_beta = gram, precision, beta
        self.places: Indices = np.arange(len(rows))
        self.rows, self.beta, self.gradient = rows, beta, gradient
        self.low, self.high, self.ridge = dual.low, dual.high, dual.ridge
        self._ages: Indices = np.zeros(len(rows), np.intp)  # the round in which each row was last in a block
        self._round, self.n_support = 0, int(np.count_nonzero(beta))
        self._keep(np.flatnonzero(dual.low < dual.high))

    def _keep(self, kept: Indices) -> None:
        self.places, self.rows, self._ages = self.places[kept], self.rows[kept], self._ages[kept]
        self.beta, self.gradient = self.beta[kept], self.gradient[kept]
        self.low, self.high, self.ridge = self.low[kept], self.high[kept], self.ridge[kept]
        self._product: Product | None = None
        self._measure()

    def _measure(self) -> None:
        self._rises, self._falls = self.beta < self.high, self.beta > self.low
        self._rising = np.where(self._rises, self.gradient, -np.inf)
        self._falling = np.where(self._falls, self.gradient, np.inf)
        self.worst_pair = [self._rising.argmax(), self._falling.argmin()]
        self.top, self.bottom = self._rising.item(self.worst_pair[0]), self._falling.item(self.worst_pair[1])

    @property
    def violation(self) -> float:
        return float(self.top - self.bottom)

    @property
    def n_free(self) -> int:
        return int(np.count_nonzero(self._rises & self._falls))

    def gap(self) -> float:
        """The duality gap of the hinge loss, to which a shrunk row adds nothing."""
        free = self.gradient[self._rises & self._falls]
        excess = self.gradient - (free.mean() if len(free) else (self.top + self.bottom) / 2)
        return float(excess @ (np.where(excess > 0, self.high, self.low) - self.beta))

    def select(self, violators: int, max_free: int) -> Indices:
        """The free rows, and of the others the worst violators on each side."""
        free = np.flatnonzero(self._rises & self._falls)
        if len(self.rows) <= min(len(free), max_free) + 2 * violators:
            return np.arange(len(self.rows))
        if len(free) > max_free:
            free = free[np.argpartition(-self._ages[free], max_free)[:max_free]]
        chosen = np.zeros(len(self.rows), bool)
        chosen[free] = True
        for excess in (self._rising - self.bottom, self.top - self._falling):
            excess[free] = 0
            chosen[_spread_violators(excess, violators // 2)] = True
        return np.flatnonzero(chosen)

    def block(self, chosen: Indices, goal: float, max_steps: int) -> Block:
        K = self._gram.block(self.rows[chosen], self.precision)
        K.reshape(-1)[:: len(K) + 1] += self.ridge[chosen]
        # Centred, the gradients that matter are near zero, where float32 is finest.
        gradient = (self.gradient[chosen] - (self.top + self.bottom) / 2).astype(self.precision)
        return Block(K, gradient, self.beta[chosen], self.low[chosen], self.high[chosen], goal, max_steps)

    def move(self, chosen: Indices, beta: Floats) -> float:
        """Takes a solved block's β, updates every gradient, and returns the rise of the objective."""
        self._round += 1
        self._ages[chosen] = self._round
        change = beta - self.beta[chosen]
        moved: Indices = np.flatnonzero(change)
        if not len(moved):
            return 0.0
        self.n_support += int(np.count_nonzero(beta) - np.count_nonzero(self.beta[chosen]))
        self.beta[chosen] = beta
        change, moved = change[moved], chosen[moved]
        before = self.gradient[moved]
        self._product = self._product or self._gram.product(self.rows, self.precision)
        self.gradient -= self._product(self.rows[moved], change)
        self.gradient[moved] -= self.ridge[moved] * change
        self._measure()
        return float(change @ (before + self.gradient[moved]) / 2)

    def shrink(self) -> None:
        """Drops rows that sit at a bound and belong to no violating pair. The certificate rechecks them."""
        kept = np.flatnonzero(
            (self._rising >= self.bottom - SHRINK_BUFFER) | (self._falling <= self.top + SHRINK_BUFFER)
        )
        if len(kept) > (1 - SHRINK_SHARE) * len(self.rows) or self.violation <= 0:
            return
        self.write_back()
        self._keep(kept)

    def to_float64(self, gradient: Floats) -> None:
        """Goes on in float64, from this gradient of the active rows."""
        self.gradient, self.precision, self._product = gradient, np.float64, None
        self._measure()

    def write_back(self) -> None:
        self._whole_beta[self.places] = self.beta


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
