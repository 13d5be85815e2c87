"""Kernel values between many rows and a few landmarks. Rows are prepared a run at a time, and never all."""

from collections.abc import Iterator

import numpy as np

from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import TILE_BYTES, Panel, cut_panels, cut_strips, tile
from svmd.solver.matrices import Floats, Indices, Matrix, Precision, entries_per_row, slices
from svmd.solver.threads import Threads

RUN_ROWS, RUN_ENTRIES = 4096, 1 << 19
MIN_STRIP_ROWS = 128


class TiledStream:
    def __init__(self, X: Matrix, kernel: Kernel, centre: Floats, threads: Threads) -> None:
        self._X, self._kernel, self._centre, self._threads = X, kernel, centre, threads
        self._run_rows = int(np.clip(RUN_ENTRIES // max(entries_per_row(X), 1), MIN_STRIP_ROWS, RUN_ROWS))

    def products(
        self,
        rows: Indices,
        landmarks: Indices,
        precision: Precision,
        beta: Floats | None,
        weights: Floats | None,
    ) -> tuple[Floats, Floats]:
        panel, scores = self.panel(landmarks, precision), np.zeros(len(rows))
        rounded = None if beta is None else beta.astype(precision)

        def multiply(run: slice) -> Floats:
            sums = np.zeros(len(landmarks))
            for span, K in self.tiles(rows[run], panel):
                if rounded is not None:
                    scores[run][span] = K @ rounded
                if weights is not None:
                    sums += weights[run][span].astype(precision) @ K
            return sums

        return scores, sum(self._threads.map(multiply, self.runs(len(rows))), np.zeros(len(landmarks)))

    def runs(self, n_rows: int) -> list[slice]:
        return slices(n_rows, self._run_rows)

    def points(self, rows: Indices | slice) -> Points:
        return Points(self._X[rows], self._kernel, self._centre, Threads(), sparsify=False)

    def panel(self, landmarks: Indices, precision: Precision) -> Panel:
        return cut_panels(self.points(landmarks), np.arange(len(landmarks)), precision, len(landmarks))[0]

    def tiles(self, rows: Indices, panel: Panel) -> Iterator[tuple[slice, Floats]]:
        """K[rows, panel] for one run of rows, strip by strip."""
        precision = panel.values.dtype
        height = max(TILE_BYTES // (len(panel.rows) * precision.itemsize), MIN_STRIP_ROWS)
        for strip in cut_strips(self.points(rows), np.arange(len(rows)), precision.type, height):
            yield strip.span, tile(strip, panel)
