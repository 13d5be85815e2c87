"""Solves a block by SMO, with Newton steps on its free rows where SMO is slow.

On an ill-conditioned problem SMO soon finds which rows are free, but converges slowly on their values.
The Newton step is an active-set method after Scheinberg (2006), with one Cholesky factorisation.
"""

import math

import numpy as np
from scipy.linalg import lapack

from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices, cached_slices
from svmd.solver.qp.smo import Block, run_smo

MAX_NEWTON_STEPS = 10  # for one block
INDEFINITE_STEPS_PER_ROW = 8
CACHED_BYTES = 1 << 25
PIN_ENTRIES = 1 << 22
SOLVED_COLUMNS = 48  # of the inverse at a time


def solve_block(block: Block, deadline: Deadline, *, definite: bool) -> None:
    """Alternates SMO with Newton steps, giving each about the same time."""
    size = len(block.beta)
    if not definite:
        run_smo(block, INDEFINITE_STEPS_PER_ROW * size + 100)
        return
    run_smo(block, 50 + size // 2)
    for _ in range(MAX_NEWTON_STEPS):
        if not block.solved:
            run_smo(block, 50 + size // 8 + _newton_cost(len(block.free)))
        if block.solved or deadline.passed:
            return
        if block.K.nbytes > CACHED_BYTES:
            block.widths.clear()  # the factor needs their memory
        newton_step(block)


def _newton_cost(n_free: int) -> int:
    """The time that a Newton step takes, counted in SMO steps."""
    return n_free**3 // 700_000 + n_free**2 // 1500


def newton_step(block: Block) -> None:
    free = block.free
    if len(free) < 3 or (factor := _cholesky(block.K, free)) is None:
        return
    gradient = block.gradient[free] - block.gradient[free].mean(dtype=float)
    beta = _maximise_free(factor, gradient, block.beta[free], block.low[free], block.high[free])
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


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _maximise_free(factor: Floats, gradient: Floats, beta: Floats, low: Floats, high: Floats) -> Floats:
    """Moves towards the maximum over the free rows, and pins each row that meets a bound on the way."""
    size = len(beta)
    moving = np.ones(size)
    direction, balance = lapack.dpotrs(factor, np.column_stack([gradient, moving]), lower=True)[0].T
    # inverse − pins.T @ pins is the inverse under the constraints so far. The first is Σβ = 0.
    pins = np.empty((min(size, PIN_ENTRIES // size), size))
    pins[0] = balance / np.sqrt(balance.sum())
    direction = direction - pins[0] * (pins[0] @ gradient)
    inverse: dict[int, Floats] = {}  # its columns for the rows that are likely to be pinned next
    for count in range(1, len(pins)):
        direction -= moving * (direction.sum() / (size - count + 1))
        lengths = np.where(direction != 0, (np.where(direction > 0, high, low) - beta) / direction, np.inf)
        row = int(lengths.argmin())
        if not lengths[row] < 1:
            beta = beta + direction
            break
        beta = beta + lengths[row] * direction
        beta[row] = high[row] if direction[row] > 0 else low[row]
        if row not in inverse:
            rows = [each for each in np.argsort(lengths).tolist() if each not in inverse][:SOLVED_COLUMNS]
            units = np.equal.outer(rows, np.arange(size)).astype(float)
            inverse.update(zip(rows, lapack.dpotrs(factor, units.T, lower=True)[0].T, strict=True))
        column = inverse[row] - pins[:count, row] @ pins[:count]
        if not column[row] > 0:
            break
        pins[count] = column / np.sqrt(column[row])
        moving[row] = 0
        direction = (1 - lengths[row]) * moving * (direction - column * (direction[row] / column[row]))
    return beta.clip(low, high)
