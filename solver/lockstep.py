"""SMO on many blocks at once. A NumPy call costs a microsecond whatever its size, so they share each one."""

import numpy as np

from .matrices import Floats
from .smo import Block, curvature_floor

FEWEST_BLOCKS = 12  # with fewer, stepping each block alone is faster
STEPS_PER_CHECK = 4


def run_lockstep(blocks: list[Block]) -> None:
    """Takes the steps of `run_smo` until few blocks are left unsolved. Blocks must share one precision."""
    if len(blocks) < FEWEST_BLOCKS:
        return
    stack = _Stack(blocks)
    goals = np.array([block.goal for block in blocks])
    limit = max(block.most_steps for block in blocks)
    steps = 0
    while len(stack.live) >= FEWEST_BLOCKS:
        solved = stack.violations() < goals[stack.live]
        if solved.mean() > 0.2 or steps >= limit:
            leaving = solved | (steps >= limit) | (np.count_nonzero(~solved) < FEWEST_BLOCKS)
            for place in np.flatnonzero(leaving):
                block = blocks[stack.live[place]]
                block.beta, block.gradient = stack.state(place, len(block.beta))
                block.steps, block.solved = steps, bool(solved[place])
            stack.keep(np.flatnonzero(~leaving))
            continue
        for _ in range(STEPS_PER_CHECK):
            stack.step()
        steps += STEPS_PER_CHECK


class _Stack:
    """Blocks padded to one size with rows that can neither rise nor fall."""

    def __init__(self, blocks: list[Block]) -> None:
        count, size, precision = len(blocks), max(len(block.beta) for block in blocks), blocks[0].K.dtype.type
        K = np.zeros((count, size, size), precision)
        gradient = np.zeros((count, size), precision)
        beta, low, high = np.zeros((3, count, size))
        for index, block in enumerate(blocks):
            rows = slice(len(block.beta))
            K[index, rows, rows], gradient[index, rows] = block.K, block.gradient
            beta[index, rows], low[index, rows], high[index, rows] = block.beta, block.low, block.high
        self.size, self.live = size, np.arange(count)
        self.K = K.reshape(-1, size)
        self.beta, self.low, self.high = beta.reshape(-1), low.reshape(-1), high.reshape(-1)
        # These have a row for each live block only.
        self.rising = np.where(beta < high, gradient, -np.inf)
        self.falling = np.where(beta > low, gradient, np.inf)
        self.halves = K.diagonal(axis1=1, axis2=2) / 2
        self.floors = curvature_floor(self.halves, precision)
        self.keep(self.live)

    def keep(self, places: np.ndarray) -> None:
        self.live, self.rising, self.falling, self.halves, self.floors = (
            values[places] for values in (self.live, self.rising, self.falling, self.halves, self.floors)
        )
        self.starts = np.arange(len(places)) * self.size
        self.shifts = self.live * self.size - self.starts

    def violations(self) -> Floats:
        top = self.rising.take(self.rising.argmax(axis=1) + self.starts)
        violations: Floats = top - self.falling.take(self.falling.argmin(axis=1) + self.starts)
        return violations

    def state(self, place: int, size: int) -> tuple[Floats, Floats]:
        start = self.live[place] * self.size
        rising, falling = self.rising[place, :size], self.falling[place, :size]
        return self.beta[start : start + size], np.where(rising > -np.inf, rising, falling)

    def step(self) -> None:
        rising, falling = self.rising, self.falling
        i = rising.argmax(axis=1) + self.starts
        top = rising.take(i)
        whole_i = i + self.shifts
        rows = self.K.take(whole_i, axis=0)
        widths = self.halves - rows
        widths += self.halves.take(i)[:, None]
        np.sqrt(np.maximum(widths, self.floors, out=widths), out=widths)
        losses = falling - top[:, None]
        losses /= widths
        j = losses.argmin(axis=1) + self.starts
        whole_j = j + self.shifts
        bottom = falling.take(j)

        beta_i, beta_j = self.beta[whole_i], self.beta[whole_j]
        high, low = self.high[whole_i], self.low[whole_j]
        room_i, room_j = high - beta_i, beta_j - low
        move = np.minimum(np.minimum(room_i, room_j), (top - bottom) / (2 * widths.take(j) ** 2))
        moving = move > 0
        if not moving.all():  # a solved block stands still
            i, j, whole_i, whole_j, top, bottom, beta_i, beta_j, high, low, room_i, room_j = (
                values[moving]
                for values in (i, j, whole_i, whole_j, top, bottom, beta_i, beta_j, high, low, room_i, room_j)
            )
            whole, move = np.where(moving, move, 0), move[moving]
        else:
            whole = move
        full, empty = move == room_i, move == room_j
        self.beta[whole_i] = np.where(full, high, np.minimum(beta_i + move, high))
        self.beta[whole_j] = np.where(empty, low, np.maximum(beta_j - move, low))
        falling.put(i, top)
        rising.put(j, bottom)
        rising.put(i[full], -np.inf)
        falling.put(j[empty], np.inf)
        rows -= self.K.take(losses.argmin(axis=1) + self.starts + self.shifts, axis=0)
        rows *= whole.astype(rows.dtype)[:, None]
        rising -= rows
        falling -= rows
