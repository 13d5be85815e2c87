"""How far to trust a model, in a paragraph. It claims no more than was measured."""

from svmd.app.errors import Finding
from svmd.app.models.schemas import ModelSummary

FEW_ROWS = 100  # below this, the cross-validated accuracy is called rough
OVERFIT_GAP = 0.1  # training accuracy minus cross-validated accuracy, above which the model overfits
IMBALANCE_GAP = 0.05  # accuracy minus balanced accuracy, above which it is weak on the rare classes
IMPORTED = (
    "LIBSVM trained this model, and its file holds no training rows, so nothing is known of its accuracy or "
    "of whether the fit converged. To measure its accuracy, evaluate it on rows that it has not seen."
)


def write_verdict(model: ModelSummary, findings: list[Finding]) -> str:
    if model.n_rows is None:
        return IMPORTED
    warned = {warning.code for warning in model.warnings}
    alarms = [finding.message for finding in findings if finding.severity == "alarm"]
    if "near_baseline" in warned:
        alarms.append("It does little or no better than always giving the same answer.")
    if alarms:
        sentences = ["Do not rely on this model yet.", *alarms]
    elif model.validation is None:
        sentences = ["Training raised no alarm, but this model is untested on new rows."]
    else:
        sentences = ["Training raised no alarm."]
    sentences += _accuracy_sentences(model)
    if "possible_leak" in warned:
        sentences.append(
            "A column may give the answer away and inflate the scores: see the model's warnings."
        )
    if model.converged:
        sentences.append("The fit converged, so more training time would not improve it.")
    if notes := sum(finding.severity == "note" for finding in findings):
        sentences.append(f"{notes} notes are worth reading." if notes > 1 else "One note is worth reading.")
    return " ".join(sentences)


def _accuracy_sentences(model: ModelSummary) -> list[str]:
    scores, trained = model.validation, model.training_accuracy
    if scores is None:
        measure = "To measure its accuracy, train with folds=5 or evaluate it on rows that it has not seen."
        if trained is None:
            return [measure]
        flattering = f"It gets {_percent(trained)} of its own training rows right, which tends to flatter."
        return [flattering, measure]
    measured = (
        f"In cross-validation it got {_percent(scores.accuracy)} of {scores.n_rows:,} unseen rows right, "
        f"against {_percent(scores.baseline_accuracy)} for always answering with the most frequent class."
    )
    sentences = [measured]
    if model.tuning and len(model.tuning.cells) > 1:
        sentences.append("That is optimistic, since tuning chose the model on the same folds.")
    if scores.accuracy - scores.balanced_accuracy > IMBALANCE_GAP:
        sentences.append(
            f"It is weaker on the rarer classes: the average class gets {_percent(scores.balanced_accuracy)}."
        )
    if trained is not None and trained - scores.accuracy > OVERFIT_GAP:
        sentences.append(f"It gets {_percent(trained)} of its own training rows right, so it overfits.")
    if scores.n_rows < FEW_ROWS:
        sentences.append("With so few rows the estimate is rough.")
    return [*sentences, "These figures hold only for rows that resemble the training data."]


def _percent(share: float) -> str:
    """Never rounds up to a perfect score."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
