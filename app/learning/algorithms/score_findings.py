"""The finding that a model of two classes gives only a few distinct scores."""

from collections.abc import Iterator

from svmd.app.errors import Finding
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Fitted
from svmd.solver.diagnostics.fit_checks import commonest_values
from svmd.solver.matrices import Floats

MIN_ROWS = 50
FEW_SCORES, TIED_SHARE = 5, 0.9  # few_distinct_scores: at most this many scores hold this share of the rows
MAX_TOLERANCE = 1e-3  # of a tie, however loose the solver's was


def few_distinct_scores(fitted: Fitted, rows: TrainingRows) -> Iterator[Finding]:
    kernel = None if fitted.n_support is None else fitted.parameters["kernel"]
    if not (ties := tied_scores(fitted.margins, rows, fitted.parameters.get("tol", 0), kernel)):
        return
    listed = ", ".join(f"{size:,} score {score:.3g}" for score, size in ties)
    yield Finding(
        code="few_distinct_scores",
        severity="note",
        message="The model gives only a few distinct scores, so it cannot rank rows finely.",
        evidence=f"Of the {rows.count:,} training rows, {listed}. Thresholds, probabilities and the margin "
        "cannot tell rows of one score apart.",
        advice="The model may rest on one or two columns. If you need a ranking, try "
        + ("more rounds or depth." if "rounds" in fitted.parameters else "another kernel or loss.")
        + " If the rows themselves repeat, add columns.",
    )


def tied_scores(
    margins: Floats, rows: TrainingRows, tol: float, kernel: str | None
) -> list[tuple[float, int]]:
    """The few values of f that nearly all rows have, each with its count. `kernel` is None unless an SVM.

    Empty for a model that gives every row one class, which has a finding of its own.
    """
    if len(rows.classes) != 2 or rows.count < MIN_ROWS:
        return []
    values = (margins[:, 0] * (2 * rows.y - 1))[rows.counted]
    scores, sizes = commonest_values(values, min(tol, MAX_TOLERANCE), FEW_SCORES, TIED_SHARE)
    if not len(scores) or not values.min() <= 0 < values.max() or _pinned_by_the_fit(kernel, rows):
        return []
    return list(zip(scores.tolist(), sizes.tolist(), strict=True))


def _pinned_by_the_fit(kernel: str | None, rows: TrainingRows) -> bool:
    """Whether the ties may just be support vectors on the margin, where new rows would not tie."""
    if kernel is None or rows.n_distinct <= 2 * FEW_SCORES:
        return False
    return kernel != "linear" or TIED_SHARE * rows.n_distinct <= 1.5 * (rows.X.shape[1] + 1)
