"""Two-level SMO for many small machines at once, on arrays of shape (machines, rows).

The caller finishes alone each machine whose certificate fails.
"""

from collections.abc import Generator

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.kernels.backend import Gram
from svmd.solver.kernels.rounding import Rounding
from svmd.solver.matrices import GOLDEN_RATIO, Floats, Indices, cached_slices
from svmd.solver.qp.batched_products import THREADED_ENTRIES, BatchedProducts
from svmd.solver.qp.batched_smo import SOLVED_SHARE, STEPS_PER_CHECK, BlockBatch, to_distances
from svmd.solver.qp.certify import Candidate, Solution, certify_batch
from svmd.solver.qp.newton import solve_block
from svmd.solver.qp.problem import Dual
from svmd.solver.qp.smo import Block
from svmd.solver.threads import Threads

MIN_MACHINES = 8  # with fewer, stepping each block alone is faster
VIOLATORS = 56
MAX_BLOCK_ROWS = 700
WHOLE_ROWS = 224  # a machine this small is one block
WHOLE_ENTRIES = 1 << 23  # so are, in the first round, machines whose matrices hold no more together
MAX_ENTRIES = 1 << 25  # of all the blocks of a round
MAX_ROUNDS = 30
STEPS_PER_ROW = 1.5  # after which each unsolved block goes on alone, with Newton steps
INNER_REDUCTION = 0.2
TOL_SHARE = 0.6


class BatchedDecomposition:
    def __init__(
        self,
        gram: Gram,
        rounding: Rounding,
        rows: Indices,
        sizes: Indices,
        dual: Dual,
        threads: Threads,
        deadline: Deadline,
    ) -> None:
        """Each machine is padded beyond its entry of `sizes` with rows of zero cost."""
        self._gram, self._rounding, self._rows, self._dual = gram, rounding.of_rows(rows), rows, dual
        self._precision, self._threads, self._deadline = rounding.precision, threads, deadline
        self._products = BatchedProducts(gram, rows, dual.y, sizes, threads)
        self.beta: Floats = np.zeros(rows.shape)  # may be set to a feasible start
        self._steps = np.zeros(len(rows), np.intp)
        self.progress = 0.0

    def solve(self) -> Generator[None, None, list[Solution | None]]:
        """Yields once a round. Gives None for a machine that the deadline left at β = 0."""
        dual, beta, machines = self._dual, self.beta, np.arange(len(self._rows))
        gradient = dual.gradient(beta, self._scores()) if beta.any() else dual.linear
        gradient = gradient.astype(self._precision)
        # Added to the gradient, these hide the rows that cannot rise, and those that cannot fall.
        self._masks = _masks(beta, dual.low, dual.high).astype(self._precision)
        for _ in range(MAX_ROUNDS):
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                rising, falling = gradient + self._masks[:, machines]
                top, bottom = rising.max(axis=1, keepdims=True), falling.min(axis=1, keepdims=True)
                unsolved = (top - bottom)[:, 0] >= TOL_SHARE * dual.options.tol
                if not unsolved.any() or self._deadline.passed:
                    break
                middle = (top + bottom)[unsolved] / 2  # subtracted, since float32 is finest near 0
                machines, gradient = machines[unsolved], gradient[unsolved] - middle
                excess = rising[unsolved] - middle, middle - falling[unsolved]
                chosen = _select(*excess, first=not beta.any())
                if chosen is None or not self._round(machines, chosen, gradient, (top - bottom)[unsolved, 0]):
                    break
            self.progress = max(self.progress, 0.5 * (1 - len(machines) / len(beta)), self.progress + 0.04)
            yield
        beta[~np.isfinite(beta).all(axis=1)] = 0
        found = certify_batch(dual, Candidate(beta, self._scores(), self._rounding.errors(beta)), self._steps)
        return [each if moved else None for each, moved in zip(found, np.count_nonzero(beta, 1), strict=True)]

    def _scores(self) -> Floats:
        return self._products(np.arange(len(self.beta)), self._rows, self.beta, np.float64)

    def _round(self, machines: Indices, chosen: Indices, gradient: Floats, violations: Floats) -> bool:
        """Solves a block of each machine and updates `gradient`. False if some block is ill-conditioned."""
        width = len(gradient[0])
        cells, own_cells = (
            chosen + machines[:, None] * width,
            chosen + np.arange(len(chosen))[:, None] * width,
        )
        dual, rows, before = self._dual.take(cells), self._rows.take(cells), self.beta.take(cells)
        whole, max_steps = len(chosen[0]) == width, int(STEPS_PER_ROW * len(chosen[0])) + 50
        steps_left = dual.options.max_iter - self._steps.max()
        together = len(machines) >= MIN_MACHINES and steps_left > max_steps + STEPS_PER_CHECK
        K = self._blocks(rows, dual.ridge, distances=together)
        # Near the end a block holds every row that can still move, so it is solved further.
        reductions = 0 if whole else np.minimum(violations, INNER_REDUCTION) ** 2 / INNER_REDUCTION
        goals = np.maximum(0.8 * TOL_SHARE * dual.options.tol, reductions * violations)
        start, beta, alone = gradient.take(own_cells), before.copy(), np.arange(len(machines))
        if together:
            blocks = BlockBatch(K, start, beta, dual.low, dual.high)
            solved = blocks.solve(goals, max_steps)
            beta, alone = blocks.beta(), alone[~solved & (solved.mean() < SOLVED_SHARE)]
            self._steps[machines] += blocks.steps
        finished = True
        for index in alone.tolist():
            own = slice(index, index + 1)
            (own_K,) = self._blocks(rows[own], dual.ridge[own], distances=False) if together else K[own]
            own_gradient = start[index] - (beta[index] - before[index]).astype(K.dtype) @ own_K
            block = Block(own_K, own_gradient, beta[index], dual.low[index], dual.high[index], goals[index])
            block.max_steps = dual.options.max_iter - self._steps[machines[index]]
            if finished and not self._deadline.passed:
                solve_block(block, self._deadline, definite=dual.options.kernel.definite)
            beta[index], finished = block.beta, finished and block.solved
            self._steps[machines[index]] += block.steps

        self.beta.put(cells, beta)
        self._masks.reshape(2, -1)[:, cells] = _masks(beta, dual.low, dual.high)
        change = beta - before
        if whole:
            gradient -= (-1 if together else 1) * (change.astype(K.dtype)[:, None] @ K)[:, 0]
        else:
            gradient -= self._products(machines, rows, change, self._precision)
            gradient.reshape(-1)[own_cells] -= dual.ridge * change
        return finished

    def _blocks(self, rows: Indices, ridge: Floats, *, distances: bool) -> Floats:
        count, size = rows.shape
        K = np.empty((count, size, size), self._precision)

        def fill(part: slice) -> None:
            K[part] = self._gram.batch(rows[part], rows[part], self._precision)
            K.reshape(count, -1)[part, :: size + 1] += ridge[part]
            if distances:
                to_distances(K[part])

        self._threads.each(fill, cached_slices(count, size * size), worthwhile=K.size > THREADED_ENTRIES)
        return K


def _masks(beta: Floats, low: Floats, high: Floats) -> Floats:
    return np.stack([np.where(beta < high, 0, -np.inf), np.where(beta > low, 0, np.inf)])


def _select(rising: Floats, falling: Floats, *, first: bool) -> Indices | None:
    """Each machine's free rows and worst violators, from how far each row violates in either direction.

    None if the blocks would be too large.
    """
    count, width = len(rising), len(rising[0])
    free = np.minimum(rising, falling) > -np.inf
    n_free = np.sort(np.count_nonzero(free, axis=1))[count * 19 // 20]
    size = int(n_free) + VIOLATORS * max(MIN_MACHINES // count, 1)
    whole = width <= MAX_BLOCK_ROWS and first and count * width**2 <= WHOLE_ENTRIES
    size = width if whole or width <= max(size + VIOLATORS, WHOLE_ROWS) else size
    if size > MAX_BLOCK_ROWS or count * size**2 > MAX_ENTRIES:
        return None
    if size == width:
        return np.broadcast_to(np.arange(width), (count, width))
    # At first every row violates equally. The tiny offsets spread the block over both classes.
    offsets = (1 + np.arange(width) * GOLDEN_RATIO % 1 * 1e-4).astype(rising.dtype)
    priority = np.where(free, -np.inf, -np.maximum(rising, falling) * offsets)
    return np.sort(np.argpartition(priority, size - 1, axis=1)[:, :size], axis=1)
