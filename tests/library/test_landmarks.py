import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV

import svmd
from svmd import SVC
from tests.library.examples import answers, problem
from tests.solver.examples import clouds


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
@pytest.mark.parametrize("name", ["SVC", "SVR"])
def test_the_attributes_give_the_model_and_say_what_was_proved(name, layout):
    X, y = clouds(400) if name == "SVC" else problem(name, 400)
    model = pickle.loads(pickle.dumps(getattr(svmd, name)(gamma=0.2, landmarks=30).fit(layout(X), y)))
    (proof,) = model.certificates_
    assert model.converged_
    assert model.n_landmarks_ == proof.landmarks == model.n_support_.sum() == 30
    assert proof.duality_gap <= model.tol * proof.primal_objective
    assert_array_equal(csr_array(model.support_vectors_).toarray(), X[model.support_])
    f = model.dual_coef_ @ rbf_kernel(X[model.support_], X, gamma=0.2) + model.intercept_
    assert_allclose(answers(model, X), f[0], atol=1e-8)
    assert model.set_params(landmarks=None).fit(X, y).n_landmarks_ is None


def test_a_search_over_landmarks_gives_a_model_with_probabilities():
    X, y = clouds(450, 3)
    search = GridSearchCV(SVC(gamma=0.5), {"landmarks": [3, np.int64(80)]}, cv=2).fit(X, y)
    assert search.best_params_ == {"landmarks": 80}
    model = search.best_estimator_.set_params(probability=True, random_state=0).fit(X, y)
    assert log_loss(y, model.predict_proba(X)) < 0.7 * np.log(3)


@pytest.mark.parametrize(("first", "second"), [(20, None), (None, 20)])
def test_a_warm_start_does_not_cross_between_landmarks_and_exact_fits(first, second):
    X, y = clouds(300)
    model = SVC(warm_start=True, landmarks=first).fit(X, y).set_params(landmarks=second).fit(X, y)
    assert_array_equal(model.decision_function(X), clone(model).fit(X, y).decision_function(X))


@pytest.mark.parametrize(
    "options",
    [
        *({"landmarks": count} for count in (0, True, 2.5, "all")),
        {"hard_margin": True},
        {"kernel": "sigmoid"},
        {"kernel": rbf_kernel},
    ],
)
def test_what_landmarks_cannot_do_is_refused_by_name(options):
    with pytest.raises(ValueError, match=r"(?i)landmarks"):
        SVC(**{"landmarks": 10} | options).fit(*clouds(50))
