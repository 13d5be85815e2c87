"""The ranking in plain words."""

from collections.abc import Sequence

from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.validation.comparison import FamilyResult

CLEAR = 0.95  # a gap is called clear if it holds in this share of the resamples
TITLES = {
    "svm": "the SVM",
    "neural_network": "the neural network",
    "random_forest": "the random forest",
    "decision_tree": "the decision tree",
    "naive_bayes": "naive Bayes",
}


def verdict(families: Sequence[FamilyResult], metric: str, baseline_accuracy: float) -> str:
    """`families` are in order, best first, and the first has scores."""
    scored = [family for family in families if family.scores]
    best, svm = scored[0], next((family for family in families if family.name == "svm"), None)
    sentences = [_svm_result(scored, svm, metric)]
    if not best.served:
        served = next((family for family in scored if family.served), None)
        sentences.append(
            f"The best family that svmd serves is {_title(served)} ({_score(served, metric)})."
            if served
            else "No family that svmd serves was scored."
        )
    if metric == "accuracy" and best.scores and best.scores.accuracy <= baseline_accuracy:
        sentences.append(
            f"No family beats always answering with the most frequent class ({baseline_accuracy:.4f})."
        )
    return " ".join(sentences)


def _svm_result(scored: list[FamilyResult], svm: FamilyResult | None, metric: str) -> str:
    best, by = scored[0], METRICS[metric].title
    if len(scored) == 1:
        return f"Only {_title(best)} was scored, with {by} {_score(best, metric)}."
    if svm is None or svm.scores is None:
        absence = "was not compared" if svm is None else f"has no scores: it {svm.status.replace('_', ' ')}"
        return f"First by {by}: {_title(best)} ({_score(best, metric)}). The SVM {absence}."

    other = next(family for family in scored if family is not svm)
    assert other.beats_svm is not None
    figures = f"{by} {_score(svm, metric)} against {_score(other, metric)}"
    if other.rank == svm.rank:
        return f"The SVM ties for first with {_title(other)}: {by} {_score(svm, metric)}."
    if svm.rank == 1:
        return f"The SVM wins, ahead of {_title(other)}: {figures}. {_certainty(1 - other.beats_svm)}"
    return (
        f"The SVM loses to {_title(other)}: {figures}, and it ranks {svm.rank} of {len(scored)}. "
        f"{_certainty(other.beats_svm)}"
    )


def _certainty(share: float) -> str:
    conclusion = "is clear" if share >= CLEAR else "may be chance"
    return f"The gap {conclusion}: it holds in {share:.1%} of resamples."


def _title(family: FamilyResult) -> str:
    return TITLES.get(family.name, family.name.replace("_", " "))


def _score(family: FamilyResult, metric: str) -> str:
    return f"{getattr(family.scores, metric):.4f}"
