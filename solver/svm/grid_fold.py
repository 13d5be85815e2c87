"""What all the cells of one fold share, and the solving of those that also share a gamma."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from svmd.solver.control import Deadline
from svmd.solver.kernels.backend import BackendFactory, Gram, Term
from svmd.solver.kernels.distances import Distances
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.points import Points, centre_of
from svmd.solver.kernels.stored import StoredGram
from svmd.solver.matrices import Floats, Indices, Matrix, entries_per_row, slices
from svmd.solver.one_vs_one import class_pairs, machines_by_class, rival_column
from svmd.solver.options import SvmOptions
from svmd.solver.qp.driver import drive
from svmd.solver.svm.cost_path import CostPath, Machine
from svmd.solver.svm.duplicates import find_distinct
from svmd.solver.svm.methods import FitContext
from svmd.solver.threads import Threads

STORED_ENTRIES = 1 << 26  # 256 MB for the distances and one machine's matrix
TINY_ROWS = 512  # a machine this small stores its matrix, however cheap the values are
COSTLY_FEATURES = 32  # with fewer, computing a kernel value is as quick as fetching it


class GridFold:
    def __init__(
        self,
        X: Matrix,
        y: Indices,
        weights: Floats,
        held_out: Matrix,
        kernel: Kernel,
        backend: BackendFactory,
    ) -> None:
        self._X, self._held_out, self._backend = X, held_out, backend
        with np.errstate(over="ignore", invalid="ignore"):
            self._centre = centre_of(X, kernel)
            points = Points(X, replace(kernel, gamma=1.0), self._centre, Threads())
            distinct = find_distinct(points, y, weights)
        members = [np.flatnonzero(y[distinct.rows] == label) for label in range(y.max() + 1)]
        self._rows = [distinct.rows[own] for own in members]
        self._weights = [distinct.weights[own] for own in members]
        self._costly = entries_per_row(points.augmented) > COSTLY_FEATURES or not isinstance(
            points.augmented, np.ndarray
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
        points = Points(self._X, options.kernel, self._centre, threads)
        context = FitContext(options, self._backend(points, threads), False, threads, deadline)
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
            path = CostPath(context, self._gram(context, (a, b), machine.rows), machine, Cs)
            (found,) = drive([path], threads, partial(report_machine, number))
            del path  # its kernel matrix must go before the next is computed
            if not (solved := min(solved, len(found))):
                return np.empty((0, self._held_out.shape[0], len(pairs)))
            for place, (beta, intercepts[place, number]) in enumerate(found):
                betas[a][place, rival_column(a, b)] = beta[:split]
                betas[b][place, rival_column(b, a)] = beta[split:]
        return self._decide(context, betas, intercepts)[:solved]

    def _gram(self, context: FitContext, pair: tuple[int, int], rows: Indices) -> Gram:
        kernel, threads = context.options.kernel, context.threads
        tiled = context.backend
        if not (context.backend.rounding.fits_float32 and (self._costly or len(rows) <= TINY_ROWS)):
            return tiled
        if self.stores and not self._distances:
            points = Points(self._X, replace(kernel, coef0=0.0), self._centre, threads)
            self._distances = Distances(points, self._rows, threads, self._backend)
        if self._distances and self._distances.serves(kernel.gamma):
            return StoredGram(self._distances.matrix(kernel, pair, threads), rows, tiled)
        fits = 4 * len(rows) ** 2 <= STORED_ENTRIES
        return StoredGram(tiled.block(rows, np.float32), rows, tiled) if fits else tiled

    @np.errstate(over="ignore", invalid="ignore")
    def _decide(self, context: FitContext, betas: Sequence[Floats], intercepts: Floats) -> Floats:
        """Each float64 tile of support vectors against held-out rows serves every C and every machine."""
        n, machines = self._held_out.shape[0], machines_by_class(len(betas))[0]
        outputs = np.arange(intercepts.size).reshape(intercepts.shape)
        terms = []
        for own, (rows, beta) in enumerate(zip(self._rows, betas, strict=True)):
            support, own_outputs = np.flatnonzero(beta.any(axis=(0, 1))), outputs[:, machines[own]].ravel()
            weights = beta[..., support].reshape(len(own_outputs), len(support))
            terms.append(Term(rows[support], weights, own_outputs))
        cross, sums = context.backend.cross(terms, intercepts.size), np.empty((intercepts.size, n))

        def fill(span: slice) -> None:
            sums[:, span] = cross(self._held_out[span])

        context.threads.each(fill, slices(n, cross.batch_rows))
        return (sums.reshape(*intercepts.shape, n) + intercepts[..., None]).mT
