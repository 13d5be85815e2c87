"""What a classifier's scores say: its accuracy, its weakest class, and what its decision rule gives."""

from dataclasses import dataclass

from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.diagnostics.verdict.evidence import (
    OVERFIT_GAP,
    Doubt,
    Evidence,
    improvement,
    name_folds,
)
from svmd.app.figures import percent
from svmd.app.learning.validation.scores import Validation
from svmd.app.models.schemas import ModelSummary

WEAK_RECALL = 2 / 3  # a model that finds less of some class gets no good verdict


@dataclass(frozen=True)
class Recall:
    label: Label
    share: float
    n_rows: int
    exact: bool = True  # otherwise `share` is a lower limit


def classifier_evidence(model: ModelSummary, training_recalls: list[Recall]) -> Evidence:
    """`training_recalls` stand in for held-out ones, if there were no folds."""
    evidence = Evidence("accuracy")
    if model.validation is not None:
        _add_held_out(evidence, model, model.validation)
    elif model.training_accuracy is not None:
        evidence.add_untested()
        evidence.sentences.append(
            f"It gets {percent(model.training_accuracy)} of its own training rows right, which tends to "
            "flatter."
        )
        _add_weakest(evidence, model, training_recalls, "training")
    return evidence


def _add_held_out(evidence: Evidence, model: ModelSummary, scores: Validation) -> None:
    evidence.sentences.append(
        f"In {name_folds(model)} it got {percent(scores.accuracy)} of {scores.n_rows:,} unseen rows right, "
        f"against {percent(scores.baseline_accuracy)} for always answering with the most frequent class."
    )
    evidence.add_tuning(model)
    recalls = [Recall(each.label, each.recall or 0, each.n_rows) for each in scores.per_class if each.n_rows]
    _add_weakest(evidence, model, recalls, "unseen")
    if (decision := model.decision) is not None:
        positive = scores.per_class[model.positive]
        rule = f"With {decision.rule}={decision.value:g} it" if decision.rule else "It"
        if positive.recall is not None and positive.precision is not None:
            evidence.sentences.append(
                f"{rule} finds {percent(positive.recall)} of the rows of {quote_label(positive.label)}, at a "
                f"precision of {percent(positive.precision)}."
            )
    if unscored := [each.label for each in scores.per_class if not each.n_rows]:
        untested = f"No fold held out a row of {quote_label(unscored[0])}, so that class is untested."
        evidence.gaps.append(Doubt(untested, "Evaluate it on rows of every class."))
    if (trained := model.training_accuracy) is not None and trained - scores.accuracy > OVERFIT_GAP:
        overfit = f"It gets {percent(trained)} of its own training rows right, so it overfits."
        evidence.add_overfit(model, overfit)
    evidence.add_caveats(scores.n_rows)


def _add_weakest(evidence: Evidence, model: ModelSummary, recalls: list[Recall], source: str) -> None:
    weakest = min(recalls, key=lambda each: (each.share, each.n_rows))
    if weakest.share == 1:
        evidence.sentences.append("Every class has a recall of 100%.")
        return
    name, (least, most) = quote_label(weakest.label), ("", "") if weakest.exact else ("at least ", "up to ")
    evidence.sentences.append(
        f"Its weakest class is {name}, with a recall of {least}{percent(weakest.share)} on "
        f"{weakest.n_rows:,} {source} {'rows' if weakest.n_rows > 1 else 'row'}."
    )
    if weakest.share < WEAK_RECALL:
        is_negative = model.decision and weakest.label != model.decision.positive_class
        fault = "raises a false alarm on" if is_negative else "misses"
        misses = f"It {fault} {most}{percent(1 - weakest.share)} of the rows of {name}."
        evidence.weaknesses.append(Doubt(misses, _advice(model, weakest, recalls)))


def _advice(model: ModelSummary, weakest: Recall, recalls: list[Recall]) -> str:
    """A threshold or a weight only trades one class's errors for another's."""
    if model.decision and model.decision.rule:
        return f"Check on the curve that this trade is the one you want. {improvement(model)}"
    is_rarer = weakest.n_rows < 0.8 * max(each.n_rows for each in recalls)
    if not is_rarer or model.parameters.class_weight:
        return improvement(model)
    name = quote_label(weakest.label)
    if len(model.classes or []) > 2:
        return f"Train with class_weight=balanced, which finds more of {name} and less of the larger classes."
    return (
        f"If missing {name} costs more than a false alarm, name it in positive_class and set min_recall or "
        "miss_cost, or train with class_weight=balanced."
    )
