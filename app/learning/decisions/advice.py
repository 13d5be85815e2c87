"""Adjusts warnings and findings for a model with a rule, which lowers one class's recall on purpose."""

from svmd.app.errors import Finding, Notice
from svmd.app.learning.decisions.rules import Rule
from svmd.app.learning.validation.advice import Symptom
from svmd.app.learning.validation.scores import ModelScores

USEFUL_AUC = 0.7  # above this, low accuracy is the price of a rule, and not a sign of a poor model
CLASS_MISSED = ("class_ignored", "class_missed")


def allow_for_rule(
    rule: Rule, scores: ModelScores, warnings: list[Notice], findings: list[Finding]
) -> tuple[list[Notice], list[Finding]]:
    advice = f"See on the curve whether {rule.name} asks too much. If it does not, try another model."
    ranks_well = scores.metrics.get("auc", 0) > USEFUL_AUC

    def adjust(finding: Finding) -> Finding:
        if finding.code == "predicts_one_class":  # a small C moves f, but the cut moves with it
            return finding.model_copy(update={"message": "The model predicts one class.", "advice": advice})
        if finding.code in CLASS_MISSED:
            return finding.model_copy(update={"advice": advice})
        if finding.code == "many_support_vectors" and ranks_well:
            return finding.model_copy(update={"severity": "note"})
        return finding

    notices = [
        Symptom.of(each.code, each.observed, advice)
        if isinstance(each, Symptom) and each.code in CLASS_MISSED
        else each
        for each in warnings
        if each.code != "near_baseline" or not ranks_well
    ]
    return notices, list(map(adjust, findings))
