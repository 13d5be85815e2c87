"""Each training row's position relative to a machine's margin."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask
from svmd.solver.model import SvmFit
from svmd.solver.one_vs_one import class_pair, margin_tolerance, rival_column

ROLES = ("outside_margin", "on_margin", "inside_margin", "misclassified")


@dataclass(frozen=True)
class MachineRows:
    """The rows of a machine's two classes, worst margin first."""

    rows: Indices
    alpha: Floats  # NaN for a learner that has none
    functional_margin: Floats
    distance: Floats  # NaN where ‖w‖ is undefined or zero
    slack: Floats
    role: Indices  # positions in ROLES


@dataclass(frozen=True)
class Geometry:
    n_rows: int
    n_support: int
    n_free: int | None  # None for landmarks, whose coefficients have no bound
    n_bounded: int | None
    n_misclassified: int
    slack_sum: float
    margin: float | None
    margin_width: float | None


def machine_rows(fit: SvmFit, machine: int) -> MachineRows:
    negative, positive = class_pair(fit.model.n_classes, machine)
    rows, columns = pair_members(fit.y, negative, positive)
    model = fit.model
    if fit.row_alphas is None:
        alpha: Floats = np.zeros(len(rows))
        in_pair = np.flatnonzero((model.support_classes == negative) | (model.support_classes == positive))
        support = np.searchsorted(rows, model.support_rows[in_pair])
        alpha[support] = model.alphas[in_pair, columns[support]]
    else:
        alpha = fit.row_alphas[rows, columns]
    tol = margin_tolerance(fit.options.tol)
    return rank_rows(rows, alpha, fit.margins[rows, columns], model.weight_norms[machine], tol)


def rank_rows(rows: Indices, alpha: Floats, margins: Floats, norm: float, tol: float) -> MachineRows:
    """Sorts the rows by margin and gives each a role. A margin within `tol` of 1 is on the margin."""
    order = np.argsort(margins, kind="stable")
    rows, alpha, margins = rows[order], alpha[order], margins[order]
    role = (margins <= 0).astype(np.intp) + (margins < 1 - tol) + (margins <= 1 + tol)
    return MachineRows(rows, alpha, margins, margins / (norm or np.nan), np.maximum(1 - margins, 0), role)


def machine_geometry(fit: SvmFit, machine: int, found: MachineRows | None = None) -> Geometry:
    found = found or machine_rows(fit, machine)
    rows, alpha, margins = found.rows, found.alpha, found.functional_margin
    n_support, n_bounded = len(fit.model.coefficients(machine)[0]), None
    if fit.row_alphas is None:
        n_bounded = int(is_bounded(fit, machine, rows, alpha).sum())
    norm = float(fit.model.weight_norms[machine])
    return Geometry(
        n_rows=len(rows),
        n_support=n_support,
        n_free=None if n_bounded is None else n_support - n_bounded,
        n_bounded=n_bounded,
        n_misclassified=int((margins <= 0).sum()),
        slack_sum=float(found.slack.sum()),
        margin=1 / norm if norm > 0 else None,
        margin_width=2 / norm if norm > 0 else None,
    )


def is_bounded(fit: SvmFit, machine: int, rows: Indices, alpha: Floats) -> Mask:
    """Whether α is at its upper bound, which only the soft-margin hinge has."""
    if fit.options.hard_margin or fit.options.squared:
        return np.zeros(len(rows), bool)
    return (alpha > 0) & (alpha >= fit.cost(machine) * fit.weights[rows])


def pair_members(y: Indices, negative: int, positive: int) -> tuple[Indices, Indices]:
    """The rows of two classes, and for each the column of its margin against the other class."""
    rows = np.flatnonzero((y == negative) | (y == positive))
    own_columns = rival_column(negative, positive), rival_column(positive, negative)
    return rows, np.where(y[rows] == negative, *own_columns)
