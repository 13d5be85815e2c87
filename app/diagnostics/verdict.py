"""How far to trust a model, in a paragraph. It claims no more than was measured."""

from dataclasses import dataclass

from svmd.app.diagnostics.figures import number, r2_text
from svmd.app.errors import Finding
from svmd.app.models.schemas import ModelSummary

FEW_ROWS = 100  # below this, a cross-validated score is called rough
OVERFIT_GAP = 0.1  # the training score minus the cross-validated one, above which the model overfits
IMBALANCE_GAP = 0.05  # accuracy minus balanced accuracy, above which it is weak on the rare classes
IMPORTED = (
    "LIBSVM trained this model, and its file holds no training rows, so nothing is known of its {0} or "
    "of whether the fit converged. To measure its {0}, evaluate it on rows that it has not seen."
)
ALARMING_WARNINGS = {
    "near_baseline": "It does little or no better than always giving the same answer.",
    "flags_too_many": "It flags far more new rows than nu asks for.",
}
UNTESTED = "Training raised no alarm, but this model is untested on new rows."
TESTED = "Training raised no alarm."
OPTIMISTIC = "That is optimistic, since tuning chose the model on the same folds."


@dataclass(frozen=True)
class Testimony:
    """What a task can say of a model's scores."""

    quality: str  # the word for how good such a model is
    opening: str  # the first sentence, unless there is an alarm
    sentences: list[str]


def write_verdict(model: ModelSummary, findings: list[Finding], testimony: Testimony) -> str:
    if model.n_rows is None:
        return IMPORTED.format(testimony.quality)
    warned = {warning.code for warning in model.warnings}
    alarms = [finding.message for finding in findings if finding.severity == "alarm"]
    alarms += [sentence for code, sentence in ALARMING_WARNINGS.items() if code in warned]
    sentences = ["Do not rely on this model yet.", *alarms] if alarms else [testimony.opening]
    sentences += testimony.sentences
    if "possible_leak" in warned:
        sentences.append(
            "A column may give the answer away and inflate the scores: see the model's warnings."
        )
    if model.converged:
        sentences.append("The fit converged, so more training time would not improve it.")
    if notes := sum(finding.severity == "note" for finding in findings):
        sentences.append(f"{notes} notes are worth reading." if notes > 1 else "One note is worth reading.")
    return " ".join(sentences)


def classifier_testimony(model: ModelSummary) -> Testimony:
    return Testimony("accuracy", TESTED if model.validation else UNTESTED, _accuracy_sentences(model))


def regression_testimony(model: ModelSummary, training_r2: float | None) -> Testimony:
    return Testimony("error", TESTED if model.scores else UNTESTED, _error_sentences(model, training_r2))


def anomaly_testimony(model: ModelSummary, share_flagged: float | None) -> Testimony:
    opening = "Training raised no alarm, but this model is untested on known anomalies."
    return Testimony(
        "quality", opening, [] if share_flagged is None else _flag_sentences(model, share_flagged)
    )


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
        sentences.append(OPTIMISTIC)
    if scores.accuracy - scores.balanced_accuracy > IMBALANCE_GAP:
        sentences.append(
            f"It is weaker on the rarer classes: the average class gets {_percent(scores.balanced_accuracy)}."
        )
    if trained is not None and trained - scores.accuracy > OVERFIT_GAP:
        sentences.append(f"It gets {_percent(trained)} of its own training rows right, so it overfits.")
    return sentences + _caveats(scores.n_rows)


def _error_sentences(model: ModelSummary, trained: float | None) -> list[str]:
    if (scores := model.scores) is None:
        measure = "To measure its error, train with folds=5 or evaluate it on rows that it has not seen."
        if trained is None:
            return [measure]
        return [f"Its R² on its own training rows is {r2_text(trained)}, which tends to flatter.", measure]
    r2, error, baseline = scores.metrics.get("r2"), scores.metrics.get("mae"), scores.baseline.get("mae")
    measured = (
        f"In cross-validation it was off by {number(error)} on average over {scores.n_rows:,} unseen rows, "
        f"against {number(baseline)} for always answering with the median"
    )
    sentences = [f"{measured}." if r2 is None else f"{measured}; its R² was {r2_text(r2)}."]
    if model.tuning and len(model.tuning.cells) > 1:
        sentences.append(OPTIMISTIC)
    if trained is not None and r2 is not None and trained - r2 > OVERFIT_GAP:
        sentences.append(f"Its R² on its own training rows is {r2_text(trained)}, so it overfits.")
    return sentences + _caveats(scores.n_rows)


def _flag_sentences(model: ModelSummary, share_flagged: float) -> list[str]:
    own = f"It flags {_percent(share_flagged)} of its own training rows."
    sentences = [own, "That share is set by nu, and does not show that any row is wrong."]
    if (scores := model.scores) and (flagged := scores.metrics.get("flagged")) is not None:
        sentences.append(
            f"In cross-validation it flagged {_percent(flagged)} of {scores.n_rows:,} unseen rows, so expect "
            "that many alarms on rows like these."
        )
    else:
        sentences.append("It will probably flag more of new rows: train with folds=5 to see how many.")
    return [
        *sentences,
        "To learn whether it finds real anomalies, evaluate it on rows where they are marked.",
    ]


def _caveats(n_rows: int) -> list[str]:
    rough = ["With so few rows the estimate is rough."] * (n_rows < FEW_ROWS)
    return [*rough, "These figures hold only for rows that resemble the training data."]


def _percent(share: float) -> str:
    """Never rounds up to a perfect score."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"
