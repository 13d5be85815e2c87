import pytest

from svmd.app.learning.validation.comparison import FamilyResult, FamilyScores
from svmd.app.training.comparison.verdict import verdict


def ranked(scores, chance=0.99):
    """`scores` are best first, and the first family leads in a share `chance` of the resamples."""
    return [
        FamilyResult(
            name=name,
            served=name in ("svm", "boosted_stumps"),
            status="scored",
            rank=1 + sum(other > score for other in scores.values()),
            scores=FamilyScores(**dict.fromkeys(FamilyScores.model_fields, score)),
            rank_probabilities=[chance],
            beats_svm=chance,
            seconds=0,
        )
        for name, score in scores.items()
    ]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ({"svm": 0.9999}, "The only family with scores is the SVM, with accuracy 99.9%."),
        (
            {"svm": 1, "boosted_trees": 0.8},
            (
                "The SVM came first, with accuracy 100.0% against 80.0% for boosted trees. "
                "The lead is clear: it holds in 99.0% of resamples."
            ),
        ),
        (
            {"boosted_trees": 0.9, "svm": 0.8},
            (
                "Boosted trees came first, with accuracy 90.0% against 80.0% for the SVM. "
                "The lead is clear: it holds in 99.0% of resamples. "
                "The best family that svmd serves is the SVM."
            ),
        ),
        (
            {"random_forest": 0.9, "naive_bayes": 0.9, "svm": 0.9, "decision_tree": 0.8},
            "The random forest, naive Bayes and the SVM tie for first, with accuracy 90.0%.",
        ),
        (
            {"naive_bayes": 0.9, "random_forest": 0.9, "boosted_stumps": 0.8, "svm": 0.7},
            (
                "Naive Bayes and the random forest tie for first, with accuracy 90.0%. The SVM ranks 4 of 4, "
                "with 70.0%. Its gap to the first is clear: it holds in 99.0% of resamples. "
                "The best family that svmd serves is boosted stumps, with 80.0%."
            ),
        ),
        (
            {"naive_bayes": 0.5},
            (
                "The only family with scores is naive Bayes, with accuracy 50.0%. "
                "No family that svmd serves was scored. "
                "No family beats always answering with the most frequent class (50.0%)."
            ),
        ),
    ],
)
def test_the_winners_come_first(scores, words):
    assert verdict(ranked(scores), "accuracy", 0.5) == words


def test_a_narrow_lead_is_not_called_clear():
    assert verdict(ranked({"svm": 0.91, "naive_bayes": 0.9}, chance=0.6), "auc", 0.95) == (
        "The SVM came first, with AUC 0.910 against 0.900 for naive Bayes. "
        "The lead may be chance: it holds in 60.0% of resamples."
    )


@pytest.mark.parametrize(("metric", "shown"), [("auc", "0.999"), ("f1", "0.999"), ("log_loss", "1.000")])
def test_no_score_is_rounded_up_to_a_perfect_one(metric, shown):
    assert verdict(ranked({"svm": 0.9999}), metric, 0.5).endswith(f" {shown}.")
