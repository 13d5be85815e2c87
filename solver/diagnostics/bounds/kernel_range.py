"""How large the kernel gets on the training rows. The bounds need this, and the rows are not kept."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Indices, Matrix, squared_norms, stored_values


@dataclass(frozen=True)
class Reach:
    """For each class, limits on K(x, z) between rows that are no longer than its longest."""

    least: Floats
    most: Floats

    def squared_radius(self, pair: tuple[int, int]) -> float:
        """R², which no K(x, x) of the two classes exceeds."""
        return float(self.most[list(pair)].max())

    def kernel_range(self, pair: tuple[int, int]) -> float:
        """R_Δ², which no difference between two of their kernel values exceeds."""
        return self.squared_radius(pair) - float(self.least[list(pair)].min())


@np.errstate(over="ignore", invalid="ignore")
def measure_reach(kernel: Kernel, X: Matrix, y: Indices, n_classes: int) -> Reach:
    """One pass over the rows: |x·z| is at most the largest ‖x‖², and x·z ≥ 0 if no feature is negative."""
    most = np.zeros(n_classes)
    np.maximum.at(most, y, squared_norms(X))
    least = -most if stored_values(X).min(initial=0) < 0 else np.zeros(n_classes)
    return Reach(*kernel.value_range(least, most))
