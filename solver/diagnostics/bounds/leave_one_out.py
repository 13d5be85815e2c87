"""Bounds and estimates of a machine's leave-one-out error, computed from its one fit."""

import numpy as np

from svmd.solver.diagnostics.bounds.bound import INDEFINITE, Bound, Kind, make_bound, not_applicable
from svmd.solver.diagnostics.bounds.span import squared_spans
from svmd.solver.diagnostics.geometry import MachineRows, is_bounded
from svmd.solver.matrices import Indices, entries_per_row
from svmd.solver.model import SvmFit
from svmd.solver.threads import own_threads

SPAN_WORK = 400_000_000  # multiply-adds, shared evenly by a model's machines
MAX_SHARING_MACHINES = 100  # the work is divided by at most this many, since a reply lists one page
MAX_SPAN_VECTORS = 5000  # every support vector is copied, however few are free

IN_EXPECTATION = (
    "It bounds the leave-one-out error of the exact optimum, and so the true error only in expectation."
)
ALL_ELSE_FIXED = "The kernel, the scaling and each row's cost stay as they are when a row is left out."
NOT_CONVERGED = "The fit stopped short of the optimum, whose support vectors may be others."
NO_FREE_VECTOR = "It needs a free support vector, and every α here is at its bound. Raise C, or lower nu."
COST_FROM_NU = "It keeps the C that nu amounts to on these rows, but a refit with nu would find another."


def support_vector_fraction(fit: SvmFit, machine: int, rows: MachineRows) -> Bound:
    """Vapnik (1995): leaving out a row with α = 0 changes nothing. Such a row is wrong only at weight 0."""
    m, n_support = len(rows.rows), int(np.count_nonzero(rows.alpha > 0))
    n_others = int(np.count_nonzero((rows.alpha == 0) & (rows.functional_margin <= 0)))
    terms = {"n_support": n_support, "n_other_errors": n_others, "n_rows": m}
    kind, conditions = _kind_and_conditions(fit, machine)
    return make_bound("support_vector_fraction", kind, (n_support + n_others) / m, terms, conditions)


@np.errstate(over="ignore", invalid="ignore")
def xi_alpha(fit: SvmFit, machine: int, rows: MachineRows, kernel_range: float) -> Bound:
    """Joachims (2000): a row can be wrong when left out only if 2·α·R_Δ² + ξ ≥ 1."""
    kind, conditions = _kind_and_conditions(fit, machine)
    if not fit.options.kernel.definite:
        return not_applicable("xi_alpha", kind, INDEFINITE)
    if fit.options.squared:
        return not_applicable("xi_alpha", kind, "It holds for the hinge loss, not the squared hinge.")
    if not len(_free_vectors(fit, machine, rows)):
        return not_applicable("xi_alpha", kind, NO_FREE_VECTOR)
    # The proof moves a row's α to the free vectors, which needs every α to have the same upper bound.
    weights = fit.weights[rows.rows]
    if not fit.options.hard_margin and np.ptp(weights[weights > 0]):
        reason = "It needs equal weights: with unequal ones it can undercount."
        return not_applicable("xi_alpha", kind, reason)
    shifts = np.where(rows.alpha > 0, 2 * rows.alpha * kernel_range, 0)
    m, count = len(rows.rows), int(np.count_nonzero(shifts + rows.slack >= 1))
    terms = {"n_counted": count, "n_rows": m, "kernel_range": kernel_range}
    return make_bound("xi_alpha", kind, count / m, terms, conditions)


def span_estimate(fit: SvmFit, machine: int, rows: MachineRows) -> Bound:
    """Vapnik and Chapelle (2000): the share of rows with α·S² ≥ y·f(x), where S is the row's span."""
    model, options, free = fit.model, fit.options, _free_vectors(fit, machine, rows)
    if not options.kernel.definite:
        return not_applicable("span", "estimate", INDEFINITE)
    if not len(free):
        return not_applicable("span", "estimate", NO_FREE_VECTOR)
    if reason := _reason_to_skip_span(fit, len(free), int(np.count_nonzero(rows.alpha > 0))):
        return not_applicable("span", "estimate", reason)

    counted = rows.functional_margin <= 0  # a training error counts, whatever its span
    positions = np.append(free, np.flatnonzero(is_bounded(fit, machine, rows.rows, rows.alpha) & ~counted))
    vectors = model.support_vectors[np.searchsorted(model.support_rows, rows.rows[positions])]
    try:
        # One BLAS thread: on matrices this small, more threads only add contention.
        with own_threads(lambda: 1), np.errstate(over="raise", invalid="raise", divide="raise"):
            costs = options.C * fit.weights[rows.rows[free]]
            ridge = 0.5 / costs if options.squared else np.zeros(len(free))
            spans = squared_spans(model.kernel, model.centre, vectors, ridge)
            counted[positions] |= rows.alpha[positions] * spans >= rows.functional_margin[positions]
    except (np.linalg.LinAlgError, FloatingPointError):
        return not_applicable("span", "estimate", "Float64 cannot resolve the spans. Scale the features.")

    m, count = len(rows.rows), int(counted.sum())
    exact = "It is the leave-one-out error if leaving out a row changes no other row's role."
    conditions = [*_violations(fit, machine), exact, ALL_ELSE_FIXED]
    terms = {"n_counted": count, "n_rows": m, "n_free": len(free)}
    return make_bound("span", "estimate", count / m, terms, conditions)


def _reason_to_skip_span(fit: SvmFit, n_free: int, n_support: int) -> str | None:
    if n_support > MAX_SPAN_VECTORS:
        return f"Skipped above {MAX_SPAN_VECTORS:,} support vectors. Train with folds instead."
    work = n_free * n_support * (n_free + round(entries_per_row(fit.model.support_vectors)))
    limit = SPAN_WORK // min(len(fit.certificates), MAX_SHARING_MACHINES)
    if work <= limit:
        return None
    return (
        f"Skipped: free vectors × support vectors × (free vectors + values in a row) is {work:,}, "
        f"over this model's limit of {limit:,}. Train with folds instead."
    )


def _violations(fit: SvmFit, machine: int) -> list[str]:
    broken = {NOT_CONVERGED: not fit.certificates[machine].converged, COST_FROM_NU: bool(fit.options.nu)}
    return [sentence for sentence, is_broken in broken.items() if is_broken]


def _kind_and_conditions(fit: SvmFit, machine: int) -> tuple[Kind, list[str]]:
    violations = _violations(fit, machine)
    if not fit.options.kernel.definite:
        violations.append("This kernel is not positive semidefinite, so a refit may find another optimum.")
    return "estimate" if violations else "leave_one_out", [*violations, IN_EXPECTATION, ALL_ELSE_FIXED]


def _free_vectors(fit: SvmFit, machine: int, rows: MachineRows) -> Indices:
    return np.flatnonzero((rows.alpha > 0) & ~is_bounded(fit, machine, rows.rows, rows.alpha))
