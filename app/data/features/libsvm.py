"""Lines up the numbered features of a LIBSVM file with a model's."""

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.features.limits import check_cells
from svmd.app.data.tables.table import SparseTable
from svmd.app.errors import ProblemError
from svmd.app.phrases import Distinct
from svmd.solver.matrices import Floats, Indices

MAX_CONTIGUOUS_FEATURES = 100_000  # past this index, only the features that occur are kept


def choose_features(X: csr_array) -> Indices:
    """The feature numbers that a model takes: normally all from 1 (or 0, if used) to the highest."""
    if X.shape[1] - 1 > MAX_CONTIGUOUS_FEATURES:
        return np.unique(X.indices).astype(np.intp)
    return np.arange(_first_number(X), X.shape[1])


def select_features(X: csr_array, numbers: Indices) -> csr_array:
    """Column j of the result is the feature numbers[j], which is zero if the file lacks it."""
    indices = np.searchsorted(numbers, X.indices).clip(max=len(numbers) - 1)
    kept = numbers[indices] == X.indices
    starts = np.concatenate([[0], np.cumsum(kept)])[X.indptr]
    return csr_array((X.data[kept], indices[kept], starts), shape=(X.shape[0], len(numbers)))


def dense_rows(table: SparseTable, width: int, max_cells: int) -> Floats:
    in_order = rows_in_order(table, width)
    check_cells(table.n_rows, table.n_rows * width, max_cells)
    rows: Floats = in_order.toarray()
    return rows


def rows_in_order(table: SparseTable, width: int) -> csr_array:
    """Rows for a model not trained on LIBSVM data. Its first column is feature 1, or 0 if the file has it."""
    X = table.X
    first = 0 if table.from_zero else _first_number(X)
    if X.nnz and (highest := int(X.indices.max())) >= first + width:
        raise ProblemError(
            "wrong_feature_count",
            f"The file numbers its features from {first} to {highest}, but the model takes {width}. "
            "Number them in the order of the model's `features`.",
            field="file",
        )
    return select_features(X, np.arange(first, first + width))


def feature_list(numbers: Indices) -> Distinct:
    """For a message. `numbers` are sorted."""
    return Distinct({number: number for number in numbers.tolist()}, is_sorted=True)


def _first_number(X: csr_array) -> int:
    return 0 if (X.indices == 0).any() else 1
