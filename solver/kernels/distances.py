"""Kernel matrices in float32 for many gammas, from one matrix of distances or inner products."""

from dataclasses import replace

import numpy as np

from svmd.solver.kernels.exponential import LEAST_EXPONENT
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.gram import Product, TiledGram
from svmd.solver.kernels.points import Points
from svmd.solver.matrices import Floats, Indices, Precision, cached_slices
from svmd.solver.threads import Threads

WIDEST_RATIO = 1e12  # between gammas that share a matrix, so that float32 holds both


class Distances:
    """What the kernel is a function of, at one gamma and without coef0, for rows sorted by class."""

    def __init__(self, points: Points, class_rows: list[Indices], threads: Threads) -> None:
        """`points` were widened with a coef0 of zero."""
        bare = TiledGram(replace(points, kernel=Kernel("linear")), threads)
        self._arguments, self._gamma = bare.block(np.concatenate(class_rows), np.float32), points.kernel.gamma
        ends = np.cumsum([len(rows) for rows in class_rows]).tolist()
        self._spans = [slice(end - len(rows), end) for end, rows in zip(ends, class_rows, strict=True)]

    def serves(self, gamma: float) -> bool:
        return gamma / WIDEST_RATIO < self._gamma < gamma * WIDEST_RATIO

    def matrix(self, kernel: Kernel, pair: tuple[int, int], threads: Threads) -> Floats:
        """The kernel matrix of two classes, with the first one's rows first."""
        first, second = (self._spans[label] for label in pair)
        split, ratio = first.stop - first.start, kernel.gamma / self._gamma
        size = split + second.stop - second.start
        K = np.empty((size, size), np.float32)

        def fill(task: tuple[Floats, Floats]) -> None:
            source, target = task
            np.multiply(source[:, first], ratio, out=target[:, :split])
            np.multiply(source[:, second], ratio, out=target[:, split:])
            if kernel.name == "rbf":
                np.exp(target.clip(LEAST_EXPONENT, 0, out=target), out=target)
            else:
                target[:] = kernel.apply(target + kernel.coef0)

        halves = (self._arguments[first], K[:split]), (self._arguments[second], K[split:])
        threads.each(fill, [(a[part], b[part]) for a, b in halves for part in cached_slices(*b.shape)])
        return K


class MachineGram:
    """One machine's whole kernel matrix, whose precision it keeps whatever is asked for."""

    def __init__(self, K: Floats, rows: Indices) -> None:
        self._K, self._places = K, np.zeros(rows.max() + 1, np.intp)
        self._places[rows] = np.arange(len(rows))

    def block(self, rows: Indices, precision: Precision) -> Floats:
        places = self._places[rows]
        if np.array_equal(places, np.arange(len(self._K))):
            return self._K.copy()
        block = np.empty((len(rows), len(rows)), self._K.dtype)
        for part in cached_slices(len(rows), len(self._K)):
            self._K.take(places[part], axis=0).take(places, axis=1, out=block[part], mode="clip")
        return block

    def product(self, rows: Indices, precision: Precision) -> Product:
        places = self._places[rows]

        def multiply(columns: Indices, weights: Floats) -> Floats:
            total, moved, weights = np.zeros(len(self._K)), self._places[columns], weights.astype(precision)
            for part in cached_slices(len(moved), len(total)):
                total += weights[part] @ self._K.take(moved[part], axis=0)
            return total[places]

        return multiply
