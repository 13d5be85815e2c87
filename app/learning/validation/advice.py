"""What cross-validated scores should make a user try."""

from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Notice
from svmd.app.learning.validation.scores import ClassScores, Validation

MIN_GAIN = 0.05  # of the baseline's errors that a useful model removes
MIN_BALANCED_GAIN = 0.3  # of chance's errors: with rare classes, a useful model may trail the baseline
MIN_RECALL = 0.25
NAMED_CLASSES = 5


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
    if missed := [scores for scores in validation.per_class if _is_missed(scores)]:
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
    chance = 1 / len(scores.per_class)
    gains_little = scores.accuracy - scores.baseline_accuracy <= max(
        MIN_GAIN * (1 - scores.baseline_accuracy), _standard_error(scores)
    )
    return gains_little and scores.balanced_accuracy - chance <= MIN_BALANCED_GAIN * (1 - chance)


def _standard_error(scores: Validation) -> float:
    return float((scores.accuracy * (1 - scores.accuracy) / scores.n_rows) ** 0.5)


def _is_missed(scores: ClassScores) -> bool:
    return scores.recall is not None and scores.recall < MIN_RECALL
