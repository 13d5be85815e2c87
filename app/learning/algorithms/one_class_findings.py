"""The findings of a model of anomalies."""

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import ValueRows, stopped_early, uneven_scales
from svmd.solver.model import ExpansionFit


def one_class_findings(fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
    return [*stopped_early(fit.certificates, fit.options.tol), *uneven_scales(rows, "alarm")]
