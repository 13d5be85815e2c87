"""How much rounding error to expect in K @ β. These are estimates of its typical size, not bounds."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.points import Points
from svmd.solver.kernels.tiles import FAR
from svmd.solver.matrices import Floats, Indices, Precision

LARGEST_KERNEL_VALUE = 1e100  # its square must fit, and that of a sum of many


@dataclass(frozen=True)
class Rounding:
    """K[i, j] is wrong by about epsilon · row_factors[i] · column_factors[j]."""

    row_factors: Floats
    column_factors: Floats
    fits_float32: bool

    def of_rows(self, rows: Indices) -> "Rounding":
        return Rounding(self.row_factors[rows], self.column_factors[rows], self.fits_float32)

    def noise(self, beta: Floats, precision: Precision = np.float64) -> Floats:
        weighted = beta * self.column_factors
        return self.row_factors * float(np.finfo(precision).eps) * float(np.sqrt(weighted @ weighted))


@np.errstate(over="ignore", invalid="ignore")
def estimate_rounding(points: Points) -> Rounding:
    """Raises KernelOverflowError if the kernel is beyond float64 on these rows."""
    kernel, squares = points.kernel, points.norms**2
    sizes = (squares + abs(kernel.coef0)) ** kernel.degree if kernel.name == "poly" else squares
    if not max(sizes.max(), squares.max()) < LARGEST_KERNEL_VALUE:
        raise KernelOverflowError
    near = points.norms <= FAR
    if kernel.name == "rbf":
        return Rounding(np.ones(len(near)), 1 + np.where(near, squares / 2, 0), bool(near.all()))
    if kernel.name == "sigmoid":
        # tanh saturates, and hides the error of large products.
        factors = np.sqrt(1 + np.minimum(squares, FAR))
        return Rounding(factors, factors, bool(near.all()))
    factors = np.sqrt(sizes)
    return Rounding(factors, factors, kernel.name == "poly" and bool(1e-6 < sizes.max() < 1e9))
