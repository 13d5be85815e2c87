"""The findings of a model of anomalies."""

from collections.abc import Iterator

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import ValueRows
from svmd.app.learning.algorithms.svm_findings import fit_findings, memorises
from svmd.solver.matrices import stored_values
from svmd.solver.model import ExpansionFit


def one_class_findings(fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
    return [*fit_findings(fit, rows), *memorises(fit, rows), *_open_region(fit, rows)]


def _open_region(fit: ExpansionFit, rows: ValueRows) -> Iterator[Finding]:
    """The machine parts the rows from the origin. Only a stationary kernel makes that a closed region."""
    if (kernel := fit.model.kernel).stationary:
        return
    both_signs = stored_values(rows.X).min(initial=0) < 0
    yield Finding(
        code="open_region",
        severity="alarm" if both_signs else "note",
        message="With this kernel a row can be far from every training row and still count as normal.",
        evidence=f"The {kernel.name} kernel flags the rows that lie towards the origin."
        + (
            " Some features are negative, so the origin may be among the ordinary rows." if both_signs else ""
        ),
        advice="Train with kernel=rbf, whose boundary encloses the rows.",
    )
