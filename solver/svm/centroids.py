"""Machines for the class pairs that the time limit left unsolved: each separates the two class means.

That is a feasible point of the dual, so it has an honest certificate, and it costs one scoring pass for all
the pairs together.
"""

import numpy as np

from svmd.solver.kernels.backend import Backend
from svmd.solver.matrices import Floats, Indices
from svmd.solver.qp.certify import Candidate, Solution, certify_batch
from svmd.solver.qp.problem import Dual

SAMPLE_ROWS = 32  # of each class, for its mean


class Centroids:
    def __init__(self, backend: Backend, class_rows: list[Indices], weights: Floats) -> None:
        """`weights` has an entry for each of the back end's points."""
        self._rounding, self._shares = backend.rounding, np.zeros(len(weights))
        self._similarities = np.empty((len(class_rows), len(weights)))  # mean K between a class and a row
        product, random = backend.product(np.arange(len(weights)), np.float64), np.random.default_rng(0)
        for label, rows in enumerate(class_rows):
            sample = random.permutation(rows[weights[rows] > 0])[:SAMPLE_ROWS]
            self._shares[sample] = weights[sample] / weights[sample].sum()
            self._similarities[label] = product(sample, self._shares[sample])

    @np.errstate(divide="ignore", invalid="ignore")
    def solutions(self, pairs: Indices, rows: Indices, dual: Dual) -> list[Solution]:
        """`pairs` has shape (machines, 2), and `rows` and `dual` (machines, rows)."""
        shares = self._shares[rows] * (dual.costs > 0)
        beta, scores = dual.y * shares, self._similarities[pairs[:, 1:], rows]
        scores -= self._similarities[pairs[:, :1], rows]
        best = 2 / np.maximum(np.vecdot(beta, scores + dual.ridge * beta), 0)
        scale = np.minimum(best, np.where(shares > 0, dual.costs / shares, np.inf).min(axis=1))[:, None]
        beta = (scale * beta).clip(dual.low, dual.high)
        return certify_batch(dual, Candidate(beta, scale * scores, self._rounding.of_rows(rows).errors(beta)))
