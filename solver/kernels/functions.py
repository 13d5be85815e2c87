"""The kernel functions, a class for each.

Every kernel is a function of one number, its argument: γ·x·x' + coef0, or −γ‖x − x'‖² for RBF.
With z = scale·x, the argument is z·z' + offset(z) + offset(z'), so one matrix product gives many of them.
"""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias, cast

import numpy as np

from svmd.solver.errors import InvalidProblemError, KernelOverflowError
from svmd.solver.kernels.exponential import MIN_EXPONENT, exp
from svmd.solver.kernels.rounding import FAR_NORM, Rounding, check_overflow
from svmd.solver.matrices import SLICE_ENTRIES, Floats, Matrix, slices, stored_values

KernelName: TypeAlias = Literal["linear", "rbf", "poly", "sigmoid"]


@dataclass(frozen=True)
class Kernel:
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    name: ClassVar[str]
    parameters: ClassVar[tuple[str, ...]]  # the fields that this kernel uses
    stationary: ClassVar[bool] = False  # depends on x − x' alone, so the rows may be centred
    from_features: ClassVar[bool] = True  # else only a back end of its own has the values

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "name" in state:  # 0.1.0 pickled every kernel as this class, with its name as a field
            object.__setattr__(self, "__class__", KERNELS[state.pop("name")])
        vars(self).update(state)

    @property
    def definite(self) -> bool:
        """Whether the kernel is an inner product in some space, so that ‖w‖ and the duality gap exist."""
        return True

    @property
    def scale(self) -> float:
        return math.sqrt(self.gamma)

    def offset(self, squares: Any) -> Any:
        """A row's own term of the argument, from ‖z‖²."""
        return self.coef0 / 2

    def apply(self, arguments: Floats, max_distance: float = math.inf, xp: Any = np) -> Floats:
        """Kernel values. May overwrite `arguments`, whose array library is `xp`.

        A known bound on ‖z − z'‖ can save a pass over them.
        """
        raise NotImplementedError

    def derivative(self, arguments: Floats) -> Floats:
        raise NotImplementedError

    def diagonal(self, squares: Floats) -> Floats:
        """K(x, x), from ‖z‖²."""
        return self.apply(squares + 2 * self.offset(squares))

    def value_range(self, min_products: Floats, max_products: Floats) -> tuple[Floats, Floats]:
        """Bounds on K(x, x'), from bounds on x·x'."""
        raise NotImplementedError

    def rounding(self, norms: Floats) -> Rounding:
        """The rounding error between rows of these ‖z‖. Raises KernelOverflowError."""
        raise NotImplementedError


class Linear(Kernel):
    """x·x'"""

    name, parameters = "linear", ()

    @property
    def scale(self) -> float:
        return 1.0

    def offset(self, squares: Any) -> Any:
        return 0.0

    def apply(self, arguments: Floats, max_distance: float = math.inf, xp: Any = np) -> Floats:
        return arguments

    def derivative(self, arguments: Floats) -> Floats:
        return np.ones_like(arguments)

    def value_range(self, min_products: Floats, max_products: Floats) -> tuple[Floats, Floats]:
        return min_products, max_products

    def rounding(self, norms: Floats) -> Rounding:
        return Rounding(norms, norms, bool(1e-3 < norms.max() < 100))


class Rbf(Kernel):
    """exp(−γ‖x − x'‖²)"""

    name, parameters, stationary = "rbf", ("gamma",), True

    @property
    def scale(self) -> float:
        return math.sqrt(2 * self.gamma)

    def offset(self, squares: Any) -> Any:
        return -squares / 2

    def apply(self, arguments: Floats, max_distance: float = math.inf, xp: Any = np) -> Floats:
        if xp is not np:  # the shortcuts in `exp` are for NumPy on a CPU
            return cast(Floats, xp.exp(arguments))
        return exp(arguments, may_underflow=max_distance > math.sqrt(-2 * MIN_EXPONENT))

    def derivative(self, arguments: Floats) -> Floats:
        return self.apply(arguments.copy())

    def diagonal(self, squares: Floats) -> Floats:
        return np.ones_like(squares)

    def value_range(self, min_products: Floats, max_products: Floats) -> tuple[Floats, Floats]:
        return np.zeros_like(min_products), np.ones_like(max_products)

    def rounding(self, norms: Floats) -> Rounding:
        near, ones = norms <= FAR_NORM, np.broadcast_to(1.0, len(norms))
        return Rounding(ones, 1 + np.where(near, norms**2 / 2, 0), bool(near.all()))


class Polynomial(Kernel):
    """(γ·x·x' + coef0)^degree"""

    name, parameters = "poly", ("gamma", "degree", "coef0")

    @property
    def definite(self) -> bool:
        return self.coef0 >= 0 or self.degree <= 1

    def apply(self, arguments: Floats, max_distance: float = math.inf, xp: Any = np) -> Floats:
        return _power(arguments, self.degree) if self.degree else cast(Floats, xp.ones_like(arguments))

    def derivative(self, arguments: Floats) -> Floats:
        return self.degree * arguments ** max(self.degree - 1, 0)

    def value_range(self, min_products: Floats, max_products: Floats) -> tuple[Floats, Floats]:
        # A negative coef0 is definite only up to degree 1, where it adds a constant that changes nothing.
        low, high = (self.gamma * products + max(self.coef0, 0) for products in (min_products, max_products))
        return self.apply(low if self.degree % 2 else np.maximum(low, 0)), self.apply(high)

    def rounding(self, norms: Floats) -> Rounding:
        sizes = (norms**2 + abs(self.coef0)) ** self.degree
        check_overflow(sizes)
        return Rounding(np.sqrt(sizes), np.sqrt(sizes), bool(1e-6 < sizes.max() < 1e9))


class Sigmoid(Kernel):
    """tanh(γ·x·x' + coef0)"""

    name, parameters = "sigmoid", ("gamma", "coef0")

    @property
    def definite(self) -> bool:
        return False

    def apply(self, arguments: Floats, max_distance: float = math.inf, xp: Any = np) -> Floats:
        return cast(Floats, xp.tanh(arguments))

    def derivative(self, arguments: Floats) -> Floats:
        slopes: Floats = 1 - np.tanh(arguments) ** 2
        return slopes

    def value_range(self, min_products: Floats, max_products: Floats) -> tuple[Floats, Floats]:
        return -np.ones_like(min_products), np.ones_like(max_products)

    def rounding(self, norms: Floats) -> Rounding:
        factors = np.sqrt(1 + np.minimum(norms**2, FAR_NORM))  # tanh saturates, which hides large errors
        return Rounding(factors, factors, bool(norms.max() <= FAR_NORM))


KERNELS: dict[str, type[Kernel]] = {kernel.name: kernel for kernel in (Linear, Rbf, Polynomial, Sigmoid)}


def make_kernel(name: str, gamma: float = 1.0, degree: int = 3, coef0: float = 0.0) -> Kernel:
    if name not in KERNELS:
        raise InvalidProblemError(f"There is no kernel called {name!r}.")
    return KERNELS[name](gamma, degree, coef0)


def _power(base: Floats, exponent: int) -> Floats:
    """For a positive exponent. By squaring, since np.power is many times slower on negative numbers."""
    if exponent % 2 == 0:
        base *= base
        return _power(base, exponent // 2)
    if exponent > 1:
        base *= _power(base * base, exponent // 2)
    return base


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
