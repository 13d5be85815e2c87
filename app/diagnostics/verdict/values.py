"""What the scores of a regression, or of a model of anomalies, say."""

from svmd.app.diagnostics.verdict.evidence import (
    NO_FOLDS,
    OVERFIT_GAP,
    Doubt,
    Evidence,
    improvement,
    name_folds,
)
from svmd.app.figures import number, percent, score_text
from svmd.app.models.schemas import ModelSummary

WEAK_R2 = 0.5  # a regression that scores less gets no good verdict


def regression_evidence(model: ModelSummary, training_r2: float | None) -> Evidence:
    evidence = Evidence("error")
    trained = f"Its R² on its own training rows is {score_text(training_r2)}"
    if (scores := model.scores) is None:
        evidence.add_untested()
        if training_r2 is not None:
            evidence.sentences.append(f"{trained}, which tends to flatter.")
        r2 = training_r2
    else:
        r2, error, baseline = scores.metrics.get("r2"), scores.metrics.get("mae"), scores.baseline.get("mae")
        measured = (
            f"In {name_folds(model)} it was off by {number(error)} on average over {scores.n_rows:,} unseen "
            f"rows, against {number(baseline)} for always answering with the median"
        )
        evidence.sentences.append(
            f"{measured}." if r2 is None else f"{measured}; its R² was {score_text(r2)}."
        )
        evidence.add_tuning(model)
        if training_r2 is not None and r2 is not None and training_r2 - r2 > OVERFIT_GAP:
            evidence.add_overfit(model, f"{trained}, so it overfits.")
        evidence.add_caveats(scores.n_rows)
    if r2 is not None and r2 < WEAK_R2:
        unexplained = "It leaves most of the target's variance unexplained."
        evidence.weaknesses.append(Doubt(unexplained, improvement(model)))
    return evidence


def anomaly_evidence(model: ModelSummary, share_flagged: float | None) -> Evidence:
    """Never good, since folds cannot show whether a model finds real anomalies."""
    untested = Doubt(
        "Training raised no alarm, but this model is untested on known anomalies.",
        "To learn whether it finds real anomalies, evaluate it on rows where they are marked.",
    )
    sentences = []
    if share_flagged is not None:
        own = f"It flags {percent(share_flagged)} of its own training rows."
        sentences += [own, "That share follows from its settings, and does not show that any row is wrong."]
    if (scores := model.scores) and (flagged := scores.metrics.get("flagged")) is not None:
        sentences.append(
            f"In {name_folds(model)} it flagged {percent(flagged)} of {scores.n_rows:,} unseen rows, so "
            "expect that many alarms on rows like these."
        )
    else:
        sentences += [NO_FOLDS, "It will probably flag more of new rows: train with folds=5 to see how many."]
    return Evidence("quality", sentences, gaps=[untested])
