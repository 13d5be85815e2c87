import numpy as np
import pytest
from sklearn import metrics

from svmd.app.learning.validation.advice import advise
from svmd.app.learning.validation.scores import Validation, score


@pytest.mark.parametrize("seed", range(10))
def test_scores_are_those_of_scikit_learn(seed):
    random = np.random.default_rng(seed)
    y, predicted = random.integers(4, size=80), random.integers(3, size=80)
    scores = score(y, predicted, list("abcd"))
    precision, recall, _, sizes = metrics.precision_recall_fscore_support(y, predicted, zero_division=np.nan)
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(y, predicted))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    assert scores.baseline_accuracy == sizes.max() / 80
    assert scores.confusion_matrix == metrics.confusion_matrix(y, predicted).tolist()
    assert [each.recall for each in scores.per_class] == pytest.approx(recall)
    assert [each.precision for each in scores.per_class] == pytest.approx([*precision[:3], None])


def test_a_class_without_rows_has_no_recall_and_no_part_in_the_mean():
    scores = score(np.array([0, 0, 2, 2]), np.array([0, 1, 2, 2]), ["a", "b", "c"])
    assert [each.recall for each in scores.per_class] == [0.5, None, 1]
    assert scores.balanced_accuracy == 0.75


def test_a_constant_answer_is_near_the_baseline_though_some_classes_are_never_held_out():
    y = np.repeat([2, 3], [60, 40])
    scores = score(y, np.full_like(y, 2), ["a", "b", "c", "d"])
    validation = Validation(**dict(scores), folds=1, fold_accuracies=[0.6])
    assert [each.code for each in advise(validation, False, False)] == ["near_baseline", "class_missed"]
