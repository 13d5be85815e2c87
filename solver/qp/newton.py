"""Solves a block by SMO, with Newton steps on its free rows where SMO is slow.

On an ill-conditioned problem SMO soon finds which rows are free, but converges slowly on their values.
The Newton step is an active-set method after Scheinberg (2006), with one Cholesky factorisation.
"""

import math

import numpy as np
from scipy.linalg import lapack

from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices, cached_slices
from svmd.solver.qp.smo import RELAXATION, Block, run_smo

NEWTON_STEPS = 3  # a block that needs more is ill-conditioned
INDEFINITE_STEPS_PER_ROW = 8
CACHED_BYTES = 1 << 25
PIN_ENTRIES = 1 << 22
SOLVED_COLUMNS = 48  # of the inverse at a time


def solve_block(
    block: Block, deadline: Deadline, *, definite: bool, max_newton_steps: int = NEWTON_STEPS
) -> None:
    """Alternates SMO with Newton steps, giving each about the same time."""
    size = len(block.beta)
    if not definite:
        run_smo(block, INDEFINITE_STEPS_PER_ROW * size + 100)
        return
    # Overshooting frees more rows, which slows Newton steps and a problem that needs float64.
    relaxation = RELAXATION if block.K.dtype == np.float32 else 1.0
    run_smo(block, 50 + size // 2, relaxation)
    while True:
        if not block.solved:
            run_smo(block, 50 + size // 8 + _newton_cost(len(block.free)), relaxation)
        spent = deadline.passed or block.steps >= block.max_steps or block.newton_steps == max_newton_steps
        if block.solved or spent:
            return
        if block.K.nbytes > CACHED_BYTES:
            block.widths.clear()  # the factor needs their memory
        newton_step(block)
        block.newton_steps, relaxation = block.newton_steps + 1, 1.0


def _newton_cost(n_free: int) -> int:
    """The time that a Newton step takes, counted in SMO steps."""
    return n_free**3 // 700_000 + n_free**2 // 1500


def newton_step(block: Block) -> None:
    free = block.free
    if len(free) < 3 or (factor := _cholesky(block.K, free)) is None:
        return
    gradient = block.gradient[free] - block.gradient[free].mean(dtype=float)
    sides = np.array([(side.start <= free) & (free < side.stop) for side in block.sides or []] or [free >= 0])
    sides = sides[sides.any(axis=1)].astype(float)
    beta = _maximise_free(factor, gradient, sides, block.beta[free], block.low[free], block.high[free])
    change = np.zeros(len(block.beta), block.K.dtype)
    change[free] = beta - block.beta[free]
    product = change @ block.K
    if change[free] @ (gradient - product[free] / 2) > 0:
        block.beta[free] = beta
        block.gradient -= product


def _cholesky(K: Floats, free: Indices) -> Floats | None:
    """The factor of K[free, free] plus a constant, which Σβ = 0 makes irrelevant. None if it is indefinite.

    Computed in place, since the largest block leaves no memory for a copy.
    """
    H = np.empty((len(free), len(free)))
    constant = np.median(K.diagonal()[free])
    rounding = 4 * float(np.finfo(K.dtype).eps) * math.sqrt(len(free))
    for jitter in (rounding, 100 * rounding + 1e-11):  # shares of the diagonal
        for part in cached_slices(len(free), len(K)):
            np.add(K.take(free[part], axis=0).take(free, axis=1), constant, out=H[part], dtype=float)
        H.reshape(-1)[:: len(H) + 1] *= 1 + jitter
        if not lapack.dpotrf(H.T, lower=True, overwrite_a=True, clean=False)[1]:
            return H.T
    return None


class _Inverse:
    """Columns of the inverse, from its Cholesky factor. Most steps need few, but some need nearly all."""

    def __init__(self, factor: Floats) -> None:
        self._factor, self._inverted, self._solved = factor, False, 0
        self._columns: dict[int, Floats] = {}

    def column(self, row: int, lengths: Floats) -> Floats:
        """The rows with the least `lengths` are likely to be asked for next."""
        factor, size = self._factor, len(self._factor)
        if row not in self._columns and not self._inverted:
            if self._solved + SOLVED_COLUMNS > size / 4:  # inverting in place is now cheaper
                self._factor, self._inverted = lapack.dpotri(factor, lower=True, overwrite_c=True)[0], True
            else:
                rows = np.append(np.argsort(lengths)[: SOLVED_COLUMNS - 1], row)
                units = np.equal.outer(rows, np.arange(size)).astype(float)
                solved = lapack.dpotrs(factor, units.T, lower=True)[0].T
                self._columns.update(zip(rows.tolist(), solved, strict=True))
                self._solved += SOLVED_COLUMNS
        if self._inverted:
            return np.concatenate([self._factor[row, :row], self._factor[row:, row]])
        return self._columns[row]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _maximise_free(
    factor: Floats, gradient: Floats, sides: Floats, beta: Floats, low: Floats, high: Floats
) -> Floats:
    """Moves towards the maximum over the free rows, and pins each row that meets a bound on the way.

    `sides` has a row of zeros and ones for each sum of β that must stay.
    """
    size = len(beta)
    moving = np.ones(size)
    direction, *balances = lapack.dpotrs(factor, np.column_stack([gradient, *sides]), lower=True)[0].T
    # inverse − pins.T @ pins is the inverse under the constraints so far. The first ones are the sums.
    pins = np.empty((min(size, PIN_ENTRIES // size), size))
    for count, (side, balance) in enumerate(zip(sides, balances, strict=True)):
        column = balance - (pins[:count] @ side) @ pins[:count]
        pins[count] = column / np.sqrt(column @ side)
        direction = direction - pins[count] * (pins[count] @ gradient)
    inverse = _Inverse(factor)
    for count in range(len(sides), len(pins)):
        direction -= moving * ((sides @ direction / (sides @ moving)) @ sides)
        lengths = np.where(direction != 0, (np.where(direction > 0, high, low) - beta) / direction, np.inf)
        row = int(lengths.argmin())
        if not lengths[row] < 1:
            beta = beta + direction
            break
        beta = beta + lengths[row] * direction
        beta[row] = high[row] if direction[row] > 0 else low[row]
        column = inverse.column(row, lengths) - pins[:count, row] @ pins[:count]
        if not column[row] > 0:
            break
        pins[count] = column / np.sqrt(column[row])
        moving[row] = 0
        direction = (1 - lengths[row]) * moving * (direction - column * (direction[row] / column[row]))
    return beta.clip(low, high)
