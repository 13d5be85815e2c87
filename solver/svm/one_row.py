"""f(x) of a single row, without tiles, whose overhead would be ten times the arithmetic."""

import math

import numpy as np

from svmd.solver.kernels.points import Points
from svmd.solver.kernels.rounding import FAR_NORM
from svmd.solver.matrices import Floats
from svmd.solver.model import KernelModel, Layout

MAX_ALPHAS = 1 << 18  # they are copied, and with more than these the tiles' overhead no longer shows


class OneRow:
    def __init__(self, model: KernelModel, layout: Layout, points: Points) -> None:
        self._kernel, self._centre, self._intercepts = model.kernel, model.centre, model.intercepts
        self._augmented, self._max_norm = points.augmented, float(points.norms.max())
        self._scale = model.kernel.scale
        self._beta = np.ascontiguousarray(layout.betas.T)
        self._machines = layout.machines[layout.groups].T.ravel()  # of each entry of beta
        self.nbytes = self._beta.nbytes + self._machines.nbytes

    def values(self, x: Floats) -> Floats | None:
        """One for each machine; or None for a row beyond FAR_NORM, which is left to the tiles."""
        augmented = np.empty(len(x) + 2)  # as in `points`, with the last two entries swapped
        z = np.subtract(x, self._centre, augmented[:-2])
        z *= self._scale
        square = float(z.dot(z))
        if not (norm := math.sqrt(square)) <= FAR_NORM:
            return None
        augmented[-2], augmented[-1] = 1, self._kernel.offset(square)
        kernels = self._kernel.apply(self._augmented.dot(augmented), self._max_norm + norm)
        if len(self._intercepts) == 1:
            sums = self._beta.dot(kernels)
        else:
            sums = np.bincount(self._machines, (self._beta * kernels).ravel(), len(self._intercepts))
        values: Floats = sums + self._intercepts
        return values
