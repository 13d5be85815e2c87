"""Gathers the bounds on one machine of an SVM."""

from collections.abc import Sequence

from svmd.solver.diagnostics.bounds.bound import INDEFINITE, Bound, not_applicable
from svmd.solver.diagnostics.bounds.kernel_range import KernelRange
from svmd.solver.diagnostics.bounds.leave_one_out import span_estimate, support_vector_fraction, xi_alpha
from svmd.solver.diagnostics.bounds.margin import margin_bound, uniform_margin_bound
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.model import SvmFit
from svmd.solver.one_vs_one import class_pair

LANDMARKS = (
    "It rests on the support vectors of an exact fit. Landmarks are chosen before the fit, and every row "
    "shapes their coefficients. Train with folds instead."
)


def svm_bounds(
    fit: SvmFit,
    kernel_range: KernelRange,
    machine: int,
    rows: MachineRows,
    rho: float,
    delta: float,
    data_dependent: Sequence[str] = (),
) -> list[Bound]:
    """`data_dependent` has a sentence for each part of the kernel or the features fitted to these rows."""
    pair, kernel = class_pair(fit.model.n_classes, machine), fit.options.kernel
    if fit.row_alphas is None:
        leave_one_out = [
            support_vector_fraction(fit, machine, rows),
            xi_alpha(fit, machine, rows, kernel_range.width(pair)),
            span_estimate(fit, machine, rows),
        ]
    else:  # the margin bounds hold for any w, however it was found
        names = ("support_vector_fraction", "xi_alpha", "span")
        leave_one_out = [not_applicable(name, "estimate", LANDMARKS) for name in names]
    if not kernel.definite:
        return leave_one_out + [
            not_applicable(name, "estimate", INDEFINITE) for name in ("margin", "uniform_margin")
        ]
    violations = list(data_dependent)
    if not kernel.stationary:
        violations.append(f"The {kernel.name} kernel has no limit of its own, so R was read from these rows.")
    margins, squared_radius = rows.functional_margin, kernel_range.squared_radius(pair)
    norm, intercept = float(fit.model.weight_norms[machine]), float(fit.model.intercepts[machine])
    return [
        *leave_one_out,
        margin_bound(margins, norm, squared_radius, rho, delta),
        uniform_margin_bound(margins, norm, intercept, squared_radius, delta, violations),
    ]
