import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from svmd.app.training.comparison.baselines import BASELINES


@pytest.mark.parametrize("width", [1, 2, 4, 8, 9, 24, 25, 32, 36, 700])
def test_a_forest_tries_log2_only_where_it_is_another_number_of_features(width):
    X = np.zeros((2, width))

    def features_at_a_split(rule):
        return DecisionTreeClassifier(max_features=rule).fit(X, [0, 1]).max_features_

    tried = {settings["max_features"] for settings in BASELINES["random_forest"].candidates(X)}
    assert sorted(map(features_at_a_split, tried)) == sorted(set(map(features_at_a_split, ["sqrt", "log2"])))
