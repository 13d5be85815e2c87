import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from svmd.app.training.comparison.baselines import BASELINES
from svmd.app.training.comparison.family import FitContext, Rows


@pytest.mark.parametrize("width", [1, 2, 4, 8, 9, 24, 25, 32, 36, 700])
def test_a_forest_tries_log2_only_where_it_is_another_number_of_features(width):
    X = np.zeros((2, width))

    def features_at_a_split(rule):
        return DecisionTreeClassifier(max_features=rule).fit(X, [0, 1]).max_features_

    tried = {settings["max_features"] for settings in BASELINES["random_forest"].candidates(X)}
    assert sorted(map(features_at_a_split, tried)) == sorted(set(map(features_at_a_split, ["sqrt", "log2"])))


@pytest.mark.parametrize(("width", "layout"), [(4, np.asarray), (600, csr_array)])
def test_the_forest_is_scikit_learns_up_to_chance_whatever_the_threads(width, layout):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, width)) * (
        random.random((300, width)) < np.maximum(np.arange(width) < 3, 0.2)
    )
    y, X = (X[:, :3] + random.normal(size=(300, 3))).argmax(axis=1), layout(X)
    rows = Rows(X[:200], y[:200], np.ones(200))
    settings = {"n_estimators": 200, "max_features": "sqrt", "min_samples_leaf": 3}
    alone, threaded = (
        BASELINES["random_forest"].fit(rows, settings, FitContext(threads, 0))(X)[1]
        for threads in (lambda: 1, lambda: 2)
    )
    first, second = (
        RandomForestClassifier(random_state=seed, **settings).fit(rows.X, rows.y).predict_proba(X)
        for seed in (0, 1)
    )
    assert np.array_equal(alone, threaded)
    assert np.abs(alone - first).mean() < 1.2 * np.abs(second - first).mean()
