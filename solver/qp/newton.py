"""Newton steps on the free rows of a block.

On an ill-conditioned problem SMO soon finds which rows are free, but converges slowly on their values.
This is the active-set method of Scheinberg (2006), with rank-one updates of one inverse.
"""

import numpy as np
from scipy.linalg import lapack

from svmd.solver.matrices import Floats, Indices, cached_slices
from svmd.solver.qp.smo import Block, run_smo

NEWTON_STEPS_PER_BLOCK = 8
PIN_ENTRIES = 1 << 22
JITTERS = (1e-14, 1e-11)  # of each diagonal entry; the first that lets Cholesky through is used


def newton_cost(free_rows: int) -> int:
    """The time that a Newton step takes, counted in SMO steps."""
    return free_rows**3 // 200_000


def run_newton(block: Block) -> None:
    """Alternates SMO with Newton steps on a float64 block, giving each about the same time."""
    for _ in range(NEWTON_STEPS_PER_BLOCK):
        free = np.count_nonzero((block.beta > block.low) & (block.beta < block.high))
        block.max_steps = block.steps + 50 + len(block.beta) // 4 + newton_cost(int(free))
        run_smo(block)
        _newton_step(block)
        if block.solved:
            return


def _newton_step(block: Block) -> None:
    free = np.flatnonzero((block.beta > block.low) & (block.beta < block.high))
    if len(free) < 3:
        return
    inverse = _inverse(block.K, free)
    if inverse is None:
        return
    gradient = block.gradient[free] - block.gradient[free].mean()
    beta = _maximise_free(inverse, gradient, block.beta[free], block.low[free], block.high[free])
    change = np.zeros(len(block.beta))
    change[free] = beta - block.beta[free]
    product = change @ block.K
    if change[free] @ (gradient - product[free] / 2) > 0:
        block.beta[free] = beta
        block.gradient -= product


def _inverse(K: Floats, free: Indices) -> Floats | None:
    """The inverse of K[free, free] plus a constant, which Σβ = 0 makes irrelevant. None if it is indefinite.

    Computed in place, since the largest block leaves no memory for a copy.
    """
    H = np.empty((len(free), len(free)))
    parts = cached_slices(len(free), len(K))
    for jitter in JITTERS:
        for part in parts:
            H[part] = K[free[part]][:, free]
        H += np.median(H.diagonal())
        H.reshape(-1)[:: len(H) + 1] *= 1 + jitter
        if not lapack.dpotrf(H.T, lower=True, overwrite_a=True)[1]:
            lapack.dpotri(H.T, lower=True, overwrite_c=True)
            for part in parts:
                H[part, : part.stop] += np.tril(H[: part.stop, part].T, part.start - 1)
            return H
    return None


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _maximise_free(inverse: Floats, gradient: Floats, beta: Floats, low: Floats, high: Floats) -> Floats:
    """Moves towards the maximum over the free rows, and pins each row that meets a bound on the way."""
    size = len(beta)
    # inverse − pins.T @ pins is the inverse under the constraints so far. The first is Σβ = 0.
    pins = np.empty((min(size, PIN_ENTRIES // size), size))
    pins[0] = inverse.sum(axis=1) / np.sqrt(inverse.sum())
    direction = inverse @ gradient - pins[0] * (pins[0] @ gradient)
    moving = np.ones(size)
    for count in range(1, len(pins)):
        direction -= moving * (direction.sum() / (size - count + 1))
        lengths = np.where(direction != 0, (np.where(direction > 0, high, low) - beta) / direction, np.inf)
        row = lengths.argmin()
        if not lengths[row] < 1:
            beta = beta + direction
            break
        beta = beta + lengths[row] * direction
        beta[row] = high[row] if direction[row] > 0 else low[row]
        column = inverse[row] - pins[:count, row] @ pins[:count]
        if not column[row] > 0:
            break
        pins[count] = column / np.sqrt(column[row])
        moving[row] = 0
        direction = (1 - lengths[row]) * moving * (direction - column * (direction[row] / column[row]))
    return beta.clip(low, high)
