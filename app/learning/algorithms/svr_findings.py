"""The findings of a regression model."""

from collections.abc import Iterator

import numpy as np

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import ValueRows
from svmd.app.learning.algorithms.svm_findings import MIN_ROWS, fit_findings, memorises
from svmd.solver.matrices import Floats, Indices
from svmd.solver.model import ExpansionFit

LISTED_ROWS, NAMED_ROWS = 100, 3  # in a finding's `rows`, and in its text
# predictions_too_flat: their standard deviation is under FLAT of the target's, or stretching them by a
# factor over MAX_STRETCH would fit the target best.
FLAT, MAX_STRETCH = 0.1, 2
# suspect_targets: at most RARE of the rows, or one, are off by over FAR times the 90% quantile of the errors.
RARE, FAR = 0.01, 5
BIAS = 0.05  # biased_predictions: the mean residual is over this many standard deviations of the target


def svr_findings(fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
    """A cause is listed before the findings that it can lead to."""
    counted, values = np.flatnonzero(rows.counted), fit.values[:, 0]
    findings = [*fit_findings(fit, rows), *memorises(fit, rows)]
    if len(counted) < MIN_ROWS:
        return findings
    findings += _too_flat(fit, rows.y[counted], values[counted])
    source = "In training"
    if rows.held_out is not None and np.isfinite(rows.held_out[counted]).all():
        values, source = rows.held_out, "In cross-validation"
    suspects = list(_suspect_targets(rows, counted, values, source))
    return findings + (
        suspects or list(_biased(rows.y[counted], values[counted], fit.weights[counted], source))
    )


def _too_flat(fit: ExpansionFit, y: Floats, f: Floats) -> Iterator[Finding]:
    usual = y.clip(*np.quantile(y, [0.01, 0.99], method="nearest"))  # a few wild targets are no model's fault
    spread, covariance = usual.std(), np.mean((f - f.mean()) * (usual - usual.mean()))
    if f.std() >= FLAT * spread and covariance <= MAX_STRETCH * f.var():
        return
    epsilon = fit.options.epsilon
    wide = not fit.options.nu and epsilon > spread / 2
    yield Finding(
        code="predictions_too_flat",
        severity="alarm",
        message="The predictions vary far less than the target"
        + (", since the tube is so wide." if wide else "."),
        evidence=f"On the training rows they run from {f.min():.6g} to {f.max():.6g}, and the target from "
        f"{y.min():.6g} to {y.max():.6g}. The tube is ±{epsilon:.3g}.",
        advice=f"{'Lower epsilon' if wide else 'Raise C'}, or use scale=standard or tune=true. If nothing "
        "changes, this kind of model finds nothing in the features that bears on the target.",
    )


def _suspect_targets(rows: ValueRows, counted: Indices, values: Floats, source: str) -> Iterator[Finding]:
    errors = np.abs(rows.y - values)
    usual = float(np.quantile(errors[counted], 0.9))
    # In a close fit, an error can be far beyond the usual ones and still be negligible.
    far = counted[errors[counted] > max(FAR * usual, rows.y[counted].std())]
    if not 0 < len(far) <= max(RARE * len(counted), 1):
        return
    far = far[np.argsort(-errors[far], kind="stable")]
    worst = "; ".join(
        f"row {rows.row_numbers[row]} is {rows.y[row]:.6g} but is predicted as {values[row]:.6g}"
        for row in far[:NAMED_ROWS]
    )
    subject = f"{len(far):,} rows have" if len(far) > 1 else "One row has"
    yield Finding(
        code="suspect_targets",
        severity="note",
        message=f"{subject} a target that is wrong, or else unusual.",
        evidence=f"{source}, 90% of rows are off by at most {usual:.3g}. Yet {worst}.",
        advice="Check the values at their source, correct those that are wrong, and train again.",
        rows=rows.row_numbers[far[:LISTED_ROWS]].tolist(),
    )


def _biased(y: Floats, f: Floats, weights: Floats, source: str) -> Iterator[Finding]:
    """Unequal weights ask for a lean towards some rows, so they are left alone."""
    residuals = y - f
    bias = float(residuals.mean())
    if np.ptp(weights) or abs(bias) <= max(BIAS * y.std(), 3 * residuals.std() / np.sqrt(len(y))):
        return
    yield Finding(
        code="biased_predictions",
        severity="note",
        message=f"The predictions are too {'low' if bias > 0 else 'high'} on average, and so in total.",
        evidence=f"{source}, their mean is {f.mean():.6g} and the target's is {y.mean():.6g}. It aims near "
        "the median, which is not the mean where the errors are skewed.",
        advice=f"If you need totals or means, add {bias:.3g} to each prediction.",
    )
