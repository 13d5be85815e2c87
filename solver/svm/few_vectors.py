"""f(x) of dense rows, for support vectors so few that moving the rows costs as much as the arithmetic."""

import numpy as np

from svmd.solver.kernels.exponential import exp
from svmd.solver.kernels.points import Points, kernel_scale
from svmd.solver.kernels.tiles import FAR, STRIP_ROWS
from svmd.solver.matrices import Floats, slices
from svmd.solver.model import SvmModel
from svmd.solver.one_vs_one import contests

BLOCK_VALUES = 1 << 14  # of the kernel at a time, which stay in the cache from the product to the sum
LEAST_QUICK_EXPONENT = -600  # in float64, well above the subnormal numbers that slow exp and the sum
MOST_MACHINES = 15  # each is summed over every vector, though most vectors of many classes are not its own


class FewVectors:
    """All the vectors are one strip, and a row is copied once."""

    @staticmethod
    def suits(model: SvmModel, points: Points) -> bool:
        is_small = max(points.wide.shape) <= STRIP_ROWS and len(model.intercepts) <= MOST_MACHINES
        return is_small and model.kernel.name == "rbf" and isinstance(points.wide, np.ndarray)

    def __init__(self, model: SvmModel, points: Points) -> None:
        self._centre, self._intercepts, self._scale = (
            model.centre,
            model.intercepts,
            kernel_scale(model.kernel),
        )
        self._reach = float(points.norms.max())
        self._columns = np.ascontiguousarray(points.wide.T)
        machines, signs = contests(model.n_classes)
        self._beta = np.zeros((len(model.alphas), len(model.intercepts)))
        own = model.support_classes
        np.put_along_axis(self._beta, machines[own], model.alphas * signs[own], axis=1)
        self._height = BLOCK_VALUES // max(points.wide.shape)
        self.nbytes = self._columns.nbytes + self._beta.nbytes

    def values(self, X: Floats) -> Floats | None:
        """Of shape (rows, machines); or None if a row is so far out that it needs the care of tiles."""
        wide = np.empty((len(X), X.shape[1] + 2))  # as in `points`, with the last two entries swapped
        Z = np.subtract(X, self._centre, out=wide[:, :-2])
        wide[:, -2:] = 0
        wide *= self._scale
        squares = np.vecdot(Z, Z)
        if not (reach := np.sqrt(squares.max())) <= FAR:
            return None
        wide[:, -2], wide[:, -1] = 1, squares / -2
        may_underflow = (self._reach + reach) ** 2 / 2 > -LEAST_QUICK_EXPONENT
        values = np.empty((len(X), len(self._intercepts)))
        for part in slices(len(X), self._height):
            exp(wide[part] @ self._columns, may_underflow=may_underflow).dot(self._beta, out=values[part])
        values += self._intercepts
        return values
