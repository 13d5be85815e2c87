"""An estimator that an earlier release pickled answers as it did."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone, is_regressor

import svmd
from tests.releases.write_interface import answers_of

PICKLES = sorted(Path(__file__).parent.glob("*/pickles/*.pickle"))


def test_every_kernel_is_pickled_with_and_without_probabilities():
    estimators = [pickle.loads(path.read_bytes()) for path in PICKLES]
    assert len({(each.kernel, each.probability) for each in estimators if type(each) is svmd.SVC}) == 8


def test_every_estimator_is_pickled():
    estimators = {name for name in svmd.svm.__all__ if isinstance(getattr(svmd.svm, name), type)}
    assert {type(pickle.loads(path.read_bytes())).__name__ for path in PICKLES} == estimators


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_released_pickle_answers_as_it_did(path):
    kept = json.loads(path.with_name("answers.json").read_text())
    then, loaded = kept["answers"][path.stem], pickle.loads(path.read_bytes())
    for estimator in (loaded, pickle.loads(pickle.dumps(loaded))):
        now = answers_of(estimator, kept["rows"])
        assert now.keys() == then.keys()
        for method in then:
            if method == "predict" and not is_regressor(estimator):
                assert now[method] == then[method]
            else:
                np.testing.assert_allclose(now[method], then[method], rtol=1e-9, atol=1e-12)
        assert {certificate.converged for certificate in estimator.certificates_} == {True}
        assert hasattr(estimator, "coef_") == (getattr(estimator, "kernel", "linear") == "linear")


@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_released_pickle_can_be_cloned_and_fitted_again(path):
    X, y = np.arange(16.0).reshape(8, 2) / 8, [0, 1] * 4
    loaded = pickle.loads(path.read_bytes())
    if type(loaded) is svmd.SVC:
        assert (loaded.n_landmarks_ is None, loaded.computed_on_) == (loaded.landmarks is None, "cpu")
    assert repr(loaded) == repr(clone(loaded))
    fresh = clone(loaded).fit(X, y)
    assert answers_of(loaded.fit(X, y), X) == answers_of(fresh, X)
