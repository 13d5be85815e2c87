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
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import Votes, machines_by_class, vote, vote_once
from svmd.solver.svm.one_row import MAX_ALPHAS, OneRow
from svmd.solver.threads import Threads, own_threads

THREADED_WORK = 30_000_000  # multiply-adds below which starting threads costs more than it saves
BATCH_VALUES = 1 << 20


class Predictor:
    """A model laid out for speed. Safe to share between threads."""

    def __init__(self, model: SvmModel, backend: BackendFactory = TiledBackend) -> None:
        self._model, self.weight_norms = model, model.weight_norms
        self._cross: Cross | None = None
        self._one_row: OneRow | None = None
        self.nbytes = model.alphas.nbytes + model.centre.nbytes
        if model.linear_weights is not None:
            self.cost_per_row = int(model.linear_weights.size)
            self.nbytes += model.linear_weights.nbytes
            return
        self.nbytes += byte_size(model.support_vectors)
        if not len(model.support_rows):  # stopped before its first step, so f is the intercept
            self.cost_per_row = len(model.intercepts)
            return
        points = Points(model.support_vectors, model.kernel, model.centre, Threads())
        order = np.argsort(pattern_keys(points), kind="stable")
        terms = []
        for own, (machines, signs) in enumerate(zip(*machines_by_class(model.n_classes), strict=True)):
            rows = order[model.support_classes[order] == own]
            terms.append(Term(rows, (model.alphas[rows] * signs).T, machines))
        self._cross = backend(points, Threads()).cross(terms, len(model.intercepts))
        self.nbytes += byte_size(points.augmented) + self._cross.nbytes
        self.cost_per_row = int(points.augmented.size + model.alphas.size + ENTRY_WORK * len(order))
        if model.alphas.size <= MAX_ALPHAS:
            self._one_row = OneRow(model, points)
            self.nbytes += self._one_row.nbytes

    def predict(
        self, X: Matrix, keep_pairs: bool = False, threads: Callable[[], int] = available_cores
    ) -> Votes:
        """`pair_values` is given if asked for, and always for two classes."""
        model, X = self._model, as_matrix(X)
        if X.ndim != 2 or X.shape[1] != len(model.centre):
            raise InvalidProblemError(
                f"The model takes rows of {len(model.centre)} features, not shape {X.shape}."
            )
        n, machines = X.shape[0], len(model.intercepts)
        if n == 1 and isinstance(X, np.ndarray) and (votes := self._predict_one(X, keep_pairs)):
            return votes
        votes = Votes.blank(n, machines, keep_pairs)

        def decide(part: slice) -> None:
            values = self._values(X if part.stop - part.start == n else X[part])
            if not np.isfinite(values).all():
                row = part.start + int(np.isfinite(values).all(axis=1).argmin())
                raise KernelOverflowError(f"Row {row} has values so large that the kernel overflows.")
            votes.put(part, vote(values, model.n_classes, model.weight_norms), values)

        threaded = n * self.cost_per_row > THREADED_WORK
        batch = self._cross.batch_rows if self._cross else 8192
        with (
            np.errstate(over="ignore", invalid="ignore"),
            own_threads(threads) if threaded else nullcontext(Threads()) as pool,
        ):
            pool.each(decide, slices(n, max(min(batch, BATCH_VALUES // machines), 1)))
        return votes

    @np.errstate(over="ignore", invalid="ignore")
    def _predict_one(self, X: Floats, keep_pairs: bool) -> Votes | None:
        """None leaves the row to the general path, which also reports overflows."""
        values = self._one_row.values(X[0]) if self._one_row else self._values(X)[0]
        if values is None:
            return None
        if len(values) == 1:
            return vote_once(values, self.weight_norms) if math.isfinite(values[0]) else None
        if not np.isfinite(values).all():
            return None
        pairs = values[None]
        return Votes(*vote(pairs, self._model.n_classes, self.weight_norms), pairs if keep_pairs else None)

    def _values(self, X: Matrix) -> Floats:
        model = self._model
        if model.linear_weights is not None:
            linear: Floats = X @ model.linear_weights.T + model.intercepts
            return linear
        sums = self._cross(X).T if self._cross else np.zeros((X.shape[0], 1))
        return sums + model.intercepts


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
