"""Prediction in float64: tiles of support vectors against panels of new rows, or w for a linear model."""

import math
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from svmd.solver.control import available_cores
from svmd.solver.errors import InvalidProblemError, KernelOverflowError
from svmd.solver.kernels.points import pattern_keys, widen
from svmd.solver.kernels.tiles import ENTRY_WORK, STRIP_ROWS, Strip, cut_panels, cut_strips, panel_width, tile
from svmd.solver.matrices import Floats, Indices, Matrix, as_matrix, byte_size, slices
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import Votes, contests, vote, vote_once
from svmd.solver.svm.few_vectors import FewVectors
from svmd.solver.svm.one_row import MOST_ALPHAS, OneRow
from svmd.solver.threads import Threads, own_threads

THREADED_WORK = 30_000_000  # multiply-adds below which starting threads costs more than it saves
BATCH_VALUES = 1 << 20


class Predictor:
    """A model laid out for speed. Safe to share between threads."""

    def __init__(self, model: SvmModel) -> None:
        self._model, self.weight_norms = model, model.weight_norms
        self._machines, signs = contests(model.n_classes)
        self._strips: list[tuple[int, Strip, Floats]] = []
        self._one_row: OneRow | None = None
        self._few_vectors: FewVectors | None = None
        self._width = panel_width(np.float64)
        self.nbytes = model.alphas.nbytes + model.centre.nbytes
        if model.linear_weights is not None:
            self.cost_per_row = int(model.linear_weights.size)
            self.nbytes += model.linear_weights.nbytes
            return
        self.nbytes += byte_size(model.support_vectors)
        if not len(model.support_rows):  # stopped before its first step, so f is the intercept
            self.cost_per_row = len(model.intercepts)
            return
        points = widen(model.support_vectors, model.kernel, model.centre, Threads())
        order = np.argsort(pattern_keys(points), kind="stable")
        for own in range(model.n_classes):
            for strip in cut_strips(points, order[model.support_classes[order] == own], np.float64):
                self._strips.append((own, strip, (model.alphas[strip.rows] * signs[own]).T))
        self.nbytes += byte_size(points.wide) + sum(
            byte_size(s.values) + b.nbytes for _, s, b in self._strips
        )
        self.cost_per_row = int(points.wide.size + model.alphas.size + ENTRY_WORK * len(order))
        # Short strips leave room in a tile for more rows, and each tile costs a dozen calls.
        longest = max(points.wide.shape[1], *(len(strip.rows) for _, strip, _ in self._strips))
        self._width *= max(STRIP_ROWS // longest, 1)
        if model.alphas.size <= MOST_ALPHAS:
            self._one_row = OneRow(model, points)
            self.nbytes += self._one_row.nbytes
        if FewVectors.suits(model, points):
            self._few_vectors = FewVectors(model, points)
            self.nbytes += self._few_vectors.nbytes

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
        batch = 2 * self._width if self._strips else 8192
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
        if (
            self._few_vectors
            and isinstance(X, np.ndarray)
            and (quick := self._few_vectors.values(X)) is not None
        ):
            return quick
        points = widen(X, model.kernel, model.centre, Threads(), sparsify=False)
        values = np.repeat(model.intercepts[:, None], X.shape[0], axis=1)
        width = self._width
        panels = cut_panels(points, np.arange(X.shape[0]), np.float64, width)
        for span, panel in zip(slices(X.shape[0], width), panels, strict=True):
            for own, strip, beta in self._strips:
                values[self._machines[own], span] += beta @ tile(strip, panel)
        return values.T


def training_winners(
    model: SvmModel, X: Matrix, y: Indices, margins: Floats, threads: Callable[[], int]
) -> Indices:
    """The predicted class of each training row. A row that beats every rival needs no other machine."""
    if model.n_classes == 2:
        return (margins[:, 0] * (2 * y - 1) > 0).astype(np.intp)
    winners, doubtful = y.copy(), np.flatnonzero((margins <= 0).any(axis=1))
    if len(doubtful):
        winners[doubtful] = Predictor(model).predict(X[doubtful], threads=threads).winners
    return winners
