"""The three ways to give a kernel: by name with rows of features, as a matrix, or as a function."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.functions import Kernel
from svmd.solver.kernels.precomputed import CHECKED_ROWS, row_numbers, training_kernel
from svmd.solver.matrices import Floats, Matrix, as_matrix, dense

KernelFunction = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class BoundKernel:
    """A caller's kernel function with the training rows, which may be any objects that it understands."""

    function: KernelFunction
    training_rows: Any

    def values(self, rows: Any) -> Floats:
        """Of shape (rows, training rows)."""
        K = dense(as_matrix(self.function(rows, self.training_rows)))
        expected = shape_of(rows)[0], shape_of(self.training_rows)[0]
        if K.shape != expected:
            raise ValueError(
                f"The kernel function returned shape {K.shape}. It must return {expected}: "
                "a value for each pair of a row of its first argument and a row of its second."
            )
        if not np.isfinite(K).all():
            raise ValueError("The kernel function returned NaN or infinity. Every value must be finite.")
        return K


@dataclass(frozen=True)
class TrainingInput:
    """What the solver takes, however the kernel was given."""

    X: Matrix
    kernel: Kernel
    backend: BackendFactory | None = None  # the one that holds a matrix of given values
    assumed_definite: bool = False
    function: BoundKernel | None = None

    @classmethod
    def from_matrix(cls, K: Floats) -> "TrainingInput":
        kernel, backend = training_kernel(K)
        return cls(row_numbers(len(K)), kernel, backend, assumed_definite=len(K) > CHECKED_ROWS)

    @classmethod
    def from_function(cls, function: BoundKernel) -> "TrainingInput":
        return replace(cls.from_matrix(function.values(function.training_rows)), function=function)

    def restricted(self, certificate: Certificate) -> Certificate:
        """Drops the duality gap unless the kernel is known to be positive semi-definite."""
        if not self.assumed_definite:
            return certificate
        return replace(
            certificate, weight_norm=None, primal_objective=None, dual_objective=None, duality_gap=None
        )


def shape_of(X: Any) -> tuple[int, ...]:
    shape = tuple(X.shape) if hasattr(X, "shape") else (len(X),)
    if not (shape and shape[0]):
        raise ValueError("X needs at least one row.")
    return shape
