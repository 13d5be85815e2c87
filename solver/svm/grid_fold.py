"""What all the cells of one fold share, and the solving of those that also share a gamma."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.kernels.distances import Distances, MachineGram
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.gram import BlockSource, TiledGram
from svmd.solver.kernels.points import median_centre, widen
from svmd.solver.kernels.rounding import estimate_rounding
from svmd.solver.kernels.tiles import cut_panels, cut_strips, panel_width, tile
from svmd.solver.matrices import Floats, Indices, Matrix, entries_per_row, slices
from svmd.solver.one_vs_one import class_pairs, contests, rival_column
from svmd.solver.options import SvmOptions
from svmd.solver.qp.driver import drive
from svmd.solver.svm.cost_path import CostPath
from svmd.solver.svm.duplicates import find_distinct
from svmd.solver.svm.methods import Machine, Workshop
from svmd.solver.threads import Threads

STORED_ENTRIES = 1 << 26  # 256 MB for the distances and one machine's matrix
TINY_ROWS = 512  # a machine this small stores its matrix, however cheap the values are
COSTLY_FEATURES = 32  # with fewer, computing a kernel value is as quick as fetching it


class GridFold:
    def __init__(self, X: Matrix, y: Indices, weights: Floats, held_out: Matrix, kernel: Kernel) -> None:
        self._X, self._held_out = X, held_out
        with np.errstate(over="ignore", invalid="ignore"):
            self._centre = median_centre(X) if kernel.name == "rbf" else np.zeros(X.shape[1])
            points = widen(X, replace(kernel, gamma=1.0), self._centre, Threads())
            distinct = find_distinct(points, y, weights)
        members = [np.flatnonzero(y[distinct.rows] == label) for label in range(y.max() + 1)]
        self._rows = [distinct.rows[own] for own in members]
        self._weights = [distinct.weights[own] for own in members]
        self._costly = entries_per_row(points.wide) > COSTLY_FEATURES or not isinstance(
            points.wide, np.ndarray
        )
        sizes = sorted(len(own) for own in members)
        self.stores = self._costly and sum(sizes) ** 2 + sum(sizes[-2:]) ** 2 <= STORED_ENTRIES
        self._distances: Distances | None = None

    def pair_values(
        self,
        options: SvmOptions,
        Cs: Sequence[float],
        threads: Threads,
        deadline: Deadline,
        report: Callable[[float], None],
    ) -> Floats:
        """f(x) of shape (Cs, held-out rows, machines), for the rising Cs that the deadline allows."""
        with np.errstate(over="ignore", invalid="ignore"):
            points = widen(self._X, options.kernel, self._centre, threads)
        workshop = Workshop(
            options, points, self._centre, estimate_rounding(points), False, threads, deadline
        )
        pairs, solved = class_pairs(len(self._rows)), len(Cs)
        betas = [np.zeros((len(Cs), len(self._rows) - 1, len(rows))) for rows in self._rows]
        intercepts = np.zeros((len(Cs), len(pairs)))

        def report_machine(number: int, share: float) -> None:
            report((number + share) / len(pairs))

        for number, (a, b) in enumerate(pairs):
            split = len(self._rows[a])
            machine = Machine(
                np.concatenate([self._rows[a], self._rows[b]]),
                np.repeat([-1.0, 1.0], [split, len(self._rows[b])]),
                np.concatenate([self._weights[a], self._weights[b]]),
            )
            path = CostPath(workshop, self._gram(workshop, (a, b), machine.rows), machine, Cs)
            (found,) = drive([path], threads, partial(report_machine, number))
            del path  # its kernel matrix must go before the next is computed
            if not (solved := min(solved, len(found))):
                return np.empty((0, self._held_out.shape[0], len(pairs)))
            for place, (beta, intercepts[place, number]) in enumerate(found):
                betas[a][place, rival_column(a, b)] = beta[:split]
                betas[b][place, rival_column(b, a)] = beta[split:]
        return self._decide(workshop, betas, intercepts)[:solved]

    def _gram(self, workshop: Workshop, pair: tuple[int, int], rows: Indices) -> BlockSource:
        kernel, threads = workshop.options.kernel, workshop.threads
        tiled = TiledGram(workshop.points, threads)
        if not (workshop.rounding.fits_float32 and (self._costly or len(rows) <= TINY_ROWS)):
            return tiled
        if self.stores and not self._distances:
            points = widen(self._X, replace(kernel, coef0=0.0), self._centre, threads)
            self._distances = Distances(points, self._rows, threads)
        if self._distances and self._distances.serves(kernel.gamma):
            return MachineGram(self._distances.matrix(kernel, pair, threads), rows)
        fits = 4 * len(rows) ** 2 <= STORED_ENTRIES
        return MachineGram(tiled.block(rows, np.float32), rows) if fits else tiled

    @np.errstate(over="ignore", invalid="ignore")
    def _decide(self, workshop: Workshop, betas: Sequence[Floats], intercepts: Floats) -> Floats:
        """Each float64 tile of support vectors against held-out rows serves every C and every machine."""
        n, machines = self._held_out.shape[0], contests(len(betas))[0]
        values = np.repeat(intercepts[..., None], n, axis=2)
        strips = []
        for own, (rows, beta) in enumerate(zip(self._rows, betas, strict=True)):
            support = np.flatnonzero(beta.any(axis=(0, 1)))
            strips += [
                (own, strip, beta[..., support[strip.span]].reshape(-1, len(strip.rows)))
                for strip in cut_strips(workshop.points, rows[support], np.float64)
            ]

        def add(span: slice) -> None:
            width = span.stop - span.start
            points = widen(
                self._held_out[span], workshop.options.kernel, self._centre, Threads(), sparsify=False
            )
            (panel,) = cut_panels(points, np.arange(width), np.float64, width)
            for own, strip, beta in strips:
                values[:, machines[own], span] += (beta @ tile(strip, panel)).reshape(len(values), -1, width)

        workshop.threads.each(add, slices(n, panel_width(np.float64)))
        return values.mT
