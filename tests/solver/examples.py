"""Seeded data sets, and short ways to fit and to predict."""

import numpy as np
from scipy.sparse import csr_array, issparse

from svmd.solver.control import Control
from svmd.solver.kernels.functions import Linear, Polynomial, Rbf, Sigmoid
from svmd.solver.options import SvmOptions
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.predict import Predictor

LINEAR = Linear()
RBF = Rbf(gamma=0.3)
POLY = Polynomial(gamma=0.2, degree=3, coef0=1.0)
SIGMOID = Sigmoid(gamma=0.1, coef0=-0.5)
DEFINITE_KERNELS = [LINEAR, RBF, POLY]

# Far more than any fit here needs: it turns a hang into a failure.
HANG_SECONDS = 60


def kernel_name(kernel):
    return kernel.name


def train(X, y, kernel, weights=None, control=None, **options):
    X = X if issparse(X) else np.asarray(X, dtype=float)
    weights = None if weights is None else np.asarray(weights, dtype=float)
    control = control or Control(time_limit=HANG_SECONDS)
    return fit_svm(X, np.asarray(y), SvmOptions(kernel, **options), weights, control)


def predict(fit, X):
    return Predictor(fit.model).predict(X if issparse(X) else np.asarray(X, dtype=float), keep_pairs=True)


def decide(fit, X):
    """f(x) of a two-class fit."""
    return predict(fit, X).pair_values[:, 0]


def clouds(n_rows, n_classes=2, n_features=5, seed=0, distance=2.5):
    """Overlapping unit Gaussians of equal size, with centres about `distance` apart."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(n_classes, n_features))
    centres *= distance / np.linalg.norm(centres[0] - centres[1])
    y = rng.permutation(np.arange(n_rows) % n_classes)
    return (centres - centres.mean(axis=0))[y] + rng.normal(size=(n_rows, n_features)), y


def separable(n_rows, gap, n_features=3, seed=0):
    """Classes whose widest separating band is exactly `gap`, along the first feature."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n_rows, n_features)), np.arange(n_rows) % 2
    X[:2] = 0  # one row of each class on the band's edge, facing the other
    X[:, 0] = (2 * y - 1) * (np.abs(X[:, 0]) + gap / 2)
    return X, y


def documents(n_rows, n_classes=2, n_words=400, seed=0):
    """Sparse rows of about a dozen words; some rows and some columns are empty."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    on_topic = np.arange(n_words) % n_classes == y[:, None]
    X = (rng.random((n_rows, n_words)) < np.where(on_topic, 18, 6) / n_words) * rng.random((n_rows, n_words))
    X[::37], X[:, ::50] = 0, 0
    return csr_array(X), y
