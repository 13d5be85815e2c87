"""The first pass of a large problem: solve a random sample, then add the other rows a few at a time.

From β = 0 nearly every row violates, so no row can be shrunk and each round updates them all. The solution
of a sample is already close, so most new rows settle at once, and rows not yet added need no updates.
"""

import math
from collections.abc import Generator

import numpy as np

from svmd.solver.matrices import Indices
from svmd.solver.qp.descent import Descent, Outcome
from svmd.solver.qp.problem import Dual
from svmd.solver.qp.working_set import ActiveSet

MIN_ROWS = 6000
FIRST_ROWS = 2000
MIN_GROWTH, MAX_GROWTH = 0.15, 3  # the rows that a stage adds, as a share of those so far
NEW_BOUNDED = 500  # within those limits, it adds enough rows to expect this many more at their bound
MAX_FREE_SHARE = 0.25  # free rows are never shrunk, so with more of them a stage adds all the rest
VIOLATION = 1.5  # to which each stage is solved
# A row is shrunk if it is further from violating than the sum of: a fixed distance; a multiple of
# √(all rows / rows so far), as the error of f falls with the root of the sample's size; and a multiple of
# the free share of the support vectors, as a mostly free solution changes more with new rows.
FIXED_BUFFER, SAMPLE_BUFFER, FREE_BUFFER = 0.2, 0.2, 0.5
LAST_TIME_SHARE = 0.8  # the rest of a time limit goes to solving the sample well


def grow(descent: Descent) -> Generator[None, None, ActiveSet]:
    """Yields once a round, and gives the active set that is left."""
    n = len(descent.rows)
    if n < MIN_ROWS or not descent.dual.options.kernel.definite:
        return descent.activate(np.arange(n), np.zeros(n))
    order = _stratified_order(descent.rows, descent.dual)
    active, seen = descent.activate(order[:FIRST_ROWS]), FIRST_ROWS
    while seen < len(order):
        outcome = yield from descent.run(active, VIOLATION)
        if outcome is not Outcome.REACHED or descent.deadline.share_used > LAST_TIME_SHARE:
            break
        support, intercept = max(int(np.count_nonzero(descent.beta)), 1), active.intercept
        growth = np.clip(NEW_BOUNDED / max(support - len(active.free), 1), MIN_GROWTH, MAX_GROWTH)
        if len(active.free) > MAX_FREE_SHARE * seen:
            growth = len(order)
        buffer = FIXED_BUFFER + SAMPLE_BUFFER * math.sqrt(len(order) / seen)
        buffer += FREE_BUFFER * len(active.free) / support
        added = order[seen : seen + math.ceil(seen * growth)]
        active.add(np.sort(added))
        active.shrink(buffer, intercept)
        seen += len(added)
        descent.progress = 0.5 * (seen / len(order)) ** 2
    return active


def _stratified_order(rows: Indices, dual: Dual) -> Indices:
    """The rows of positive cost, shuffled so that every prefix holds both signs in proportion.

    The two entries of a row in a regression stay together.
    """
    used, keys = np.flatnonzero(dual.costs > 0), np.random.default_rng(0).random(rows.max() + 1)
    shuffled = used[np.argsort(keys[rows[used]], kind="stable")]
    ranks = np.empty(len(shuffled))
    for side in (dual.y[shuffled] < 0, dual.y[shuffled] > 0):
        ranks[side] = np.linspace(0, 1, np.count_nonzero(side), endpoint=False)
    return shuffled[np.argsort(ranks, kind="stable")]
