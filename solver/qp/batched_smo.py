"""SMO on many blocks at once, so that the fixed cost of each NumPy call is shared among them."""

import numpy as np

from svmd.solver.matrices import Floats, Mask
from svmd.solver.qp.smo import RELAXATION, curvature_floor

STEPS_PER_CHECK = 8
SOLVED_SHARE = 0.6  # a batch stops when this share of its blocks is solved


def to_distances(K: Floats) -> None:
    """Overwrites (blocks, rows, rows) of K with half the squared distance between the rows in feature space.

    That is half a pair's curvature. While Σβ = 0 it also stands in for −K, up to a constant in the gradient.
    """
    halves = K.diagonal(axis1=1, axis2=2) / 2
    halves += curvature_floor(halves, K.dtype.type)
    np.subtract(halves[:, None, :], K, out=K)
    K += halves[:, :, None]


class BlockBatch:
    """Blocks of one size. `distances` is (blocks, rows, rows), and every other array (blocks, rows)."""

    def __init__(self, distances: Floats, gradient: Floats, beta: Floats, low: Floats, high: Floats) -> None:
        count, size = gradient.shape
        self._distances, self._low, self._high = distances.reshape(-1, size), low, high
        self._starts = np.arange(count) * size
        self._room_above, self._room_below = (high - beta).ravel(), (beta - low).ravel()
        # The gradient twice, with an infinity for each row that cannot move that way.
        self._both = np.stack(
            [np.where(beta < high, gradient, -np.inf), np.where(beta > low, gradient, np.inf)]
        )
        self._rising, self._falling = self._both
        self.steps = 0

    def solve(self, goals: Floats, max_steps: int) -> Mask:
        """Steps until most blocks' violations are under their goals, and says which are."""
        while True:
            for _ in range(STEPS_PER_CHECK):
                self._step()
            self.steps += STEPS_PER_CHECK
            solved: Mask = self._rising.max(axis=1) - self._falling.min(axis=1) < goals
            if solved.mean() >= SOLVED_SHARE or self.steps >= max_steps:
                return solved

    def beta(self) -> Floats:
        """Measured from the bound at zero, since the other may be huge."""
        above, below = (room.reshape(self._low.shape) for room in (self._room_above, self._room_below))
        inside = np.clip(np.where(self._low < 0, -above, below), self._low, self._high)
        return np.where(above > 0, np.where(below > 0, inside, self._low), self._high)

    def _step(self) -> None:
        """The step of `run_smo`. A block with no violating pair moves by zero."""
        rising, falling, above, below = self._rising, self._falling, self._room_above, self._room_below
        i = rising.argmax(axis=1) + self._starts
        top, rows = rising.take(i), self._distances.take(i, axis=0)
        losses = falling - top[:, None]
        losses /= np.sqrt(np.abs(rows))
        j = losses.argmin(axis=1) + self._starts
        bottom, above_i, below_j = falling.take(j), above[i], below[j]

        unbounded = np.maximum(top - bottom, 0) * (RELAXATION / 2) / np.abs(rows.take(j))
        move = np.fmin(np.minimum(above_i, below_j), unbounded)
        above[i] = above_i = above_i - move
        below[j] = below_j = below_j - move
        below[i] += move
        above[j] += move
        moved = move > 0
        falling.put(i[moved], top[moved])
        rising.put(j[moved], bottom[moved])
        rising.put(i[above_i <= 0], -np.inf)
        falling.put(j[below_j <= 0], np.inf)
        rows -= self._distances.take(j, axis=0)
        rows *= move.astype(rows.dtype)[:, None]
        self._both += rows
