"""A linear model's α gives the f that it serves, however the features are scaled."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

from svmd import SVC


@pytest.fixture(params=["as chosen", "interior point"], autouse=True)
def method(request, monkeypatch):
    if request.param == "interior point":
        monkeypatch.setattr("svmd.solver.svm.methods.SMALL_ROWS", 0)


def assert_reproduces(X, y, **options):
    model = SVC(kernel="linear", **options).fit(X, y)
    w = model.dual_coef_[0] @ model.support_vectors_
    f = X @ w + model.intercept_
    np.testing.assert_allclose(f, model.decision_function(X), atol=1e-4)
    slack = np.maximum(1 - np.where(y, f, -f), 0) ** (2 if model.loss == "squared_hinge" else 1)
    assert w @ w / 2 + model.C * slack.sum() == pytest.approx(
        model.certificates_[0].primal_objective, rel=1e-3
    )


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
@pytest.mark.parametrize("C", [1, 1000])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_raw_measurements(load, C, loss):
    X, y = load(return_X_y=True)
    assert_reproduces(X, y == 1, C=C, loss=loss)


@pytest.mark.parametrize("seed", range(8))
def test_random_scales(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(300, 8))
    y = X.sum(axis=1) + random.normal(size=300) > 0
    assert_reproduces(X * 10.0 ** random.uniform(-2, 3, 8), y, C=10.0 ** random.integers(3))
