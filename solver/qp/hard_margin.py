"""Finishes a linear hard margin that is too thin for the interior point's normal equations.

A primal active-set method (Nocedal and Wright, 2006): hold a few rows on the margin, move towards the
shortest w that keeps them there, add any row that blocks the move, and drop one whose α is negative.
It works on differences between the held rows, which keep the digits of a tiny gap.
"""

from typing import NamedTuple

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Matrix, dense

MAX_STEPS = 200
RANK_CUTOFF = 1e-15


class Polished(NamedTuple):
    beta: Floats
    weights: Floats
    dual_weights: Floats  # Σβx


def polish_hard_margin(X: Matrix, y: Floats, w: Floats, deadline: Deadline) -> Polished | None:
    """`w` must separate the rows. None if it does not, or if the steps or the time run out."""
    scores = X @ w
    held = [int(np.where(y == side, y * scores, np.inf).argmin()) for side in (-1, 1)]
    if not (width := scores[held[1]] - scores[held[0]]) > 0:
        return None
    w = w * 2 / width
    for _ in range(MAX_STEPS):
        if deadline.passed:
            break
        rows = dense(X[np.array(held)])
        differences = rows[1:] - rows[0]
        inverse = np.linalg.pinv(differences, rcond=RANK_CUTOFF)
        target = inverse @ (y[held[1:]] - y[held[0]])
        now, then = (y * (X @ v - rows[0] @ v + y[held[0]]) - 1 for v in (w, target))
        rounding = 8 * np.finfo(float).eps * (abs(X) @ np.abs(target) + np.abs(rows[0]) @ np.abs(target))
        blocking = np.setdiff1d(np.flatnonzero(then < -rounding), held)
        if len(blocking):
            room = np.maximum(now[blocking], 0)
            lengths = room / (room - then[blocking])
            w = w + lengths.min() * (target - w)
            held.append(int(blocking[lengths.argmin()]))
            continue
        w, others = target, target @ inverse
        beta = np.zeros(len(y))
        beta[held] = np.append(-others.sum(), others)
        if (y * beta).min() >= 0:
            return Polished(beta, w, others @ differences)
        held.remove(int((y * beta).argmin()))
    return None
