"""What a fit produces. A support vector is held once, whatever machines share it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_pair, rival_column
from svmd.solver.options import SvmOptions


@dataclass(frozen=True)
class SvmModel:
    """Machine m gives f(x) = Σ yα·K(support vector, x) + intercepts[m], positive for its later class.

    Logistic regression has this form too, with the linear kernel, and no vectors if it has `linear_weights`.
    """

    kernel: Kernel
    n_classes: int
    centre: Floats  # (features,); distances are computed about this point
    support_vectors: Matrix  # (support vectors, features)
    support_rows: Indices  # ascending
    support_classes: Indices
    alphas: Floats  # (support vectors, classes − 1): α against each other class, in class order
    intercepts: Floats  # (machines,)
    weight_norms: Floats  # (machines,); NaN for an indefinite kernel
    linear_weights: Floats | None  # (machines, features); None unless linear, or if far larger than the data

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.support_vectors, np.ndarray)

    def coefficients(self, machine: int) -> tuple[Indices, Floats]:
        """The machine's support vectors, as positions in `support_vectors`, and their y·α."""
        negative, positive = class_pair(self.n_classes, machine)
        beta = np.zeros(len(self.alphas))
        for own, rival, sign in ((negative, positive, -1), (positive, negative, 1)):
            members = self.support_classes == own
            beta[members] = sign * self.alphas[members, rival_column(own, rival)]
        places = np.flatnonzero(beta)
        return places, beta[places]

    def weights(self, machine: int) -> tuple[Indices, Floats]:
        """A linear machine's w as (features, values). With sparse rows the zeros are left out."""
        if self.linear_weights is None:
            places, beta = self.coefficients(machine)
            w = beta @ self.support_vectors[places]
        else:
            w = self.linear_weights[machine]
        features = np.flatnonzero(w) if self.is_sparse else np.arange(len(w))
        return features, w[features]


@dataclass(frozen=True)
class SvmFit:
    model: SvmModel
    options: SvmOptions
    y: Indices  # (rows,)
    weights: Floats  # (rows,)
    margins: Floats  # (rows, classes − 1): y·f(x) against each other class, in class order
    certificates: list[Certificate]
    find_winners: Callable[[], Indices]

    @cached_property
    def winners(self) -> Indices:
        """The class that the model predicts for each training row."""
        return self.find_winners()

    @property
    def converged(self) -> bool:
        return all(certificate.converged for certificate in self.certificates)
