"""A single row takes a fast path, and must get the same answer as in a batch."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from svmd.solver.errors import KernelOverflowError
from svmd.solver.kernels.functions import Polynomial, Rbf
from svmd.solver.svm.predict import Predictor
from tests.solver.examples import DEFINITE_KERNELS, SIGMOID, clouds, kernel_name, train


@pytest.mark.parametrize("kernel", [*DEFINITE_KERNELS, SIGMOID], ids=kernel_name)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("sparse", [False, True])
def test_a_row_alone_is_answered_as_in_a_batch(kernel, n_classes, sparse):
    X, y = clouds(80, n_classes)
    random = np.random.default_rng(0)
    predictor = Predictor(
        train(csr_array(X * (random.random(X.shape) < 0.4)) if sparse else X, y, kernel).model
    )
    rows = random.normal(size=(24, X.shape[1])) * np.repeat([1, 10, 1000], 8)[:, None]
    batch = predictor.predict(rows, keep_pairs=True)
    for at, row in enumerate(rows):
        alone = predictor.predict(row[None], keep_pairs=True)
        for name, values in vars(alone).items():
            expected = getattr(batch, name)[at : at + 1]
            np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-9, strict=True)


@pytest.mark.parametrize("n_classes", [2, 4, 7])
@pytest.mark.parametrize("spread", [1, 10, 1000])
def test_dense_rows_are_answered_as_sparse_ones_which_always_take_tiles(n_classes, spread):
    X, y = clouds(80, n_classes)
    predictor = Predictor(train(X, y, Rbf(gamma=0.2)).model)
    rows = np.random.default_rng(0).normal(size=(3000, X.shape[1])) * spread
    dense, sparse = (predictor.predict(each, keep_pairs=True) for each in (rows, csr_array(rows)))
    for name, values in vars(dense).items():
        np.testing.assert_allclose(values, getattr(sparse, name), rtol=1e-12, atol=1e-12, strict=True)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_row_alone_that_overflows_is_refused(n_classes):
    X, y = clouds(40, n_classes)
    predictor = Predictor(train(X, y, Polynomial(gamma=0.2)).model)
    with pytest.raises(KernelOverflowError, match="Row 0"):
        predictor.predict(np.full((1, X.shape[1]), 1e200))
