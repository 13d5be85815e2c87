"""The solver's results in scikit-learn's order, signs and containers."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn import get_config

from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import KernelModel


def machine_sign(svm: KernelModel) -> float:
    """To the solver, positive means the later class. To scikit-learn it does so only with one machine."""
    return 1.0 if len(svm.intercepts) == 1 else -1.0


def support_order(svm: KernelModel) -> Indices:
    """Support vectors by class, if there are classes, and then by row."""
    return np.argsort(svm.layout().groups, kind="stable")


def support_counts(svm: KernelModel) -> Indices:
    """The support vectors of each class, or their one total if there are no classes."""
    layout = svm.layout()
    return np.bincount(layout.groups, minlength=len(layout.machines)).astype(np.int32)


def dual_coefficients(svm: KernelModel) -> Floats:
    """β, of shape (classes − 1, support vectors), or one row if there are no classes."""
    return np.ascontiguousarray(machine_sign(svm) * svm.layout().betas[support_order(svm)].T)


def primal_coefficients(svm: KernelModel) -> Matrix:
    """Each linear machine's w, of shape (machines, features)."""
    sign = machine_sign(svm)
    if svm.linear_weights is not None:
        return sign * svm.linear_weights
    features, values = zip(*map(svm.weights, range(len(svm.intercepts))), strict=True)
    starts = np.cumsum([0, *map(len, features)])
    shape = (len(svm.intercepts), len(svm.centre))
    return csr_array((sign * np.concatenate(values), np.concatenate(features), starts), shape=shape)


def in_container(values: Any, *, sparse: bool) -> Any:
    """Sparse if the training rows were sparse, and dense otherwise, whichever form the solver used."""
    if not sparse:
        return values.toarray() if issparse(values) else values
    return csr_array(values) if get_config().get("sparse_interface") == "sparray" else csr_matrix(values)
