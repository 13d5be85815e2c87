"""Prediction in float64: tiles of support vectors against panels of new rows, or w for a linear model."""

import math
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from svmd.solver.control import Control, available_cores
from svmd.solver.errors import InvalidProblemError, KernelOverflowError
from svmd.solver.kernels.backend import BackendFactory, Cross, Term
from svmd.solver.kernels.points import Points, pattern_keys
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.kernels.tiles import ENTRY_WORK
from svmd.solver.matrices import Floats, Indices, Matrix, as_matrix, byte_size, slices
from svmd.solver.model import KernelModel, SvmModel
from svmd.solver.one_vs_one import PLAIN, Boundary, Votes, vote, vote_once
from svmd.solver.svm.one_row import MAX_ALPHAS, OneRow
from svmd.solver.threads import Threads, own_threads

THREADED_WORK = 30_000_000  # multiply-adds below which starting threads costs more than it saves
BATCH_VALUES = 1 << 20


class DecisionFunction:
    """A model laid out for speed. Safe to share between threads."""

    def __init__(self, model: KernelModel, backend: BackendFactory = TiledBackend) -> None:
        self._model, self.weight_norms = model, model.weight_norms
        self._cross: Cross | None = None
        self._one_row: OneRow | None = None
        layout = model.layout()
        self.nbytes = layout.betas.nbytes + model.centre.nbytes
        if model.linear_weights is not None:
            self.cost_per_row = int(model.linear_weights.size)
            self.nbytes += model.linear_weights.nbytes
            return
        self.nbytes += byte_size(model.support_vectors)
        if not len(model.support_rows):  # f is the intercept
            self.cost_per_row = len(model.intercepts)
            return
        points = Points(model.support_vectors, model.kernel, model.centre, Threads())
        order = np.argsort(pattern_keys(points), kind="stable")
        terms = []
        for group, machines in enumerate(layout.machines):
            rows = order[layout.groups[order] == group]
            terms.append(Term(rows, layout.betas[rows].T, machines))
        self._cross = backend(points, Threads()).cross(terms, len(model.intercepts))
        self.nbytes += byte_size(points.augmented) + self._cross.nbytes
        self.cost_per_row = int(points.augmented.size + layout.betas.size + ENTRY_WORK * len(order))
        if layout.betas.size <= MAX_ALPHAS and model.kernel.from_features:
            self._one_row = OneRow(model, layout, points)
            self.nbytes += self._one_row.nbytes

    def values(self, X: Matrix, threads: Callable[[], int] = available_cores) -> Floats:
        """f(x) of shape (rows, machines)."""
        X = self._checked(X)
        if (one := self._one(X)) is not None:
            return one[None]
        values = np.empty((X.shape[0], len(self._model.intercepts)))
        self._each_batch(X, values.__setitem__, threads)
        return values

    def _checked(self, X: Matrix) -> Matrix:
        X, features = as_matrix(X), len(self._model.centre)
        if X.ndim != 2 or X.shape[1] != features:
            raise InvalidProblemError(f"The model takes rows of {features} features, not shape {X.shape}.")
        return X

    def _each_batch(
        self, X: Matrix, take: Callable[[slice, Floats], None], threads: Callable[[], int]
    ) -> None:
        n, machines = X.shape[0], len(self._model.intercepts)

        def decide(part: slice) -> None:
            values = self._batch(X if part.stop - part.start == n else X[part])
            if not np.isfinite(values).all():
                row = part.start + int(np.isfinite(values).all(axis=1).argmin())
                raise KernelOverflowError(f"Row {row} has values so large that the kernel overflows.")
            take(part, values)

        threaded = n * self.cost_per_row > THREADED_WORK
        batch = self._cross.batch_rows if self._cross else 8192
        with (
            np.errstate(over="ignore", invalid="ignore"),
            own_threads(threads) if threaded else nullcontext(Threads()) as pool,
        ):
            pool.each(decide, slices(n, max(min(batch, BATCH_VALUES // machines), 1)))

    @np.errstate(over="ignore", invalid="ignore")
    def _one(self, X: Matrix) -> Floats | None:
        """The values of a lone dense row. None leaves X to the general path, which also reports overflows."""
        if X.shape[0] != 1 or not isinstance(X, np.ndarray):
            return None
        values = self._one_row.values(X[0]) if self._one_row else self._batch(X)[0]
        if values is None:
            return None
        finite = math.isfinite(values[0]) if len(values) == 1 else np.isfinite(values).all()
        return values if finite else None

    def _batch(self, X: Matrix) -> Floats:
        model = self._model
        if model.linear_weights is not None:
            linear: Floats = X @ model.linear_weights.T + model.intercepts
            return linear
        sums = self._cross(X).T if self._cross else np.zeros((X.shape[0], 1))
        return sums + model.intercepts


class Predictor(DecisionFunction):
    """The votes of a one-against-one model."""

    def __init__(
        self, model: SvmModel, backend: BackendFactory = TiledBackend, boundary: Boundary = PLAIN
    ) -> None:
        super().__init__(model, backend)
        self._n_classes, self._boundary = model.n_classes, boundary

    def predict(
        self, X: Matrix, keep_pairs: bool = False, threads: Callable[[], int] = available_cores
    ) -> Votes:
        """`pair_values` is given if asked for, and always for two classes."""
        X, n_classes, norms, boundary = self._checked(X), self._n_classes, self.weight_norms, self._boundary
        if (one := self._one(X)) is not None:
            if n_classes == 2:
                return vote_once(one, norms, boundary)
            return Votes(*vote(one[None], n_classes, norms, boundary), one[None] if keep_pairs else None)
        votes = Votes.blank(X.shape[0], len(norms), keep_pairs)
        self._each_batch(X, lambda part, f: votes.put(part, vote(f, n_classes, norms, boundary), f), threads)
        return votes


def training_winners(model: SvmModel, X: Matrix, y: Indices, margins: Floats, control: Control) -> Indices:
    """The predicted class of each training row. A row that beats every rival needs no other machine."""
    if model.n_classes == 2:
        return (margins[:, 0] * (2 * y - 1) > 0).astype(np.intp)
    winners, beaten = y.copy(), np.flatnonzero((margins <= 0).any(axis=1))
    if len(beaten):
        winners[beaten] = (
            Predictor(model, control.backend).predict(X[beaten], threads=control.threads).winners
        )
    return winners
