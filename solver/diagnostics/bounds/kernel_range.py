"""The range of the kernel's values on the training rows. The bounds need it, and the rows are not kept."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Indices, Matrix, squared_norms, stored_values


@dataclass(frozen=True)
class KernelRange:
    """For each class, the limits of K(x, z) over rows whose norm is at most the class's largest."""

    least: Floats
    most: Floats

    def squared_radius(self, pair: tuple[int, int]) -> float:
        """R², which no K(x, x) of the two classes exceeds."""
        return float(self.most[list(pair)].max())

    def width(self, pair: tuple[int, int]) -> float:
        """R_Δ², the largest difference between two kernel values of the two classes."""
        return self.squared_radius(pair) - float(self.least[list(pair)].min())


@np.errstate(over="ignore", invalid="ignore")
def measure_kernel_range(kernel: Kernel, X: Matrix, y: Indices, n_classes: int) -> KernelRange:
    """One pass over the rows: |x·z| is at most the largest ‖x‖², and x·z ≥ 0 if no feature is negative."""
    most = np.zeros(n_classes)
    np.maximum.at(most, y, squared_norms(X))
    least = -most if stored_values(X).min(initial=0) < 0 else np.zeros(n_classes)
    return KernelRange(*kernel.value_range(least, most))
