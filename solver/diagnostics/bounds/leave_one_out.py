"""How many rows a machine would get wrong if each in turn were left out, from the one fit."""

import numpy as np

from svmd.solver.diagnostics.bounds.bound import INDEFINITE, Bound, Kind, stated, withheld
from svmd.solver.diagnostics.bounds.span import squared_spans
from svmd.solver.diagnostics.geometry import MachineRows, is_bounded
from svmd.solver.matrices import Indices, entries_per_row
from svmd.solver.model import SvmFit
from svmd.solver.threads import own_threads

SPAN_WORK = 400_000_000  # multiply-adds, shared evenly by a model's machines
MOST_SHARES = 100  # the machines on a page
MOST_SPAN_VECTORS = 5000  # each is copied, however few are free

IN_EXPECTATION = (
    "It bounds the leave-one-out error of the exact optimum, and so the true error only in expectation."
)
ALL_ELSE_FIXED = "The kernel, the scaling and each row's cost stay as they are when a row is left out."
NOT_CONVERGED = "The fit stopped short of the optimum, whose support vectors may be others."
NO_FREE_VECTOR = "It needs a free support vector, and every α here is at its bound. Raise C."


def support_vector_fraction(fit: SvmFit, machine: int, rows: MachineRows) -> Bound:
    """Leaving out a row with α = 0 changes nothing. Such a row can be wrong only if it has no weight."""
    m, n_support = len(rows.rows), int(np.count_nonzero(rows.alpha > 0))
    n_others = int(np.count_nonzero((rows.alpha == 0) & (rows.functional_margin <= 0)))
    terms = {"n_support": n_support, "n_other_errors": n_others, "n_rows": m}
    kind, conditions = _standing(fit, machine)
    return stated("support_vector_fraction", kind, (n_support + n_others) / m, terms, conditions)


@np.errstate(over="ignore", invalid="ignore")
def xi_alpha(fit: SvmFit, machine: int, rows: MachineRows, kernel_range: float) -> Bound:
    """Joachims: a row can be wrong when left out only if 2·α·R_Δ² + ξ ≥ 1."""
    kind, conditions = _standing(fit, machine)
    if not fit.options.kernel.definite:
        return withheld("xi_alpha", kind, INDEFINITE)
    if fit.options.squared:
        return withheld("xi_alpha", kind, "It holds for the hinge loss, not the squared hinge.")
    if not len(_free(fit, rows)):
        return withheld("xi_alpha", kind, NO_FREE_VECTOR)
    # The proof hands a row's α to the free vectors, which are sure to have room only if all boxes are equal.
    weights = fit.weights[rows.rows]
    if not fit.options.hard_margin and np.ptp(weights[weights > 0]):
        return withheld("xi_alpha", kind, "It needs equal weights: with unequal ones it can undercount.")
    shifts = np.where(rows.alpha > 0, 2 * rows.alpha * kernel_range, 0)
    m, count = len(rows.rows), int(np.count_nonzero(shifts + rows.slack >= 1))
    terms = {"n_counted": count, "n_rows": m, "kernel_range": kernel_range}
    return stated("xi_alpha", kind, count / m, terms, conditions)


def span_estimate(fit: SvmFit, machine: int, rows: MachineRows) -> Bound:
    """Vapnik and Chapelle: the share of rows with α·S² ≥ y·f(x)."""
    model, options, free = fit.model, fit.options, _free(fit, rows)
    if not options.kernel.definite:
        return withheld("span", "estimate", INDEFINITE)
    if not len(free):
        return withheld("span", "estimate", NO_FREE_VECTOR)
    if reason := _too_large(fit, len(free), int(np.count_nonzero(rows.alpha > 0))):
        return withheld("span", "estimate", reason)

    counted = rows.functional_margin <= 0  # whatever their span
    places = np.append(free, np.flatnonzero(is_bounded(fit, rows.rows, rows.alpha) & ~counted))
    vectors = model.support_vectors[np.searchsorted(model.support_rows, rows.rows[places])]
    try:
        # On matrices this small BLAS's threads only wait for each other, the more so beside a fit.
        with own_threads(lambda: 1), np.errstate(over="raise", invalid="raise", divide="raise"):
            costs = options.C * fit.weights[rows.rows[free]]
            ridge = 0.5 / costs if options.squared else np.zeros(len(free))
            spans = squared_spans(model.kernel, model.centre, vectors, ridge)
            counted[places] |= rows.alpha[places] * spans >= rows.functional_margin[places]
    except (np.linalg.LinAlgError, FloatingPointError):
        return withheld("span", "estimate", "Float64 cannot resolve the spans. Scale the features.")

    m, count = len(rows.rows), int(counted.sum())
    exact = "It is the leave-one-out error if leaving out a row changes no other row's role."
    conditions = [*([] if fit.certificates[machine].converged else [NOT_CONVERGED]), exact, ALL_ELSE_FIXED]
    terms = {"n_counted": count, "n_rows": m, "n_free": len(free)}
    return stated("span", "estimate", count / m, terms, conditions)


def _too_large(fit: SvmFit, n_free: int, n_support: int) -> str | None:
    if n_support > MOST_SPAN_VECTORS:
        return f"Skipped above {MOST_SPAN_VECTORS:,} support vectors. Train with folds instead."
    work = n_free * n_support * (n_free + round(entries_per_row(fit.model.support_vectors)))
    limit = SPAN_WORK // min(len(fit.certificates), MOST_SHARES)
    if work <= limit:
        return None
    return (
        f"Skipped: free vectors × support vectors × (free vectors + values in a row) is {work:,}, "
        f"over this model's limit of {limit:,}. Train with folds instead."
    )


def _standing(fit: SvmFit, machine: int) -> tuple[Kind, list[str]]:
    breaches = [] if fit.certificates[machine].converged else [NOT_CONVERGED]
    if not fit.options.kernel.definite:
        breaches.append("This kernel is not positive semidefinite, so a refit may find another optimum.")
    return "estimate" if breaches else "leave_one_out", [*breaches, IN_EXPECTATION, ALL_ELSE_FIXED]


def _free(fit: SvmFit, rows: MachineRows) -> Indices:
    return np.flatnonzero((rows.alpha > 0) & ~is_bounded(fit, rows.rows, rows.alpha))
