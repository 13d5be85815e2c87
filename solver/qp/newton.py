"""Where SMO zigzags, it still finds which rows are free. A Newton step then places them all at once."""

import numpy as np
from scipy.linalg import lapack

from svmd.solver.matrices import Floats, Indices, cached_slices
from svmd.solver.qp.smo import Block, run_smo

NEWTON_STEPS_PER_BLOCK = 8
PIN_ENTRIES = 1 << 22
JITTERS = (1e-14, 1e-11)  # of each diagonal entry; the first that lets Cholesky through is used


def newton_cost(free_rows: int) -> int:
    """In SMO steps."""
    return free_rows**3 // 200_000


def run_newton(block: Block) -> None:
    """Alternates SMO with Newton steps on a float64 block, giving each about the same time."""
    for _ in range(NEWTON_STEPS_PER_BLOCK):
        free = np.count_nonzero((block.beta > block.low) & (block.beta < block.high))
        block.most_steps = block.steps + 50 + len(block.beta) // 4 + newton_cost(int(free))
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
    beta = _walk(inverse, gradient, block.beta[free], block.low[free], block.high[free])
    change = np.zeros(len(block.beta))
    change[free] = beta - block.beta[free]
    pull = change @ block.K
    if change[free] @ (gradient - pull[free] / 2) > 0:
        block.beta[free] = beta
        block.gradient -= pull


def _inverse(K: Floats, free: Indices) -> Floats | None:
    """The inverse of K[free, free] plus a constant, which Σβ = 0 makes irrelevant. None if it is indefinite.

    All in one array, since the largest block leaves room for no other.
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
def _walk(inverse: Floats, gradient: Floats, beta: Floats, low: Floats, high: Floats) -> Floats:
    """Heads for the maximum over the free rows, pinning each row that meets a bound on the way."""
    size = len(beta)
    # inverse − pins.T @ pins is the inverse under the constraints so far. The first is Σβ = 0.
    pins = np.empty((min(size, PIN_ENTRIES // size), size))
    pins[0] = inverse.sum(axis=1) / np.sqrt(inverse.sum())
    direction = inverse @ gradient - pins[0] * (pins[0] @ gradient)
    moving = np.ones(size)
    for count in range(1, len(pins)):
        direction -= moving * (direction.sum() / (size - count + 1))
        reaches = np.where(direction != 0, (np.where(direction > 0, high, low) - beta) / direction, np.inf)
        row = reaches.argmin()
        if not reaches[row] < 1:
            beta = beta + direction
            break
        beta = beta + reaches[row] * direction
        beta[row] = high[row] if direction[row] > 0 else low[row]
        column = inverse[row] - pins[:count, row] @ pins[:count]
        if not column[row] > 0:
            break
        pins[count] = column / np.sqrt(column[row])
        moving[row] = 0
        direction = (1 - reaches[row]) * moving * (direction - column * (direction[row] / column[row]))
    return beta.clip(low, high)
