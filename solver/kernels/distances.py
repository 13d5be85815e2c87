"""Kernel matrices in float32 for many gammas, from one matrix of distances or inner products."""

from copy import copy

import numpy as np

from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.exponential import MIN_EXPONENT
from svmd.solver.kernels.functions import Kernel, Linear
from svmd.solver.kernels.points import Points
from svmd.solver.matrices import Floats, Indices, cached_slices
from svmd.solver.threads import Threads

WIDEST_RATIO = 1e12  # between gammas that share a matrix, so that float32 holds both


class Distances:
    """The kernel's arguments at one gamma and without coef0, for rows sorted by class."""

    def __init__(
        self, points: Points, class_rows: list[Indices], threads: Threads, backend: BackendFactory
    ) -> None:
        """The kernel of `points` has a coef0 of zero."""
        arguments = copy(points)  # the same augmented rows, with no function applied to their products
        arguments.augmented, arguments.kernel = points.augmented, Linear()
        bare = backend(arguments, threads)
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
            if kernel.stationary:
                np.exp(target.clip(MIN_EXPONENT, 0, out=target), out=target)
            else:
                target[:] = kernel.apply(target + kernel.coef0)

        halves = (self._arguments[first], K[:split]), (self._arguments[second], K[split:])
        threads.each(fill, [(a[part], b[part]) for a, b in halves for part in cached_slices(*b.shape)])
        return K
