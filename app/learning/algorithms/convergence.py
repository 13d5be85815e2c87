"""Warnings and findings for machines whose certificate shows that they did not converge."""

from collections import Counter

from svmd.app.errors import Finding, Notice
from svmd.solver.certificate import Certificate, advice

SMALL_GAP = 0.01  # not_converged is only a note if every duality gap is under this share of its objective


def convergence_warnings(certificates: list[Certificate]) -> list[Notice]:
    reasons = Counter(certificate.stop_reason for certificate in certificates if not certificate.converged)
    total = len(certificates)
    return [
        Notice(
            code="not_converged", message=f"{count} of {total} machines did not converge. {advice(reason)}"
        )
        for reason, count in reasons.items()
    ]


def stopped_early(certificates: list[Certificate], tol: float) -> list[Finding]:
    stopped = [certificate for certificate in certificates if not certificate.converged]
    if not stopped:
        return []
    evidence = f"{len(stopped):,} of {len(certificates):,} machines did not converge, with tol at {tol:g}."
    if violations := [
        certificate.kkt_violation for certificate in stopped if certificate.kkt_violation is not None
    ]:
        evidence += f" The largest KKT violation is {max(violations):.3g}."
    gaps = [
        p.duality_gap / p.primal_objective
        for p in stopped
        if p.duality_gap is not None and p.primal_objective
    ]
    known = len(gaps) == len(stopped)
    if known:
        evidence += f" The duality gap is up to {100 * max(gaps):.3g}% of the objective."
    return [
        Finding(
            code="not_converged",
            severity="note" if known and max(gaps) < SMALL_GAP else "alarm",
            message="The fit stopped early, so the model is not proved optimal.",
            evidence=evidence,
            advice=" ".join(dict.fromkeys(advice(certificate.stop_reason) for certificate in stopped)),
        )
    ]
