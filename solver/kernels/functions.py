"""The kernel functions and their parameters."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from svmd.solver.errors import KernelOverflowError
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Matrix, slices, stored_values

KernelName: TypeAlias = Literal["linear", "rbf", "poly", "sigmoid"]


@dataclass(frozen=True)
class Kernel:
    """linear x·z; rbf exp(−γ‖x − z‖²); poly (γx·z + coef0)^degree; sigmoid tanh(γx·z + coef0)."""

    name: KernelName
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def definite(self) -> bool:
        """Whether the kernel is an inner product in some space, so that ‖w‖ and the duality gap exist."""
        if self.name == "poly":
            return self.coef0 >= 0 or self.degree <= 1
        return self.name != "sigmoid"

    def apply(self, arguments: Floats) -> Floats:
        """Turns γ·x·z + coef0 into kernel values, for every kernel but RBF. Overwrites its input."""
        if self.name == "sigmoid":
            return np.tanh(arguments, out=arguments)
        return _power(arguments, self.degree) if self.name == "poly" else arguments


def _power(base: Floats, exponent: int) -> Floats:
    """By repeated squaring, since np.power is many times slower on negative numbers."""
    if exponent <= 1:
        return base if exponent else np.ones_like(base)
    if exponent % 2 == 0:
        return _power(np.multiply(base, base, out=base), exponent // 2)
    return np.multiply(base, _power(base * base, exponent // 2), out=base)


def resolve_gamma(gamma: float | Literal["scale", "auto"], X: Matrix) -> float:
    """`auto` is 1/features and `scale` is that over the variance of all entries, as in scikit-learn."""
    if not isinstance(gamma, str):
        return float(gamma)
    features = max(int(X.shape[1]), 1)
    variance = _variance(X) if gamma == "scale" else 0.0
    resolved = 1 / (features * variance) if variance else 1.0 if gamma == "scale" else 1 / features
    if not 0 < resolved < np.inf:
        raise KernelOverflowError("The variance of these features is beyond float64. Scale the features.")
    return resolved


@np.errstate(over="ignore", invalid="ignore")
def _variance(X: Matrix) -> float:
    values, count = stored_values(X), max(int(X.shape[0]) * int(X.shape[1]), 1)
    mean = values.sum() / count
    total = (count - len(values)) * mean * mean
    for part in slices(len(values), SLICE_ENTRIES):
        deviations = values[part] - mean
        total += np.einsum("i,i", deviations, deviations)
    return float(total / count)
