"""The ranking in plain words, the winner first."""

from collections.abc import Iterator, Sequence

from svmd.app.figures import percent, score_text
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
    return " ".join(each[0].upper() + each[1:] for each in _sentences(families, metric, baseline_accuracy))


def _sentences(families: Sequence[FamilyResult], metric: str, baseline_accuracy: float) -> Iterator[str]:
    scored = [family for family in families if family.scores]
    best, leaders = scored[0], [_title(family) for family in scored if family.rank == 1]
    result = f"{METRICS[metric].title} {_score(best, metric)}"
    if len(scored) == 1:
        yield f"The only family with scores is {_title(best)}, with {result}."
    elif len(leaders) > 1:
        yield f"{', '.join(leaders[:-1])} and {leaders[-1]} tie for first, with {result}."
    else:
        assert best.rank_probabilities is not None
        second = f"{_score(scored[1], metric)} for {_title(scored[1])}"
        yield f"{_title(best)} came first, with {result} against {second}."
        yield f"The lead {_certainty(best.rank_probabilities[0])}."

    svm = next((family for family in families if family.name == "svm"), None)
    if svm and not svm.scores:
        yield f"The SVM has no scores: it {svm.status.replace('_', ' ')}."
    elif svm and svm.rank != 1 and svm is not scored[1]:
        assert best.beats_svm is not None
        yield f"The SVM ranks {svm.rank} of {len(scored)}, with {_score(svm, metric)}."
        yield f"Its gap to the first {_certainty(best.beats_svm)}."

    if (served := next((family for family in scored if family.served), None)) is None:
        yield "No family that svmd serves was scored."
    elif served.rank != 1:
        score = "" if served is svm else f", with {_score(served, metric)}"
        yield f"The best family that svmd serves is {_title(served)}{score}."
    if metric == "accuracy" and best.scores and best.scores.accuracy <= baseline_accuracy:
        yield f"No family beats always answering with the most frequent class ({baseline_accuracy:.1%})."


def _certainty(share: float) -> str:
    return f"{'is clear' if share >= CLEAR else 'may be chance'}: it holds in {share:.1%} of resamples"


def _title(family: FamilyResult) -> str:
    return TITLES.get(family.name, family.name.replace("_", " "))


def _score(family: FamilyResult, metric: str) -> str:
    score = getattr(family.scores, metric)
    if "accuracy" in metric:
        return percent(score)
    return score_text(score) if METRICS[metric].sign > 0 else f"{score:.3f}"
