"""Lines up the numbered features of a LIBSVM file with a model's."""

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.features.limits import check_cells
from svmd.app.errors import ProblemError
from svmd.solver.matrices import Floats, Indices

MAX_CONTIGUOUS_FEATURES = 100_000


def choose_numbers(X: csr_array) -> Indices:
    """Every feature up to the highest, as LIBSVM counts them; of a huge range, only those that occur."""
    if X.shape[1] - 1 > MAX_CONTIGUOUS_FEATURES:
        return np.unique(X.indices).astype(np.intp)
    return np.arange(_first_number(X), X.shape[1])


def select_features(X: csr_array, numbers: Indices) -> csr_array:
    """Column j of the result is the feature numbers[j], which is zero if the file lacks it."""
    places = np.searchsorted(numbers, X.indices).clip(max=len(numbers) - 1)
    kept = numbers[places] == X.indices
    starts = np.concatenate([[0], np.cumsum(kept)])[X.indptr]
    return csr_array((X.data[kept], places[kept], starts), shape=(X.shape[0], len(numbers)))


def dense_rows(X: csr_array, width: int, max_cells: int) -> Floats:
    """For a model whose features have no numbers: they count from 1, unless the file has a feature 0."""
    first = _first_number(X)
    if X.nnz and (highest := int(X.indices.max())) >= first + width:
        raise ProblemError(
            "wrong_feature_count",
            f"The file numbers its features from {first} to {highest}, but the model takes {width}. "
            "Number them in the order of the model's `features`.",
            field="file",
        )
    check_cells(X.shape[0], X.shape[0] * width, max_cells)
    rows: Floats = select_features(X, np.arange(first, first + width)).toarray()
    return rows


def _first_number(X: csr_array) -> int:
    return 0 if (X.indices == 0).any() else 1
