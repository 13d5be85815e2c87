"""The design matrices of several logistic machines as one stack, and the Newton direction of each.

Arrays are (machines, rows) or (machines, columns), padded to the largest machine. The last column is the
intercept's. With A a machine's rows and D their curvatures, its Hessian is AᵀDA plus 1 for each weight.
"""

from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array, hstack

from svmd.solver.control import Deadline, OutOfTimeError
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Indices, Matrix, slices
from svmd.solver.threads import Threads

# Columns. Between the two, the Hessian is factored if the columns are at most twice the rows.
ALWAYS_FACTORED, MAX_FACTORED = 64, 1000
MAX_DENSIFIED = 1 << 23  # sparse rows are made dense up to this many entries
MAX_CONJUGATE_STEPS = 1000
PARTIAL_SUMS = 4  # of the Hessian. Fixed, so that the result does not depend on the number of threads
JITTER = 1e-13  # added to the Hessian's unit diagonal, to keep it invertible
TINY = 1e-300  # avoids division by 0


class Design:
    """With sparse X, each machine keeps only the columns that its rows use, and `features` lists them."""

    def __init__(self, X: Matrix, rows: Indices, costs: Floats) -> None:
        count, height = rows.shape
        self.features: list[Indices] = []
        if isinstance(X, np.ndarray):
            self._A = np.ones((count, height, X.shape[1] + 1))
            for part in slices(height, max(SLICE_ENTRIES // X.shape[1], 1)):
                self._A[:, part, :-1] = X[rows[:, part]]
        else:
            self._A = self._compact(X, rows)
        self._transposed = self._A.T  # SciPy takes longer to make this view than to use it
        width = self._A.shape[-1] if self._A.ndim == 3 else self._A.shape[1] // count
        self.shape = count, height, width
        self.penalised = np.append(np.ones(width - 1), 0.0)
        self._factored = width <= max(ALWAYS_FACTORED, min(2 * height, MAX_FACTORED))
        # Centre the features, since a large offset costs precision. The intercept absorbs the shift.
        self.centres = np.zeros((count, width))
        if isinstance(self._A, np.ndarray):
            self.centres = self.transposed_times(costs / costs.sum(axis=1, keepdims=True)) * self.penalised
            self._A -= self.centres[:, None]

    def _compact(self, X: csr_array, rows: Indices) -> Matrix:
        """A dense stack if that is small, and otherwise one block-diagonal matrix."""
        (count, height), chosen = rows.shape, X[rows.ravel()]
        starts, columns = chosen.indptr[::height], np.empty(chosen.nnz, np.intp)
        for own in map(slice, starts[:-1], starts[1:]):
            used, columns[own] = np.unique(chosen.indices[own], return_inverse=True)
            self.features.append(used)
        width = max(map(len, self.features)) + 1
        narrow = csr_array((chosen.data, columns, chosen.indptr), shape=(rows.size, width - 1))
        A = hstack([narrow, csr_array(np.ones((rows.size, 1)))], format="csr")
        if width <= min(2 * height, MAX_FACTORED) and rows.size * width <= MAX_DENSIFIED:
            return A.toarray().reshape(count, height, width)
        offsets = np.repeat(np.arange(count) * width, np.diff(A.indptr[::height]))
        return csr_array((A.data, A.indices + offsets, A.indptr), shape=(rows.size, count * width))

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
        scale = (H[:, diagonal, diagonal] + self.penalised + TINY) ** -0.5
        H *= scale[:, None]
        H *= scale[..., None]
        H[:, diagonal, diagonal] = 1 + JITTER
        return np.asarray(scale * np.linalg.solve(H, (scale * r)[..., None])[..., 0])

    def _conjugate_gradients(self, D: Floats, r: Floats, accuracy: Floats, deadline: Deadline) -> Floats:
        """The preconditioner centres and scales each feature, without making sparse rows dense."""
        total = D.sum(axis=1, keepdims=True) + TINY
        means, squares = self.transposed_times(D) / total * self.penalised, self._weighted_squares(D)
        spreads = np.maximum(squares - total * means**2, JITTER * squares) + self.penalised + TINY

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
            Hp = self.transposed_times(D * self.times(p)) + self.penalised * p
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
