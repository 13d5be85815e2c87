"""The Hessian of the smoothed problem, from a sample of the rows that have curvature."""

import numpy as np
from scipy.linalg import lapack

from svmd.solver.landmarks.design import Design
from svmd.solver.landmarks.sampling import weighted_sample
from svmd.solver.matrices import Floats, Indices, even_slices

ROWS_PER_LANDMARK = 6
UNSEEN_SHARE = 0.02  # of the mean weight of the rows left out, added to the diagonal
CHUNK_ENTRIES = 1 << 23
PANEL = 256
THREADED_WORK = 10_000_000
JITTERS = (0.0, 1e-14, 1e-10, 1e-6, 1e-3, 1.0)  # shares of the diagonal, added until the factorisation works


class Hessian:
    def __init__(self, design: Design, curvatures: Floats, leverages: Floats, one_row: float) -> None:
        """`leverages` need only be in proportion to each row's influence on its own f.

        `one_row` is the curvature of a row on the ramp. It sets the intercept's step where no row has any.
        """
        basis, m = design.basis, len(design.basis.landmarks)
        size = int(max(ROWS_PER_LANDMARK * m, len(design.rows) * design.work_per_row / m**2, 2000))
        places, chances = weighted_sample(curvatures * leverages, size)
        weights = curvatures[places] / chances
        self.work = (len(places) + m / 2) * m**2
        unit = float(weights.max(initial=0)) or 1.0  # keeps float32 in range
        H = _weighted_square(design, places, weights / unit)
        H *= unit
        # The rows left out might have curved any direction.
        unseen = UNSEEN_SHARE * basis.size * float(np.mean(weights * (1 - chances))) if len(places) else 0.0
        intercept = 0 if len(places) else min(1 / basis.size, one_row)
        diagonal = H.diagonal() + np.append(np.full(m, 1 + unseen), intercept)
        for jitter in JITTERS:
            np.fill_diagonal(H, diagonal * (1 + jitter))
            self._factor, failed = lapack.dpotrf(H.T, clean=False)
            if not failed:
                break

    def solve(self, gradient: Floats) -> Floats:
        solution: Floats = lapack.dpotrs(self._factor, gradient)[0]
        return solution


def _weighted_square(design: Design, places: Indices, weights: Floats) -> Floats:
    """The lower triangle of AᵀDA. Panels of columns skip the zeros of W, and the upper triangle."""
    W, threads = design.basis.W.astype(design.precision, copy=False), design.basis.data.threads
    m = len(W)
    H, panels = np.zeros((m + 1, m + 1)), even_slices(m, PANEL)

    def add_chunk(chunk: slice) -> None:
        K, roots = design.kernel_rows(places[chunk]), np.sqrt(weights[chunk]).astype(design.precision)
        A = np.empty((m + 1, len(K)), design.precision)
        A[m] = roots

        def whiten(panel: slice) -> None:
            np.matmul(W[: panel.stop, panel].T, K[:, : panel.stop].T, out=A[panel])
            A[panel] *= roots

        def add(panel: slice) -> None:
            H[panel, panel] += A[panel] @ A[panel].T
            H[panel.stop :, panel] += A[panel.stop :] @ A[panel].T

        worthwhile = K.size * m > THREADED_WORK
        threads.each(whiten, panels[::-1], worthwhile=worthwhile)
        threads.each(add, panels, worthwhile=worthwhile)

    for chunk in even_slices(len(places), min(CHUNK_ENTRIES // m, 4096)):
        add_chunk(chunk)
    H[m, m] = weights.sum()
    return H
