"""The inner loop: SMO (Platt, 1998) on one small dense block.

Pairs are chosen by the second-order rule of Fan, Chen and Lin (2005).
"""

import math
from dataclasses import dataclass, field
from itertools import cycle

import numpy as np
from scipy.linalg.blas import get_blas_funcs

from svmd.solver.matrices import Floats, Indices, Precision

# Steps overshoot the best move for their pair by this factor, which saves a sixth of them. The first steps
# of a block are exact, so that a tiny problem ends on its exact optimum.
RELAXATION, EXACT_STEPS = 1.3, 64


@dataclass
class Block:
    """The dual restricted to some rows. Solving it updates `gradient`, `beta` and the counters."""

    K: Floats  # with the ridge on its diagonal
    gradient: Floats  # in K's precision; a constant may be subtracted
    beta: Floats
    low: Floats
    high: Floats
    goal: float  # the violation at which to stop
    max_steps: float = math.inf
    sides: list[slice] | None = None  # in a ν form, the runs of rows that each keep their Σβ
    steps: int = 0
    newton_steps: int = 0
    solved: bool = False
    # For each row that a step has started from, √(curvature / 2) against every row of its side.
    widths: dict[int, Floats] = field(default_factory=dict)

    @property
    def free(self) -> Indices:
        return np.flatnonzero((self.beta > self.low) & (self.beta < self.high))


def curvature_floor(diagonal: Floats, precision: Precision) -> Floats:
    """Below this a curvature is rounding error, or the kernel is indefinite."""
    limits = np.finfo(precision)
    floor: Floats = 8 * limits.eps * np.abs(diagonal) + np.sqrt(limits.tiny)
    return floor


def run_smo(block: Block, max_steps: int, relaxation: float = RELAXATION) -> None:
    """Each step takes the row i with the largest gradient that can rise, and the row j that can fall with
    the largest gain (g[i] − g[j])² / curvature, and moves β from j to i. Two sides take turns.

    The time of a step is mostly the overhead of its NumPy calls, so keep their number low.
    """
    K, size, inf = block.K, len(block.beta), math.inf
    axpy = get_blas_funcs("axpy", (K,))
    subtract = np.subtract
    rising = np.where(block.beta < block.high, block.gradient, -inf)
    falling = np.where(block.beta > block.low, block.gradient, inf)
    beta, low, high = block.beta.tolist(), block.low.tolist(), block.high.tolist()
    halves = K.diagonal() / 2
    floors = curvature_floor(halves, K.dtype.type)
    scratch, top_cell = np.empty_like(rising), np.empty((), K.dtype)
    sides = block.sides or [slice(0, size)]
    turns = cycle([(s, s.start, rising[s], falling[s], scratch[s], halves[s], floors[s]) for s in sides])
    unchecked, solved_sides = 3 if len(sides) == 1 else 0, 0  # a lone side is checked every fourth step

    steps, goal, widths = block.steps, block.goal, block.widths
    last_step = min(block.steps + max_steps, block.max_steps)
    while steps < last_step:
        side, start, own_rising, own_falling, gains, own_halves, own_floors = next(turns)
        i = int(own_rising.argmax()) + start
        top = rising.item(i)
        if not steps & unchecked and not top - own_falling.item(own_falling.argmin()) >= goal:
            if (solved_sides := solved_sides + 1) < len(sides):
                continue
            block.solved = True
            break
        row, width, solved_sides = K[i], widths.get(i), 0
        if width is None:
            width = widths[i] = subtract(own_halves, row[side])
            width += halves[i, ...]
            np.sqrt(np.maximum(width, own_floors, out=width), out=width)
        top_cell[()] = top
        j = int(np.divide(subtract(own_falling, top_cell, gains), width, gains).argmin())
        curvature, j = width.item(j) ** 2, j + start
        bottom = falling.item(j)
        if not top > bottom:
            block.solved = True
            break

        move = (top - bottom) / curvature * (0.5 if steps < EXACT_STEPS else relaxation / 2)
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        move = min(move, room_i, room_j)
        falling[i], rising[j] = top, bottom
        if move == room_i:
            beta[i], rising[i] = high[i], -inf
        else:
            beta[i] += move
        if move == room_j:
            beta[j], falling[j] = low[j], inf
        else:
            beta[j] -= move
        subtract(K[j], row, scratch)
        axpy(scratch, rising, size, move)
        axpy(scratch, falling, size, move)
        steps += 1

    block.beta, block.steps = np.clip(beta, block.low, block.high), steps
    block.gradient = np.where(rising > -inf, rising, falling)
