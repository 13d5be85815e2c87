"""SMO on many blocks at once, so that the fixed cost of each NumPy call is shared among them."""

import numpy as np

from svmd.solver.matrices import Floats
from svmd.solver.qp.smo import curvature_floor

STEPS_PER_CHECK = 8
SOLVED_SHARE = 0.6  # a batch stops when this share of its blocks is solved


class BlockBatch:
    """Blocks of one size. K is (blocks, rows, rows), and every other array (blocks, rows)."""

    def __init__(self, K: Floats, gradient: Floats, beta: Floats, low: Floats, high: Floats) -> None:
        count, size = gradient.shape
        self._K, self._gradient, self._low, self._high = K.reshape(-1, size), gradient, low, high
        self._starts = np.arange(count) * size
        self._halves = K.diagonal(axis1=1, axis2=2) / 2
        self._floors = curvature_floor(self._halves, K.dtype.type)
        self._room_above, self._room_below = high - beta, beta - low
        # Added to the gradient, an infinite mask hides the rows that cannot move that way.
        self._masks = np.array([np.inf, 0], K.dtype)
        self._rising_masks, self._falling_masks = -self._mask(self._room_above), self._mask(self._room_below)
        self.steps = 0

    def _mask(self, room: Floats) -> Floats:
        return self._masks.take(room > 0)

    def solve(self, goals: Floats, max_steps: int) -> bool:
        """Steps until most blocks' violations are under their goals. False if the steps ran out first."""
        while self.steps < max_steps:
            for _ in range(STEPS_PER_CHECK):
                self._step()
            self.steps += STEPS_PER_CHECK
            top = (self._gradient + self._rising_masks).max(axis=1)
            if np.mean(top - (self._gradient + self._falling_masks).min(axis=1) < goals) >= SOLVED_SHARE:
                return True
        return False

    def beta(self) -> Floats:
        """Measured from the bound at zero, since the other may be huge."""
        inside = np.clip(np.where(self._low < 0, -self._room_above, self._room_below), self._low, self._high)
        return np.where(self._room_above > 0, np.where(self._room_below > 0, inside, self._low), self._high)

    def _step(self) -> None:
        """The step of `run_smo`. A block with no violating pair moves by zero."""
        gradient, above, below = self._gradient, self._room_above.reshape(-1), self._room_below.reshape(-1)
        i = (gradient + self._rising_masks).argmax(axis=1) + self._starts
        top, rows = gradient.take(i), self._K.take(i, axis=0)
        widths = self._halves - rows
        widths += self._halves.take(i)[:, None]
        np.sqrt(np.maximum(widths, self._floors, out=widths), out=widths)
        losses = gradient + self._falling_masks
        losses -= top[:, None]
        losses /= widths
        j = losses.argmin(axis=1) + self._starts

        unbounded = np.maximum(top - gradient.take(j), 0) / (2 * widths.take(j) ** 2)
        move = np.minimum(np.minimum(above[i], below[j]), unbounded)
        pair, change = np.concatenate([i, j]), np.concatenate([move, -move])
        above[pair] = room_above = above[pair] - change
        below[pair] = room_below = below[pair] + change
        self._rising_masks.put(pair, -self._mask(room_above))
        self._falling_masks.put(pair, self._mask(room_below))
        rows -= self._K.take(j, axis=0)
        rows *= move.astype(rows.dtype)[:, None]
        gradient -= rows
