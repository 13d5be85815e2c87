"""How much rounding error to expect in K @ β. These are estimates of its typical size, not bounds."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.errors import KernelOverflowError
from svmd.solver.matrices import Floats, Indices, Precision

MAX_KERNEL_VALUE = 1e100  # its square must fit in float64, and so must the square of a sum of many
FAR_NORM = 150.0  # beyond this ‖z‖, a distance computed from a product loses too many digits


@dataclass(frozen=True)
class Rounding:
    """K[i, j] is wrong by about epsilon · row_factors[i] · column_factors[j]."""

    row_factors: Floats
    column_factors: Floats
    fits_float32: bool

    @property
    def precision(self) -> Precision:
        """The fastest precision that is safe to start in."""
        return np.float32 if self.fits_float32 else np.float64

    def of_rows(self, rows: Indices) -> "Rounding":
        return Rounding(self.row_factors[rows], self.column_factors[rows], self.fits_float32)

    def errors(self, beta: Floats, precision: Precision = np.float64) -> Floats:
        """The expected error in each entry of K @ β."""
        weighted = beta * self.column_factors
        size: Floats = float(np.finfo(precision).eps) * np.sqrt(np.vecdot(weighted, weighted))
        return self.row_factors * size[..., None]


def check_overflow(sizes: Floats) -> None:
    if not sizes.max() < MAX_KERNEL_VALUE:
        raise KernelOverflowError
