"""Each training row's position relative to a regression's tube, or to a one-class machine's region.

A row's clearance is how far inside it lies: ε − |y − f(x)| for the tube, and f(x) for the region. It plays
the part of a classifier's margin, and a row has slack where it is negative.
"""

import numpy as np

from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.matrices import Floats, Mask
from svmd.solver.model import ExpansionFit

INSIDE, ON_EDGE, OUTSIDE = range(3)
ROUNDING = 1e-9  # a stored model may have been rescaled, so an α at its bound is only this close to it


def row_alphas(fit: ExpansionFit) -> Floats:
    if fit.row_betas is not None:
        return np.abs(fit.row_betas[:, 0])
    alpha = np.zeros(len(fit.weights))
    alpha[fit.model.support_rows] = np.abs(fit.model.betas[:, 0])
    return alpha


def bounded_rows(fit: ExpansionFit) -> Mask:
    alpha = row_alphas(fit)
    return (alpha > 0) & (alpha >= (1 - ROUNDING) * fit.options.C * fit.weights)


def tube_rows(fit: ExpansionFit, targets: Floats) -> MachineRows:
    return _rank(fit, fit.options.epsilon - np.abs(targets - fit.values[:, 0]), edge_reaches_out=True)


def region_rows(fit: ExpansionFit) -> MachineRows:
    return _rank(fit, fit.values[:, 0], edge_reaches_out=False)


def _rank(fit: ExpansionFit, clearance: Floats, edge_reaches_out: bool) -> MachineRows:
    """Worst first. With `edge_reaches_out`, a row outside by at most the solver's error is on the edge."""
    alpha = row_alphas(fit)
    # At the optimum the free support vectors are on the edge, so their clearance is the solver's error.
    # A landmark fit proves only its gap, and its free rows may lie well off the edge.
    free = (alpha > 0) & ~bounded_rows(fit)
    error = np.abs(clearance[free]).max(initial=0) if fit.converged and fit.row_betas is None else 0
    lowest = -error if edge_reaches_out else 0
    role = np.select([clearance < lowest, clearance <= error], [OUTSIDE, ON_EDGE], INSIDE)
    order = np.argsort(clearance, kind="stable")
    clearance, norm = clearance[order], fit.model.weight_norms[0] or np.nan
    return MachineRows(
        order, alpha[order], clearance, clearance / norm, np.maximum(-clearance, 0), role[order]
    )
