"""The findings of a model of anomalies."""

from collections.abc import Iterator

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import ValueRows
from svmd.app.learning.algorithms.svm_findings import fit_findings, memorises
from svmd.solver.matrices import stored_values
from svmd.solver.model import ExpansionFit

SUPPORT_RATIO, SUPPORT_EXCESS = 2, 0.1  # tight_boundary: the share of support vectors is over 2·nu + 0.1


def one_class_findings(fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
    return [
        *fit_findings(fit, rows),
        # Each of these makes many support vectors, so only the first that holds is the cause.
        *(list(_open_region(fit, rows)) or list(memorises(fit, rows)) or _tight_boundary(fit, rows)),
    ]


def _tight_boundary(fit: ExpansionFit, rows: ValueRows) -> Iterator[Finding]:
    """A support vector is on the boundary or beyond it, even with its own term. Folds measure the effect."""
    nu, share = fit.options.nu or 0, len(fit.model.support_rows) / rows.counted.sum()
    if rows.held_out is None and share > SUPPORT_RATIO * nu + SUPPORT_EXCESS:
        yield Finding(
            code="tight_boundary",
            severity="alarm",
            message="The boundary hugs the training rows, so it may flag far more new rows than nu asks for.",
            evidence=f"{share:.0%} of the rows are support vectors, and nu is {nu:g}. About as large a share "
            "of ordinary new rows may be flagged.",
            advice="Measure that share with folds=5. To lower it, lower gamma or add rows.",
        )


def _open_region(fit: ExpansionFit, rows: ValueRows) -> Iterator[Finding]:
    """The machine separates the rows from the origin. Only a stationary kernel makes that a closed region."""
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
