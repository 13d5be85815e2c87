"""Every bound on one machine of an SVM, and which of them this fit lets stand as a guarantee."""

from collections.abc import Sequence

from svmd.solver.diagnostics.bounds.bound import INDEFINITE, Bound, withheld
from svmd.solver.diagnostics.bounds.kernel_range import Reach
from svmd.solver.diagnostics.bounds.leave_one_out import span_estimate, support_vector_fraction, xi_alpha
from svmd.solver.diagnostics.bounds.margin import margin_bound, uniform_margin_bound
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.model import SvmFit
from svmd.solver.one_vs_one import class_pair


def svm_bounds(
    fit: SvmFit,
    reach: Reach,
    machine: int,
    rows: MachineRows,
    rho: float,
    delta: float,
    learnt: Sequence[str] = (),
) -> list[Bound]:
    """`learnt` has a sentence for each part of the kernel or the features that was fitted to these rows."""
    pair, kernel = class_pair(fit.model.n_classes, machine), fit.options.kernel
    left_out = [
        support_vector_fraction(fit, machine, rows),
        xi_alpha(fit, machine, rows, reach.kernel_range(pair)),
        span_estimate(fit, machine, rows),
    ]
    if not kernel.definite:
        return left_out + [withheld(name, "estimate", INDEFINITE) for name in ("margin", "uniform_margin")]
    breaches = list(learnt)
    if not kernel.stationary:
        breaches.append(f"The {kernel.name} kernel has no limit of its own, so R was read from these rows.")
    margins, squared_radius = rows.functional_margin, reach.squared_radius(pair)
    norm, intercept = float(fit.model.weight_norms[machine]), float(fit.model.intercepts[machine])
    return [
        *left_out,
        margin_bound(margins, norm, squared_radius, rho, delta),
        uniform_margin_bound(margins, norm, intercept, squared_radius, delta, breaches),
    ]
