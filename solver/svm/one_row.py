"""f(x) of a single row. Cutting it into tiles would take ten times as long as the arithmetic."""

import math

import numpy as np

from svmd.solver.kernels.exponential import LEAST_EXPONENT, exp
from svmd.solver.kernels.points import Points, kernel_scale
from svmd.solver.kernels.tiles import FAR
from svmd.solver.matrices import Floats
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import contests

MOST_ALPHAS = 1 << 18  # they are copied, and with more than these the tiles' overhead no longer shows


class OneRow:
    def __init__(self, model: SvmModel, points: Points) -> None:
        self._kernel, self._centre, self._intercepts = model.kernel, model.centre, model.intercepts
        self._wide, self._reach = points.wide, float(points.norms.max())
        self._scale = kernel_scale(model.kernel)
        machines, signs = contests(model.n_classes)
        self._beta = np.ascontiguousarray((model.alphas * signs[model.support_classes]).T)
        self._machines = machines[model.support_classes].T.ravel()  # of each entry of beta
        self.nbytes = self._beta.nbytes + self._machines.nbytes

    def values(self, x: Floats) -> Floats | None:
        """One for each machine; or None for a row so far out that it needs the care that tiles take."""
        wide = np.empty(len(x) + 2)  # as in `points`, with the last two entries swapped
        z = np.subtract(x, self._centre, wide[:-2])
        z *= self._scale
        square = float(z.dot(z))
        if not (norm := math.sqrt(square)) <= FAR:
            return None
        wide[-2] = 1
        if self._kernel.name == "rbf":
            wide[-1] = -square / 2
            kernels = exp(self._wide.dot(wide), may_underflow=(self._reach + norm) ** 2 / 2 > -LEAST_EXPONENT)
        else:
            wide[-1] = self._kernel.coef0 / 2
            kernels = self._kernel.apply(self._wide.dot(wide))
        if len(self._intercepts) == 1:
            sums = self._beta.dot(kernels)
        else:
            sums = np.bincount(self._machines, (self._beta * kernels).ravel(), len(self._intercepts))
        values: Floats = sums + self._intercepts
        return values
