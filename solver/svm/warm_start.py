"""Where to start a fit, from the solution of a similar problem (DeCoste and Wagstaff, 2000)."""

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.model import SvmModel
from svmd.solver.svm.duplicates import rows_differ


def cost_factor(alphas: Floats, bounded: Mask, ratio: float) -> float:
    """What to multiply α by when C is multiplied by `ratio`.

    Rows at their bound tend to stay there, and free rows to keep their α. The larger kind decides.
    """
    return ratio if 2 * np.count_nonzero(bounded) > np.count_nonzero(alphas) else 1.0


def start_from(last: SvmModel, last_C: float, X: Matrix, y: Indices, C: float) -> Floats | None:
    """α of shape (rows, classes − 1), for each support vector that is still in its place in X."""
    same_form = last.is_sparse != isinstance(X, np.ndarray) and len(last.centre) == X.shape[1]
    if not (same_form and last.n_classes == y.max() + 1 and last.kernel.definite):
        return None
    places = np.flatnonzero(last.support_rows < len(y))
    rows = last.support_rows[places]
    kept = (y[rows] == last.support_classes[places]) & ~rows_differ(X, rows, last.support_vectors, places)
    alphas = np.zeros((len(y), last.n_classes - 1))
    alphas[rows[kept]] = last.alphas[places[kept]]
    return alphas * cost_factor(alphas, alphas >= last_C, C / last_C) if kept.any() else None
