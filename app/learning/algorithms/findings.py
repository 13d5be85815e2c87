"""The rows that findings are drawn from, and the findings of both the SVM and logistic regression."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.errors import Finding, Notice, Severity, quote
from svmd.solver.certificate import Certificate, advice
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, dense
from svmd.solver.svm.duplicates import first_copies

LISTED_ROWS, NAMED_ROWS = 100, 3  # in a finding's `rows`, and in its text
SMALL_GAP = 0.01  # not_converged is only a note if every duality gap is under this share of its objective
UNEVEN_RATIO = 100  # uneven_scales: the widest range over the lower quartile of the ranges that are not 0
ONE_CLASS = 0.99  # predicts_one_class: one class gets this share of all rows, and of the other classes' rows


@dataclass(frozen=True)
class PreparedRows:
    """The prepared rows of a fit. No model stores them, so findings are drawn once, at training."""

    X: Matrix
    counted: Mask  # False for rows of weight 0, which findings leave out
    row_numbers: Indices
    features: list[str]
    scaled: bool

    @cached_property
    def copies(self) -> Indices:
        return first_copies(self.X)

    @property
    def repeated(self) -> Indices:
        """The counted rows that have a copy."""
        shared = self.copies != np.arange(len(self.copies))
        shared[self.copies[shared]] = True
        return np.flatnonzero(shared & self.counted)

    @cached_property
    def n_distinct(self) -> int:
        """Of the counted rows."""
        seen = np.zeros(len(self.counted), bool)
        seen[self.copies[self.counted]] = True
        return int(np.count_nonzero(seen))


@dataclass(frozen=True)
class ValueRows(PreparedRows):
    """For a task without classes."""

    y: Floats  # zeros, if there is no target
    held_out: Floats | None  # f(x) from the fold that held the row out, or NaN. None without folds


@dataclass(frozen=True)
class TrainingRows(PreparedRows):
    """For classification."""

    y: Indices
    classes: list[Label]
    held_out_accuracy: float | None

    @cached_property
    def class_sizes(self) -> Indices:
        return np.bincount(self.y[self.counted], minlength=len(self.classes))

    @property
    def count(self) -> int:
        return int(self.class_sizes.sum())

    @property
    def baseline_accuracy(self) -> float:
        return int(self.class_sizes.max()) / self.count

    def class_name(self, position: int) -> str:
        return quote_label(self.classes[position])


def predicts_one_class(
    winners: Indices, rows: TrainingRows, C: float | None, small_C: bool
) -> Iterator[Finding]:
    winners, y = winners[rows.counted], rows.y[rows.counted]
    commonest = int(np.bincount(winners).argmax())
    taken = winners == commonest
    if min(taken.mean(), taken[y != commonest].mean()) < ONE_CLASS:
        return
    yield Finding(
        code="predicts_one_class",
        severity="alarm",
        message="The model predicts one class" + (", probably because C is too small." if small_C else "."),
        evidence=f"It answers {rows.class_name(commonest)} for {taken.sum():,} of {rows.count:,} "
        f"training rows, though only {rows.class_sizes[commonest]:,} have that label."
        + ("" if C is None else f" C is {C:g}."),
        advice="Raise C a hundredfold, and try class_weight=balanced and scale=standard. If nothing "
        "changes, this kind of model finds nothing in the features that tells the classes apart.",
    )


def uneven_scales(rows: PreparedRows, severity: Severity) -> Iterator[Finding]:
    """Compares ranges, not standard deviations: a rare indicator has a tiny one, yet needs no scaling."""
    if rows.scaled:
        return
    lows, highs = _ranges(rows.X, rows.counted)
    halves = highs / 2 - lows / 2  # half ranges, since a whole one may overflow
    varying = np.flatnonzero(halves)
    if not len(varying):
        return
    order = varying[np.argsort(halves[varying], kind="stable")]
    narrow, widest = order[(len(order) - 1) // 4], order[-1]
    if halves[widest] / UNEVEN_RATIO < halves[narrow]:
        return

    def span(at: int) -> str:
        return f"{quote(rows.features[at])} runs from {lows[at]:.4g} to {highs[at]:.4g}"

    n_narrow = np.count_nonzero(halves[varying] <= halves[widest] / UNEVEN_RATIO)
    yield Finding(
        code="uneven_scales",
        severity=severity,
        message="The features differ wildly in scale, so the widest can drown out the rest.",
        evidence=f"{span(widest)}, but {span(narrow)}. The widest range is at least {UNEVEN_RATIO} times "
        f"that of {n_narrow:,} of the {len(halves):,} features.",
        advice="Train with scale=standard.",
    )


def _ranges(X: Matrix, counted: Mask) -> tuple[Floats, Floats]:
    """Each feature's least and greatest value over the counted rows. Dense rows are not copied."""
    if isinstance(X, np.ndarray):
        where = True if counted.all() else counted[:, None]
        return X.min(axis=0, where=where, initial=np.inf), X.max(axis=0, where=where, initial=-np.inf)
    kept = X if counted.all() else X[counted]
    return dense(kept.min(axis=0)).ravel(), dense(kept.max(axis=0)).ravel()


def convergence_warnings(certificates: list[Certificate]) -> list[Notice]:
    reasons = Counter(certificate.stop_reason for certificate in certificates if not certificate.converged)
    message = "{} of {} machines did not converge. {}"
    return [
        Notice(code="not_converged", message=message.format(count, len(certificates), advice(reason)))
        for reason, count in reasons.items()
    ]


def stopped_early(certificates: list[Certificate], tol: float) -> Iterator[Finding]:
    stopped = [certificate for certificate in certificates if not certificate.converged]
    if not stopped:
        return
    evidence = f"{len(stopped):,} of {len(certificates):,} machines did not converge, with tol at {tol:g}."
    if violations := [each.kkt_violation for each in stopped if each.kkt_violation is not None]:
        evidence += f" The largest KKT violation is {max(violations):.3g}."
    gaps = [
        each.duality_gap / abs(each.primal_objective)
        for each in stopped
        if each.duality_gap is not None and each.primal_objective
    ]
    known = len(gaps) == len(stopped)
    if known:
        evidence += f" The duality gap is up to {100 * max(gaps):.3g}% of the objective."
    yield Finding(
        code="not_converged",
        severity="note" if known and max(gaps) < SMALL_GAP else "alarm",
        message="The fit stopped early, so the model is not proved optimal.",
        evidence=evidence,
        advice=" ".join(dict.fromkeys(advice(certificate.stop_reason) for certificate in stopped)),
    )
