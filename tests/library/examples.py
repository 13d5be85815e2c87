"""A small seeded problem for each kernel estimator, and ways to read and compare their answers."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def problem(name, n_rows=90):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(1, 1, size=(n_rows, 4)), rng.normal(0, 0.3, n_rows)
    y = X[:, 0] + np.sin(2 * X[:, 1]) + noise
    return X, np.digitize(y, np.quantile(y, [0.3, 0.65])) if name.endswith("SVC") else y


def answers(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if sparse.issparse(ours):
        ours, theirs = ours.toarray(), theirs.toarray()
    assert ours.shape == theirs.shape
    assert_allclose(ours, theirs, atol=2e-3)
