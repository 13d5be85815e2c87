"""The findings that apply to every classifier."""

from collections.abc import Iterator

import numpy as np

from svmd.app.errors import Finding, listing
from svmd.app.learning.algorithms.findings import LISTED_ROWS, NAMED_ROWS, TrainingRows
from svmd.app.learning.algorithms.interface import Fitted
from svmd.app.learning.algorithms.score_findings import few_distinct_scores
from svmd.app.learning.validation.advice import MIN_RECALL, NAMED_CLASSES
from svmd.app.learning.validation.scores import Validation
from svmd.solver.diagnostics.fit_checks import find_conflicts
from svmd.solver.matrices import Floats, Indices

IGNORED_RECALL = 0.1  # class_ignored is a note under MIN_RECALL, and an alarm under this
MANY_FORCED_ERRORS = 0.25  # conflicting_labels is an alarm if it forces errors on this share of the rows
CLEAR_MARGIN = 0.5  # the model is clear on a row whose worst margin is at least this far from 0
# Clear errors are suspect_labels up to RARE_DISAGREEMENT of the clear rows, and classes_overlap beyond that.
# The limit is SOME_DISAGREEMENT if they are at least MOSTLY_CLEAR of all errors, since overlap puts errors
# near the boundary and wrong labels do not.
RARE_DISAGREEMENT, SOME_DISAGREEMENT, MOSTLY_CLEAR = 0.01, 0.05, 2 / 3


def common_findings(fitted: Fitted, rows: TrainingRows, validation: Validation | None) -> list[Finding]:
    right = rows.counted & (fitted.winners == rows.y)
    hits = np.bincount(rows.y[right], minlength=len(rows.classes))
    return [
        *_ignored_classes(hits, rows, validation),
        *_conflicting_labels(rows),
        *_suspect_labels(fitted, rows, hits / rows.class_sizes),
        *few_distinct_scores(fitted, rows),
    ]


def _ignored_classes(hits: Indices, rows: TrainingRows, validation: Validation | None) -> Iterator[Finding]:
    sizes, source = rows.class_sizes, "On the training rows"
    if validation is not None:
        confusion = np.array(validation.confusion_matrix)
        hits, sizes, source = confusion.diagonal(), confusion.sum(axis=1), "In cross-validation"
    missed = sorted(np.flatnonzero(hits < MIN_RECALL * sizes).tolist(), key=lambda at: hits[at] / sizes[at])
    if not missed:
        return
    ignored = [at for at in missed if hits[at] < IGNORED_RECALL * sizes[at]]
    names = [rows.class_name(at) for at in ignored or missed]
    found = [f"{hits[at]:,} of the {sizes[at]:,} rows of {rows.class_name(at)}" for at in missed]
    yield Finding(
        code="class_ignored",
        severity="alarm" if ignored else "note",
        message=f"The model {'all but ignores' if ignored else 'misses most rows of'} the "
        f"{'classes' if names[1:] else 'class'} {listing(names, NAMED_CLASSES)}.",
        evidence=f"{source} it finds {listing(found, NAMED_CLASSES)}.",
        advice="Give such a class more weight, as class_weight=balanced does for a rare one. "
        "Otherwise add rows of it, or merge it with another.",
    )


def _conflicting_labels(rows: TrainingRows) -> Iterator[Finding]:
    if not len(repeated := rows.repeated):
        return
    conflicts = find_conflicts(rows.copies[repeated], rows.y[repeated])
    if not conflicts.n_sets:
        return
    involved, share = repeated[conflicts.rows], conflicts.forced_errors / rows.count
    first = involved[0]
    other = involved[np.argmax(rows.y[involved] != rows.y[first])]
    yield Finding(
        code="conflicting_labels",
        severity="alarm" if share >= MANY_FORCED_ERRORS else "note",
        message="Some rows have identical features but different labels.",
        evidence=f"{len(involved):,} rows have a twin with another label: {_labelled(rows, first)} and "
        f"{_labelled(rows, other)}, for example. Any model must get at least {conflicts.forced_errors:,} "
        f"of them wrong, which is {100 * share:.3g}% of all rows.",
        advice="Correct the labels if they are mistakes. If not, add a column that tells the rows apart.",
        rows=rows.row_numbers[involved[:LISTED_ROWS]].tolist(),
    )


def _suspect_labels(fitted: Fitted, rows: TrainingRows, recalls: Floats) -> Iterator[Finding]:
    """Finds clear errors. A model that is flexible enough to fit a wrong label hides it."""
    margins, mistaken = fitted.margins.min(axis=1), fitted.winners != rows.y
    # Skip a class that the model mostly misses: there the fault is the model's, not the labels'.
    checked = rows.counted & (recalls[rows.y] >= MIN_RECALL)
    clear = checked & (np.abs(margins) >= CLEAR_MARGIN)
    wrong = np.flatnonzero(clear & (margins < 0) & mistaken)
    if not len(wrong) or fitted.converged is False:
        return
    wrong = wrong[np.argsort(margins[wrong], kind="stable")]
    worst = "; ".join(
        f"{_labelled(rows, row)} but looks like {rows.class_name(fitted.winners[row])} ({margins[row]:.2f})"
        for row in wrong[:NAMED_ROWS]
    )
    share, n_errors = len(wrong) / clear.sum(), np.count_nonzero(checked & mistaken)
    if share <= (SOME_DISAGREEMENT if len(wrong) >= MOSTLY_CLEAR * n_errors else RARE_DISAGREEMENT):
        subject = f"{len(wrong):,} rows are" if len(wrong) > 1 else "One row is"
        code, message = "suspect_labels", f"{subject} probably mislabelled, or else unusual."
        advice = "Check the labels at their source, correct those that are wrong, and train again."
    else:
        code, message = "classes_overlap", "The classes overlap as this model sees them, or labels are wrong."
        advice = "Check the worst rows. If their labels are right, try a more flexible model or new features."
    evidence = (
        f"The model contradicts the label of {len(wrong):,} of the {clear.sum():,} rows on which it is clear "
        f"({100 * share:.3g}%). By worst margin: {worst}."
    )
    listed = rows.row_numbers[wrong[:LISTED_ROWS]].tolist()
    yield Finding(code=code, severity="note", message=message, evidence=evidence, advice=advice, rows=listed)


def _labelled(rows: TrainingRows, row: int) -> str:
    return f"row {rows.row_numbers[row]} is labelled {rows.class_name(rows.y[row])}"
