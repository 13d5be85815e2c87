"""Kernel values between many rows and a few landmarks. Rows are prepared a run at a time, and never all."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import TILE_BYTES, Panel, cut_panels, cut_strips, tile
from svmd.solver.matrices import Floats, Indices, Matrix, Precision, entries_per_row, slices
from svmd.solver.threads import Threads

RUN_ROWS, RUN_ENTRIES = 4096, 1 << 19
MIN_STRIP_ROWS = 128
# No run of `products` crosses from one shard of X to the next, so a cluster that holds them sums alike.
MIN_SHARD_ROWS, MAX_SHARDS = 8192, 128


class Run(NamedTuple):
    rows: Indices
    weights: Floats | None


def shards_of(n_rows: int) -> list[slice]:
    return slices(n_rows, max(MIN_SHARD_ROWS, -(-n_rows // MAX_SHARDS)))


class TiledStream:
    def __init__(self, X: Matrix, kernel: Kernel, centre: Floats, threads: Threads) -> None:
        self._X, self._kernel, self._centre, self._threads = X, kernel, centre, threads
        self._run_rows = int(np.clip(RUN_ENTRIES // max(entries_per_row(X), 1), MIN_STRIP_ROWS, RUN_ROWS))
        self._shards = shards_of(X.shape[0])

    def products(
        self,
        rows: Indices,
        landmarks: Indices,
        precision: Precision,
        beta: Floats | None,
        weights: Floats | None,
    ) -> tuple[Floats, Floats]:
        # Within a shard the rows keep their order, which brings like patterns of zeros together.
        shards = (rows // self._shards[0].stop).astype(np.uint8)
        order = np.argsort(shards, kind="stable") if (shards[1:] < shards[:-1]).any() else slice(None)
        rows, weights = rows[order], None if weights is None else weights[order]
        starts = np.searchsorted(shards[order], np.arange(len(self._shards), dtype=np.uint8)).tolist()
        spans = [
            slice(start + span.start, start + span.stop)
            for start, stop in pairwise([*starts, len(rows)])
            for span in self.runs(stop - start)
        ]
        runs = [Run(rows[span], None if weights is None else weights[span]) for span in spans]
        found = self._multiply_runs(runs, self.panel(landmarks, precision), beta)
        scores = np.zeros(len(rows))
        if beta is not None and found:
            scores[order] = np.concatenate([own for own, _ in found])
        return scores, sum((sums for _, sums in found), np.zeros(len(landmarks)))

    def _multiply_runs(
        self, runs: list[Run], panel: Panel, beta: Floats | None
    ) -> list[tuple[Floats, Floats]]:
        return self._threads.map(lambda run: self.multiply(run, panel, beta), runs)

    def multiply(self, run: Run, panel: Panel, beta: Floats | None) -> tuple[Floats, Floats]:
        """K @ beta, which is empty without a beta, and weights @ K."""
        precision, sums = panel.values.dtype, np.zeros(len(panel.rows))
        rounded = None if beta is None else beta.astype(precision)
        scores = np.empty(0 if beta is None else len(run.rows), precision)
        for span, K in self.tiles(run.rows, panel, reuse=True):
            if rounded is not None:
                scores[span] = K @ rounded
            if run.weights is not None:
                sums += run.weights[span].astype(precision) @ K
        return scores, sums

    def runs(self, n_rows: int) -> list[slice]:
        return slices(n_rows, self._run_rows)

    def points(self, rows: Indices | slice) -> Points:
        return Points(self._X[rows], self._kernel, self._centre, Threads(), sparsify=False)

    def panel(self, landmarks: Indices, precision: Precision) -> Panel:
        return cut_panels(self.points(landmarks), np.arange(len(landmarks)), precision, len(landmarks))[0]

    def tiles(self, rows: Indices, panel: Panel, *, reuse: bool = False) -> Iterator[tuple[slice, Floats]]:
        """K[rows, panel] for one run of rows, strip by strip."""
        precision = panel.values.dtype
        height = max(TILE_BYTES // (len(panel.rows) * precision.itemsize), MIN_STRIP_ROWS)
        for strip in cut_strips(self.points(rows), np.arange(len(rows)), precision.type, height):
            yield strip.span, tile(strip, panel, reuse=reuse)
