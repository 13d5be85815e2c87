"""A small seeded problem for each kernel estimator."""

import numpy as np

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def problem(name, n_rows=90):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(1, 1, size=(n_rows, 4)), rng.normal(0, 0.3, n_rows)
    y = X[:, 0] + np.sin(2 * X[:, 1]) + noise
    return X, np.digitize(y, np.quantile(y, [0.3, 0.65])) if name.endswith("SVC") else y


def answers(model, X):
    return getattr(model, "decision_function", model.predict)(X)
