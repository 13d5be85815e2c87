import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn import svm
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, make_classification
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

from svmd import SVC

X, y = load_iris(return_X_y=True)


@pytest.mark.filterwarnings("ignore:.*probability:FutureWarning")
@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_log_loss_is_within_five_percent_of_libsvms(load):
    X, y = load(return_X_y=True)
    X = scale(X)

    def loss(kind):
        models = (kind(probability=True, random_state=seed).fit(X[::3], y[::3]) for seed in range(3))
        return np.mean([log_loss(y[1::3], model.predict_proba(X[1::3])) for model in models])

    assert loss(SVC) <= 1.05 * loss(svm.SVC)


def test_probabilities_change_nothing_else_and_are_repeatable():
    model = SVC(probability=True, random_state=0).fit(X, y)
    assert_array_equal(model.decision_function(X), SVC().fit(X, y).decision_function(X))
    p = model.predict_proba(X)
    assert_allclose(np.exp(model.predict_log_proba(X)), p)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), p)
    assert_allclose(model.fit(csr_array(X), y).predict_proba(csr_array(X)), p, atol=0.01)


def test_class_weights_leave_the_probabilities_those_of_the_data():
    X, y = make_classification(600, 5, weights=[0.9], flip_y=0.1, random_state=0)
    model = SVC(probability=True, class_weight="balanced", random_state=0).fit(X, y)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)


@pytest.mark.parametrize("labels", ["ab", "aaab", "aabb", "aaabccc", "abc"])
def test_tiny_classes(labels):
    X = np.array([[ord(label) + row / 100] for row, label in enumerate(labels)])
    p = SVC(probability=True, C=100, random_state=0).fit(X, list(labels)).predict_proba(X)
    assert_allclose(p.sum(axis=1), 1)
    assert p[-1, -1] > p[0, -1]


def test_a_weightless_class_has_no_column():
    with pytest.warns(UserWarning, match="leaves them out"):
        model = SVC(probability=True, random_state=0).fit(X, y, sample_weight=y != 1)
    assert_allclose(model.predict_proba(X[[0, -1]]), np.eye(2), atol=0.1)


def test_a_time_limit_still_gives_probabilities():
    with pytest.warns(ConvergenceWarning) as caught:
        model = SVC(probability=True, time_limit=1e-9).fit(X, y)
    assert any("0 of the 5 folds" in str(warning.message) for warning in caught)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_they_must_be_asked_for_before_the_fit():
    model = SVC(probability=True).fit(X, y).set_params(probability=False).fit(X, y)
    assert not hasattr(model, "predict_log_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)
