"""Gathers machines that were all solved on the same rows into one model."""

from functools import partial

import numpy as np

from svmd.solver.matrices import Floats, combine_rows
from svmd.solver.model import ExpansionFit, ExpansionModel
from svmd.solver.options import SvmOptions
from svmd.solver.qp.certify import Solution
from svmd.solver.svm.duplicates import DistinctRows
from svmd.solver.svm.methods import FitContext


def gather_expansion(
    context: FitContext,
    options: SvmOptions,
    distinct: DistinctRows,
    found: list[Solution],
    signs: Floats | float = 1.0,
) -> ExpansionFit:
    """The solutions are of the distinct rows. `signs`, by row and machine, turn their margins into f."""
    points, merged = context.points, np.column_stack([each.beta for each in found])
    alphas, boxed = np.abs(merged), not (options.squared or options.hard_margin)
    shared = distinct.share_in_turn(alphas, options.C) if boxed else distinct.share_evenly(alphas)
    betas = np.sign(merged)[distinct.places] * shared
    intercepts, w = np.array([each.intercept for each in found]), None
    if context.explicit_weights:
        combine = partial(combine_rows, points.Z, distinct.rows, counts=np.array([len(distinct.rows)]))
        w = np.vstack([combine(each.beta) if each.weights is None else each.weights for each in found])
        intercepts -= w @ points.centre
    support, certificates = np.flatnonzero(betas.any(axis=1)), [each.certificate for each in found]
    model = ExpansionModel(
        kernel=options.kernel,
        centre=points.centre,
        support_vectors=points.X[support],
        support_rows=support,
        betas=betas[support],
        intercepts=intercepts,
        weight_norms=np.array([certificate.weight_norm for certificate in certificates], float),
        linear_weights=w,
    )
    values = signs * np.column_stack([each.margins for each in found])[distinct.places]
    return ExpansionFit(model, options, distinct.row_weights, values, certificates)
