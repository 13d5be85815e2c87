"""The ranking in plain words."""

from collections.abc import Sequence

from svmd.app.learning.validation.comparison import FamilyResult

CLEAR = 0.95  # of the resamples
TITLES = {
    "svm": "the SVM",
    "neural_network": "the neural network",
    "random_forest": "the random forest",
    "decision_tree": "the decision tree",
    "naive_bayes": "naive Bayes",
}
METRIC_TITLES = {"f1": "F1", "auc": "AUC"}


def verdict(families: Sequence[FamilyResult], metric: str, baseline_accuracy: float) -> str:
    """`families` are in order, best first, and the first has scores."""
    scored = [family for family in families if family.scores]
    best, svm = scored[0], next((family for family in families if family.name == "svm"), None)
    sentences = [_standing(scored, svm, metric)]
    if not best.served:
        served = next((family for family in scored if family.served), None)
        sentences.append(
            f"The best family that svmd serves is {_title(served)} ({_figure(served, metric)})."
            if served
            else "No family that svmd serves was scored."
        )
    if metric == "accuracy" and best.scores and best.scores.accuracy <= baseline_accuracy:
        sentences.append(
            f"No family beats always answering with the most frequent class ({baseline_accuracy:.4f})."
        )
    return " ".join(sentences)


def _standing(scored: list[FamilyResult], svm: FamilyResult | None, metric: str) -> str:
    best, by = scored[0], METRIC_TITLES.get(metric, metric.replace("_", " "))
    if len(scored) == 1:
        return f"Only {_title(best)} was scored, with {by} {_figure(best, metric)}."
    if svm is None or svm.scores is None:
        absence = "was not compared" if svm is None else f"has no scores: it {svm.status.replace('_', ' ')}"
        return f"First by {by}: {_title(best)} ({_figure(best, metric)}). The SVM {absence}."

    rival = next(family for family in scored if family is not svm)
    assert rival.beats_svm is not None
    figures = f"{by} {_figure(svm, metric)} against {_figure(rival, metric)}"
    if rival.rank == svm.rank:
        return f"The SVM ties for first with {_title(rival)}: {by} {_figure(svm, metric)}."
    if svm.rank == 1:
        return f"The SVM wins, ahead of {_title(rival)}: {figures}. {_certainty(1 - rival.beats_svm)}"
    return (
        f"The SVM loses to {_title(rival)}: {figures}, and it ranks {svm.rank} of {len(scored)}. "
        f"{_certainty(rival.beats_svm)}"
    )


def _certainty(share: float) -> str:
    judgement = "is clear" if share >= CLEAR else "may be chance"
    return f"The gap {judgement}: it holds in {share:.1%} of resamples."


def _title(family: FamilyResult) -> str:
    return TITLES.get(family.name, family.name.replace("_", " "))


def _figure(family: FamilyResult, metric: str) -> str:
    return f"{getattr(family.scores, metric):.4f}"
