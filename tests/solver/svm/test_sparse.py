"""CSR rows give the dense answer, and are never made dense as a whole."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array, issparse

from svmd.solver.kernels.functions import resolve_gamma
from tests.solver.examples import (
    DEFINITE_KERNELS,
    LINEAR,
    RBF,
    clouds,
    documents,
    kernel_name,
    predict,
    train,
)
from tests.solver.oracle import assert_proven_optimal


@pytest.mark.parametrize("kernel", DEFINITE_KERNELS, ids=kernel_name)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        documents(150),
        documents(700),
        documents(240, n_classes=4),
        (csr_array(clouds(700)[0]), clouds(700)[1]),
    ],
    ids=["one block", "several blocks", "four classes", "no zeros"],
)
def test_csr_equals_dense(X, y, kernel):
    sparse_fit, dense_fit = (train(rows, y, kernel, tol=1e-6) for rows in (X, X.toarray()))
    expected = predict(dense_fit, X.toarray()).pair_values
    for fit, rows in [(sparse_fit, X), (sparse_fit, X.toarray()), (dense_fit, X)]:
        np.testing.assert_allclose(predict(fit, rows).pair_values, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"loss": "squared_hinge"}, {"C": 1e4}], ids=str)
@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
def test_a_sparse_fit_is_optimal(kernel, options):
    X, y = documents(600, n_words=150)
    assert_proven_optimal(train(X, y, kernel, **options), X, y)


@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
def test_unsorted_and_repeated_indices_mean_their_sum(kernel):
    X, y = clouds(60, n_features=2)
    halves = np.column_stack([X[:, 1], X[:, 0] / 2, X[:, 0] / 2])
    untidy = csr_array((halves.ravel(), np.tile([1, 0, 0], 60), 3 * np.arange(61)), shape=(60, 40))
    expected = train(X, y, kernel, tol=1e-6).margins
    np.testing.assert_allclose(train(untidy, y, kernel, tol=1e-6).margins, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("kernel", [LINEAR, RBF], ids=kernel_name)
def test_a_million_features_stay_sparse(kernel):
    narrow, y = documents(900, n_classes=3)
    X = csr_array((narrow.data, narrow.indices * 2500, narrow.indptr), shape=(900, 1_000_000))
    tracemalloc.start()
    try:
        fit = train(X, y, kernel)
        winners = predict(fit, X).winners
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 300e6  # the dense rows would take 7,200 MB
    assert issparse(fit.model.support_vectors)
    assert np.mean(winners == y) > 0.9


def test_gamma_scale_counts_the_zeros():
    X, _ = documents(100)
    assert resolve_gamma("scale", X) == pytest.approx(1 / (X.shape[1] * X.toarray().var()))
