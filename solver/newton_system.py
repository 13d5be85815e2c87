"""The system (AᵀDA + diag(penalties))·x = r of a Newton step on w, for a stack of linear machines.

A holds a machine's rows, and D the loss's curvature at each. The last column of A is the intercept's, and is
constant. Arrays are (machines, rows) or (machines, columns).
"""

from contextlib import suppress

import numpy as np

from svmd.solver.control import Deadline, OutOfTimeError
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Matrix, slices
from svmd.solver.threads import Threads

# Columns. Between the two, the Hessian is factored if the columns are at most twice the rows.
ALWAYS_FACTORED, MAX_FACTORED = 64, 1000
MAX_DENSIFIED = 1 << 23  # sparse rows are made dense up to this many entries
MAX_CONJUGATE_STEPS = 1000
PARTIAL_SUMS = 4  # of the Hessian. Fixed, so that the result does not depend on the number of threads
JITTER = 1e-13  # added to the Hessian's unit diagonal, to keep it invertible
TINY = 1e-300  # avoids division by 0


class NewtonSystem:
    """`A` is a dense stack, or one sparse matrix with a block on its diagonal for each machine."""

    def __init__(self, A: Matrix, penalties: Floats, constant: float = 1.0) -> None:
        self._A, self.penalties, self._constant = A, penalties, constant
        self._transposed = A.T  # SciPy takes longer to make this view than to use it
        width = len(penalties)
        count = len(A) if isinstance(A, np.ndarray) else A.shape[1] // width
        height = A.shape[1] if isinstance(A, np.ndarray) else A.shape[0] // count
        self.shape = count, height, width
        self._factored = width <= max(ALWAYS_FACTORED, min(2 * height, MAX_FACTORED))

    def times(self, v: Floats) -> Floats:
        if isinstance(self._A, np.ndarray):
            return np.asarray((self._A @ v[..., None])[..., 0])
        return np.asarray(self._A @ v.ravel()).reshape(len(v), -1)

    def transposed_times(self, r: Floats) -> Floats:
        if isinstance(self._A, np.ndarray):
            return np.asarray((r[:, None] @ self._A)[:, 0])
        return np.asarray(self._transposed @ r.ravel()).reshape(len(r), -1)

    def solve(self, D: Floats, r: Floats, accuracy: Floats, threads: Threads, deadline: Deadline) -> Floats:
        """Hessian⁻¹·r. A large Hessian uses conjugate gradients, until the residual shrinks by `accuracy`."""
        if self._factored and isinstance(self._A, np.ndarray):
            with suppress(OutOfTimeError):  # then one conjugate step, which costs only a pass over the rows
                return self._factor(self._A, D, r, threads, deadline)
        return self._conjugate_gradients(D, r, accuracy, deadline)

    def _factor(self, A: Floats, D: Floats, r: Floats, threads: Threads, deadline: Deadline) -> Floats:
        count, height, width = self.shape
        parts, roots = slices(height, max(SLICE_ENTRIES // width, 1024)), np.sqrt(D)[..., None]
        sums = np.zeros((min(len(parts), PARTIAL_SUMS), count, width, width))

        def add(share: int) -> None:
            for part in parts[share :: len(sums)]:
                if part.start:
                    deadline.check()
                scaled = A[:, part] * roots[:, part]
                sums[share] += scaled.mT @ scaled

        threads.each(add, range(len(sums)))
        H, diagonal = sums.sum(axis=0), np.arange(width)
        # Scale to a unit diagonal, so that the features' units do not matter.
        scale = (H[:, diagonal, diagonal] + self.penalties + TINY) ** -0.5
        H *= scale[:, None]
        H *= scale[..., None]
        H[:, diagonal, diagonal] = 1 + JITTER
        return np.asarray(scale * np.linalg.solve(H, (scale * r)[..., None])[..., 0])

    def _conjugate_gradients(self, D: Floats, r: Floats, accuracy: Floats, deadline: Deadline) -> Floats:
        """The preconditioner centres and scales each feature, without making sparse rows dense."""
        squares = self._weighted_squares(D)
        total = squares[:, -1:] + self.penalties[-1] + TINY
        means = self.transposed_times(self._constant * D) / total
        means[:, -1] = 0
        spreads = np.maximum(squares - total * means**2, JITTER * squares) + self.penalties + TINY

        def precondition(residual: Floats) -> Floats:
            z: Floats = (residual - means * residual[:, -1:]) / spreads
            z[:, -1] -= np.vecdot(means, z)
            return z

        x, r, p = np.zeros_like(r), r.copy(), precondition(r)
        size = np.vecdot(r, p)
        goal = accuracy**2 * size
        for _ in range(MAX_CONJUGATE_STEPS):
            active = size > goal
            if not active.any() or (deadline.passed and x.any()):
                break
            Hp = self.transposed_times(D * self.times(p)) + self.penalties * p
            length = np.where(active, size / (np.vecdot(p, Hp) + TINY), 0)[:, None]
            x += length * p
            r -= length * Hp
            z, before = precondition(r), size
            size = np.vecdot(r, z)
            p = z + np.where(active, size / (before + TINY), 0)[:, None] * p
        return x

    def _weighted_squares(self, D: Floats) -> Floats:
        if isinstance(self._A, np.ndarray):
            return np.asarray(np.einsum("mr,mrc,mrc->mc", D, self._A, self._A))
        return np.asarray(D.ravel() @ self._A.power(2)).reshape(len(D), -1)
