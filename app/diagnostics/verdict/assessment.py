"""Builds the verdict from warnings, findings and scores. The most serious gives the headline and advice."""

from svmd.app.diagnostics.schemas import Assessment
from svmd.app.diagnostics.verdict.evidence import Doubt, Evidence, improvement
from svmd.app.errors import Finding
from svmd.app.learning.algorithms.landmarks import restriction
from svmd.app.learning.tasks.anomaly import fewer_flags
from svmd.app.models.schemas import ModelSummary

WRONG_SCORE = "Do not trust this model's score."
BAD_MODEL = "Do not rely on this model yet."
NO_ALARM = "Training raised no alarm."
COARSE = "It gives nearly all rows one of a few scores."
LAST_RESORT = "Evaluate it on newer rows, which took no part in training."
# Faults that a decision rule can cause, so that their usual advice would not help.
LOPSIDED = ("predicts_one_class", "class_ignored", "near_baseline")
# Warnings that the folds were shown to flatter the model, each with its advice. Their messages are quoted.
FLATTERING = {
    "possible_groups": "Train again with group_column, or without any copies of rows, and go by that score.",
    "possible_time_order": "Train again with time_column, and go by that score.",
}
# Warnings that put the scores in doubt. The message follows the doubt's sentence.
DOUBTFUL = {
    "possible_leak": Doubt(
        "The score may be too good to be true.",
        "If that column says whom a row is from, send group_column. If you will not know it when you "
        "predict, list it under ignore.",
    ),
    "identifier_kept": Doubt("The score may be too good to be true.", "Take that column out of features."),
    "positive_class_is_larger": Doubt(
        "Its F1, precision and recall are those of the larger class.",
        "Name the rarer class in positive_class.",
    ),
    "decision_rough": Doubt(
        "Its threshold may not hold on new rows.", "Evaluate it on new rows, or add rows."
    ),
    "only_the_level": Doubt(
        "Its score comes from the target's drift.", "Predict the target's change, in place of its level."
    ),
    "dependence_unchecked": Doubt("Shuffled folds may flatter this model.", "Raise time_limit."),
    "folds_cut_short": Doubt("The score rests on only some of the folds.", "Raise time_limit."),
    "intervals_in_sample": Doubt("Its intervals may be too narrow.", "Raise time_limit."),
    "probabilities_in_sample": Doubt(
        "Its probabilities may be too confident.", "Add rows of the rarest classes, or raise time_limit."
    ),
    "probabilities_flat": Doubt("Some of its probabilities say nothing.", "Add columns that say more."),
    "many_classes": Doubt("Its target may be a measurement.", "If it is, train with task=regression."),
    "target_not_scaled": Doubt("Its settings do not suit its target.", "Train with scale=standard."),
}


def assess(model: ModelSummary, findings: list[Finding], evidence: Evidence) -> Assessment:
    if model.n_rows is None:
        return _imported(evidence.quality)
    messages: dict[str, str] = {}
    for warning in model.warnings:
        messages.setdefault(warning.code, warning.message)
    flattering = [Doubt(messages[code], advice) for code, advice in FLATTERING.items() if code in messages]
    faults = {each.code: Doubt(each.message, each.advice) for each in findings if each.severity == "alarm"}
    faults |= {code: doubt for code, doubt in _alarming(model).items() if code in messages}
    if model.decision and model.decision.rule:
        advice = f"See on the curve whether {model.decision.rule} asks too much. {improvement(model)}"
        faults |= {code: Doubt(faults[code].sentence, advice) for code in LOPSIDED if code in faults}
    alarms = flattering + list(faults.values())
    warned = [(doubt, messages[code]) for code, doubt in DOUBTFUL.items() if code in messages]

    sentences = [WRONG_SCORE if flattering else BAD_MODEL] if alarms else []
    sentences += [alarm.sentence for alarm in alarms]
    for doubt, message in warned:
        sentences += [doubt.sentence, message]
    coarse = [Doubt(COARSE, each.advice) for each in findings if each.code == "few_distinct_scores"]
    lesser = evidence.weaknesses + coarse + evidence.gaps
    if not sentences:
        sentences.append(lesser[0].sentence if lesser else NO_ALARM)
    doubts = alarms + [doubt for doubt, _ in warned] + lesser
    steps = [doubt.advice for doubt in doubts] + evidence.hints + [LAST_RESORT]
    return Assessment(
        level="alarm" if alarms else "caution" if doubts else "good",
        headline=sentences[0],
        evidence=" ".join(sentences[1:] + evidence.sentences + _remarks(model, findings)),
        advice=steps[0],
    )


def _alarming(model: ModelSummary) -> dict[str, Doubt]:
    """Warnings that the model is of little use."""
    return {
        "near_baseline": Doubt(
            "It does little or no better than always giving the same answer.",
            f"Check that the columns say something about the target. {improvement(model)}",
        ),
        "flags_too_many": Doubt(
            "It flags far more new rows than it was asked to.", fewer_flags(model.scores)
        ),
    }


def _remarks(model: ModelSummary, findings: list[Finding]) -> list[str]:
    remarks = []
    if model.parameters.landmarks:
        remarks.append(restriction(model.n_support or 0, bool(model.converged)))
    elif model.converged:
        remarks.append("The fit converged, so more training time would not improve it.")
    if notes := sum(finding.severity == "note" for finding in findings):
        remarks.append(f"{notes} notes are worth reading." if notes > 1 else "One note is worth reading.")
    return remarks


def _imported(quality: str) -> Assessment:
    return Assessment(
        level="caution",
        headline="This model is untested here.",
        evidence="It was fitted elsewhere, and holds no training rows or folds, so nothing is known of "
        f"its {quality} or of whether the fit converged.",
        advice=f"To measure its {quality}, evaluate it on rows that it has not seen.",
    )
