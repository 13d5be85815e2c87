"""What a fit produces. A support vector is held once, whatever machines share it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmd.solver.certificate import Certificate
from svmd.solver.kernels.functions import Kernel
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_pair, machines_by_class, rival_column
from svmd.solver.options import SvmOptions


class Layout(NamedTuple):
    """The support vectors of a group serve the same machines, with a β for each."""

    betas: Floats  # (support vectors, machines of a group)
    groups: Indices  # (support vectors,)
    machines: Indices  # (groups, machines of a group)


@dataclass(frozen=True, kw_only=True)
class KernelModel(ABC):
    """Machine m gives f(x) = Σ β·K(support vector, x) + intercepts[m].

    In a landmark model the support vectors are the landmarks. Their β have any sign and size, and are not the
    dual variables, which the fit holds.
    """

    kernel: Kernel
    centre: Floats  # (features,); distances are computed about this point
    support_vectors: Matrix  # (support vectors, features)
    support_rows: Indices  # ascending
    intercepts: Floats  # (machines,)
    weight_norms: Floats  # (machines,); NaN for an indefinite kernel
    linear_weights: Floats | None  # (machines, features); None unless linear, or if far larger than the data

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.support_vectors, np.ndarray)

    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def coefficients(self, machine: int) -> tuple[Indices, Floats]:
        """The machine's support vectors, as positions in `support_vectors`, and their β."""

    def weights(self, machine: int) -> tuple[Indices, Floats]:
        """A linear machine's w as (features, values). With sparse rows the zeros are left out."""
        if self.linear_weights is None:
            places, beta = self.coefficients(machine)
            w = beta @ self.support_vectors[places]
        else:
            w = self.linear_weights[machine]
        features = np.flatnonzero(w) if self.is_sparse else np.arange(len(w))
        return features, w[features]


@dataclass(frozen=True, kw_only=True)
class SvmModel(KernelModel):
    """One against one. β is y·α, and f is positive for the machine's later class.

    Logistic regression has this form too, with the linear kernel, and no vectors if it has `linear_weights`.
    """

    n_classes: int
    support_classes: Indices
    alphas: Floats  # (support vectors, classes − 1): α against each other class, in class order

    def layout(self) -> Layout:
        machines, signs = machines_by_class(self.n_classes)
        return Layout(self.alphas * signs[self.support_classes], self.support_classes, machines)

    def coefficients(self, machine: int) -> tuple[Indices, Floats]:
        negative, positive = class_pair(self.n_classes, machine)
        beta = np.zeros(len(self.alphas))
        for own, rival, sign in ((negative, positive, -1), (positive, negative, 1)):
            members = self.support_classes == own
            beta[members] = sign * self.alphas[members, rival_column(own, rival)]
        places = np.flatnonzero(beta)
        return places, beta[places]


@dataclass(frozen=True, kw_only=True)
class ExpansionModel(KernelModel):
    """Any row may serve any machine: one for regression or one class, or each class against the rest."""

    betas: Floats  # (support vectors, machines)

    def layout(self) -> Layout:
        return Layout(self.betas, np.zeros(len(self.betas), np.intp), np.arange(len(self.intercepts))[None])

    def coefficients(self, machine: int) -> tuple[Indices, Floats]:
        places = np.flatnonzero(self.betas[:, machine])
        return places, self.betas[places, machine]


@dataclass(frozen=True)
class ExpansionFit:
    model: ExpansionModel
    options: SvmOptions  # for ν-SVR, with the epsilon that it found
    weights: Floats  # (rows,)
    values: Floats  # (rows, machines): f(x)
    certificates: list[Certificate]
    row_betas: Floats | None = None  # (rows, machines): with landmarks, each row's dual variable

    @property
    def converged(self) -> bool:
        return all(certificate.converged for certificate in self.certificates)


@dataclass(frozen=True)
class SvmFit:
    model: SvmModel
    options: SvmOptions
    y: Indices  # (rows,)
    weights: Floats  # (rows,)
    margins: Floats  # (rows, classes − 1): y·f(x) against each other class, in class order
    certificates: list[Certificate]
    find_winners: Callable[[], Indices]
    nu_costs: Floats | None = None  # (machines,): with `options.nu`, the C that gives the same solution
    row_alphas: Floats | None = None  # (rows, classes − 1): with landmarks, each row's dual variable

    def cost(self, machine: int) -> float:
        """The machine's C, which times a row's weight bounds its α."""
        return self.options.C if self.nu_costs is None else float(self.nu_costs[machine])

    @cached_property
    def winners(self) -> Indices:
        """The class that the model predicts for each training row."""
        return self.find_winners()

    @property
    def converged(self) -> bool:
        return all(certificate.converged for certificate in self.certificates)
