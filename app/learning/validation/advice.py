"""Warnings about poor cross-validated scores."""

from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice
from svmd.app.learning.validation.scores import Validation

# near_baseline needs both: accuracy removes at most this share of the baseline's errors (or gains at most
# one standard error), and balanced accuracy removes at most this share of the errors of chance. The second
# spares a useful model of rare classes, whose plain accuracy may be below the baseline.
MIN_GAIN, MIN_BALANCED_GAIN = 0.05, 0.3
MIN_RECALL = 0.25  # a class with a lower recall counts as missed
NAMED_CLASSES = 5  # in a message


def advise(validation: Validation, weighted: bool, tuned: bool) -> list[Notice]:
    """`weighted` and `tuned` say that class weights and tuning are in use already."""
    notices = []
    if _barely_beats_baseline(validation):
        message = (
            f"Cross-validated accuracy is {validation.accuracy:.1%}, and always answering with the most "
            f"frequent class gives {validation.baseline_accuracy:.1%}. Check that the columns say something "
            f"about the target and are scaled, then try {'another algorithm' if tuned else 'tune=true'}, "
            "or more rows."
        )
        notices.append(Notice(code="near_baseline", message=message))
    missed = [each for each in validation.per_class if each.recall is not None and each.recall < MIN_RECALL]
    if missed:
        found = ", ".join(
            f"{scores.recall:.0%} of the {scores.n_rows} rows of {quote_label(scores.label)}"
            for scores in missed[:NAMED_CLASSES]
        )
        more = f", and as little of {len(missed) - NAMED_CLASSES} more" if missed[NAMED_CLASSES:] else ""
        remedy = "Add" if weighted else "Try class_weight=balanced, add"
        message = f"The model finds {found}{more}. {remedy} rows of such a class, or merge it with another."
        notices.append(Notice(code="class_missed", message=message))
    return notices


def _barely_beats_baseline(scores: Validation) -> bool:
    accuracy, baseline, chance = scores.accuracy, scores.baseline_accuracy, 1 / len(scores.per_class)
    standard_error: float = (accuracy * (1 - accuracy) / scores.n_rows) ** 0.5
    gains_little = accuracy - baseline <= max(MIN_GAIN * (1 - baseline), standard_error)
    return gains_little and scores.balanced_accuracy - chance <= MIN_BALANCED_GAIN * (1 - chance)
