"""The findings of a regression model."""

from collections.abc import Iterator

import numpy as np

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import LISTED_ROWS, NAMED_ROWS, ValueRows
from svmd.app.learning.algorithms.svm_findings import MIN_ROWS, fit_findings, memorises
from svmd.solver.matrices import Floats, Indices
from svmd.solver.model import ExpansionFit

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
    if rows.held_out is not None and len(scored := counted[np.isfinite(rows.held_out[counted])]) >= MIN_ROWS:
        counted, values, source = scored, rows.held_out, "In cross-validation"
    suspects = list(_suspect_targets(rows, counted, values, source))
    return findings + (
        suspects or list(_biased(rows.y[counted], values[counted], fit.weights[counted], source))
    )


def _too_flat(fit: ExpansionFit, y: Floats, f: Floats) -> Iterator[Finding]:
    usual = y.clip(*np.quantile(y, [0.01, 0.99], method="nearest"))  # a few outliers must not set the spread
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
        evidence=f"On the training rows they run from {_amount(f.min())} to {_amount(f.max())}, and the "
        f"target from {_amount(y.min())} to {_amount(y.max())}. The tube is ±{_amount(epsilon, 3)}.",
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
        f"row {rows.row_numbers[row]} is {_amount(rows.y[row])}, but predicted as {_amount(values[row])}"
        for row in far[:NAMED_ROWS]
    )
    subject = f"{len(far):,} rows have" if len(far) > 1 else "One row has"
    yield Finding(
        code="suspect_targets",
        severity="note",
        message=f"{subject} a target that is wrong, or else unusual.",
        evidence=f"{source}, 90% of rows are off by at most {_amount(usual, 3)}. Yet {worst}.",
        advice="Check the values at their source, correct those that are wrong, and train again.",
        rows=rows.row_numbers[far[:LISTED_ROWS]].tolist(),
    )


def _biased(y: Floats, f: Floats, weights: Floats, source: str) -> Iterator[Finding]:
    """Unequal weights bias a model on purpose, so it then gets no finding."""
    residuals = y - f
    bias = float(residuals.mean())
    if np.ptp(weights) or abs(bias) <= max(BIAS * y.std(), 3 * residuals.std() / np.sqrt(len(y))):
        return
    yield Finding(
        code="biased_predictions",
        severity="note",
        message=f"The predictions are too {'low' if bias > 0 else 'high'} on average, and so in total.",
        evidence=f"{source}, their mean is {_amount(f.mean())} and the target's is {_amount(y.mean())}. "
        "An SVM aims near the median, which is not the mean where the errors are skewed.",
        advice=f"If you need totals or means, add {_amount(bias, 3)} to each prediction.",
    )


def _amount(value: float, digits: int = 6) -> str:
    """With no exponent at the sizes that prices have."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"
