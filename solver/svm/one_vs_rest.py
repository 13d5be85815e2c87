"""One machine for each class, against all the others. The class with the largest f wins."""

import numpy as np

from svmd.solver.checks import as_arrays, check_data
from svmd.solver.control import Budget, Control
from svmd.solver.errors import InvalidProblemError
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import ExpansionFit, ExpansionModel, SvmFit, SvmModel
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm


def fit_one_vs_rest(
    X: Matrix, y: Indices, options: SvmOptions, weights: Floats | None = None, control: Control | None = None
) -> ExpansionFit:
    """As `fit_svm`. Two classes get two machines, each the other's mirror image."""
    X, y, weights = as_arrays(X, y, weights)
    check_data(X, y, weights, options.C)
    if options.nu:
        raise InvalidProblemError("nu needs classes of like size, so it cannot set one against the rest.")
    budget, n_classes = Budget(control or Control()), int(y.max()) + 1
    betas, values = np.zeros((2, len(y), n_classes))
    intercepts, certificates, linear_weights = np.zeros(n_classes), [], []
    for own in range(n_classes):
        fit = fit_svm(X, (y == own).astype(np.intp), options, weights, budget.part(1 / n_classes))
        betas[fit.model.support_rows, own] = fit.model.layout().betas[:, 0]
        values[:, own], intercepts[own] = (2 * fit.y - 1) * fit.margins[:, 0], fit.model.intercepts[0]
        certificates += fit.certificates
        if fit.model.linear_weights is not None:
            linear_weights.append(fit.model.linear_weights)
    support = np.flatnonzero(betas.any(axis=1))
    model = ExpansionModel(
        kernel=options.kernel,
        centre=fit.model.centre,
        support_vectors=X[support],
        support_rows=support,
        betas=betas[support],
        intercepts=intercepts,
        weight_norms=np.array([certificate.weight_norm for certificate in certificates], float),
        linear_weights=np.vstack(linear_weights) if linear_weights else None,
    )
    return ExpansionFit(model, options, weights, values, certificates)


def as_two_classes(fit: ExpansionFit, y: Indices, machine: int) -> SvmFit:
    """One machine as a fit of its own, for diagnostics. Class 1 is its class, and class 0 the rest."""
    whole, own, inside = fit.model, slice(machine, machine + 1), (y == machine).astype(np.intp)
    places, beta = whole.coefficients(machine)
    model = SvmModel(
        kernel=whole.kernel,
        n_classes=2,
        centre=whole.centre,
        support_vectors=whole.support_vectors[places],
        support_rows=whole.support_rows[places],
        support_classes=(beta > 0).astype(np.intp),
        alphas=np.abs(beta)[:, None],
        intercepts=whole.intercepts[own],
        weight_norms=whole.weight_norms[own],
        linear_weights=None if whole.linear_weights is None else whole.linear_weights[own],
    )
    values, certificates = fit.values[:, own], fit.certificates[own]
    margins, winners = (2 * inside[:, None] - 1) * values, (values[:, 0] > 0).astype(np.intp)
    return SvmFit(model, fit.options, inside, fit.weights, margins, certificates, lambda: winners)
