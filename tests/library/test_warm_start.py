import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

from svmd import SVC
from tests.solver.examples import clouds, documents


def assert_as_cold(warm, X, y):
    cold = clone(warm).fit(X, y)
    assert warm.converged_
    ours, theirs = ([proof.primal_objective for proof in each.certificates_] for each in (warm, cold))
    np.testing.assert_allclose(ours, theirs, rtol=2e-3)
    np.testing.assert_allclose(warm.decision_function(X), cold.decision_function(X), atol=0.03)
    return warm.n_iter_.sum() / cold.n_iter_.sum()


@pytest.mark.parametrize("shape", [(500, 2), (3000, 2), (1500, 5)], ids=str)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_appended_rows_take_fewer_steps_to_the_same_model(shape, loss):
    (X, y), old = clouds(*shape, distance=1.5), shape[0] * 49 // 50
    model = SVC(warm_start=True, loss=loss, decision_function_shape="ovo").fit(X[:old], y[:old])
    assert assert_as_cold(model.fit(X, y), X, y) < 1


@pytest.mark.parametrize("C", [0.1, 0.9, 1.1, 10])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_another_cost_gives_the_model_of_a_cold_start(C, kernel):
    X, y = documents(900, 2, 3000)
    assert_as_cold(SVC(warm_start=True, kernel=kernel).fit(X, y).set_params(C=C).fit(X, y), X, y)


def test_a_hard_margin_starts_from_a_soft_one():
    X, y = clouds(300, distance=5)
    assert_as_cold(SVC(warm_start=True).fit(X, y).set_params(hard_margin=True).fit(X, y), X, y)


def test_the_same_problem_again_needs_no_step():
    X, y = clouds(1500)
    assert SVC(warm_start=True).fit(X, y).fit(X, y).n_iter_ == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (X[:100], y[:100]),
        lambda X, y: (X[::-1], y[::-1]),
        lambda X, y: (X, 1 - y),
        lambda X, y: (X, np.where(X[:, 0] > 1, 2, y)),
        lambda X, y: (X[:, :2], y),
        lambda X, y: (csr_array(X), y),
        lambda X, y: (np.where(y[:, None] == 0, X + 0.1, X), y),
    ],
    ids=["fewer", "reversed", "swapped", "new class", "narrower", "sparse", "one class moved"],
)
def test_other_data_is_fitted_rightly(change):
    X, y = clouds(400)
    model = SVC(warm_start=True, decision_function_shape="ovo").fit(X, y)
    assert_as_cold(model.fit(*change(X, y)), *change(X, y))
