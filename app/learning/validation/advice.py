"""Warnings about poor cross-validated scores, and the findings that explain them."""

from pydantic import Field

from svmd.app.data.tables.labels import quote_label
from svmd.app.errors import Finding, Notice
from svmd.app.learning.validation.scores import Validation

# near_baseline needs both: accuracy removes at most this share of the baseline's errors (or gains at most
# one standard error), and balanced accuracy removes at most this share of the errors of chance. The second
# spares a useful model of rare classes, whose plain accuracy may be below the baseline.
MIN_GAIN, MIN_BALANCED_GAIN = 0.05, 0.3
MIN_R2 = 0.05  # near_baseline, for regression
MIN_RECALL = 0.25  # a class with a lower recall counts as missed
NAMED_CLASSES = 5  # in a message

# Codes that explain a poor model, the deepest cause first. One feature that dwarfs the rest, for example,
# also makes gamma too large and the fit slow.
CAUSES = ("uneven_scales", "target_not_scaled", "gamma_too_large", "no_edge", "not_converged")
# These may explain a poor score, or only restate it. They are listed first, but other advice is kept.
POSSIBLE_CAUSES = ("conflicting_labels", "predicts_one_class", "predictions_too_flat")
# Findings that a cause can lead to, so that their own advice may mislead.
EFFECTS = frozenset(
    {"predicts_one_class", "many_support_vectors", "class_ignored", "classes_overlap", "suspect_labels"}
    | {"predictions_too_flat", "biased_predictions", "suspect_targets"}
)


class Symptom(Notice):
    """A poor score. Its message ends in general advice, which is replaced if a cause is known."""

    observed: str = Field(exclude=True)

    @classmethod
    def of(cls, code: str, observed: str, advice: str) -> "Symptom":
        return cls(code=code, message=f"{observed} {advice}", observed=observed)


def put_causes_first(warnings: list[Notice], findings: list[Finding]) -> tuple[list[Notice], list[Finding]]:
    """Puts what explains a poor model first among the warnings, and refers other advice to it."""
    known = {
        each.code: Notice(code=each.code, message=f"{each.message} {each.evidence} {each.advice}")
        for each in findings
        if each.severity == "alarm"
    }
    # A fit that stopped just short of the optimum is warned of too, but explains nothing.
    known |= {each.code: each for each in warnings if each.code in known or each.code != "not_converged"}
    causes = [known[code] for code in CAUSES if code in known]
    if not causes:
        is_poor = any(isinstance(each, Symptom) for each in warnings)
        return [known[code] for code in POSSIBLE_CAUSES if is_poor and code in known] + warnings, findings
    advice = f"The likely cause is {causes[0].code}, so deal with that first."
    others = [
        Notice(code=each.code, message=f"{each.observed} {advice}") if isinstance(each, Symptom) else each
        for each in warnings
        if each not in causes
    ]
    deferred = [
        each.model_copy(update={"advice": f"{advice} If this remains: {each.advice}"})
        if each.code in EFFECTS
        else each
        for each in findings
    ]
    return causes + others, deferred


def advise(validation: Validation, weighted: bool, tuned: bool) -> list[Notice]:
    """`weighted` and `tuned` say that class weights and tuning are in use already."""
    notices: list[Notice] = []
    if _barely_beats_baseline(validation):
        observed = (
            f"Cross-validated accuracy is {validation.accuracy:.1%}, and always answering with the most "
            f"frequent class gives {validation.baseline_accuracy:.1%}."
        )
        notices.append(_near_baseline(observed, "another algorithm" if tuned else "tune=true"))
    missed = [each for each in validation.per_class if each.recall is not None and each.recall < MIN_RECALL]
    if missed:
        found = ", ".join(
            f"{scores.recall:.0%} of the {scores.n_rows} rows of {quote_label(scores.label)}"
            for scores in missed[:NAMED_CLASSES]
        )
        more = f", and as little of {len(missed) - NAMED_CLASSES} more" if missed[NAMED_CLASSES:] else ""
        remedy = "Add" if weighted else "Try class_weight=balanced, add"
        advice = f"{remedy} rows of such a class, or merge it with another."
        notices.append(Symptom.of("class_missed", f"The model finds {found}{more}.", advice))
    return notices


def advise_on_r2(r2: float, tuned: bool) -> list[Notice]:
    observed = f"Cross-validated R² is {r2:.3f}, and always answering with the mean gives 0."
    return [_near_baseline(observed, "another kernel" if tuned else "tune=true")] if r2 <= MIN_R2 else []


def _near_baseline(observed: str, remedy: str) -> Symptom:
    advice = (
        f"Check that the columns say something about the target and are scaled, then try {remedy}, "
        "or more rows."
    )
    return Symptom.of("near_baseline", observed, advice)


def _barely_beats_baseline(scores: Validation) -> bool:
    accuracy, baseline = scores.accuracy, scores.baseline_accuracy
    chance = 1 / sum(each.n_rows > 0 for each in scores.per_class)  # the balanced accuracy of a constant
    standard_error: float = (accuracy * (1 - accuracy) / scores.n_rows) ** 0.5
    gains_little = accuracy - baseline <= max(MIN_GAIN * (1 - baseline), standard_error)
    return gains_little and scores.balanced_accuracy - chance <= MIN_BALANCED_GAIN * (1 - chance)
