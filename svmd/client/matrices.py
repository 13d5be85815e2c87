"""Checks arrays, and writes sparse ones in LIBSVM's format."""

import io
import re
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

WORD = re.compile(r"[^\s:,#]+")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def dense(data: Any) -> NDArray[np.float64]:
    try:
        if np.asarray(data).dtype.kind not in "biufO":
            raise TypeError
        X: NDArray[np.float64] = np.ma.filled(np.ma.asarray(data, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise TypeError(
            "An array holds numbers alone, in rows of one length. Put texts and dates in a DataFrame."
        ) from None
    _check_shape(X)
    return X


def to_libsvm(matrix: Any, labels: list[Any] | None) -> io.BytesIO:
    """Column j is feature j + 1."""
    from scipy.sparse import csr_array

    _check_shape(matrix)
    X = csr_array(matrix, dtype=np.float64, copy=True)
    X.sum_duplicates()
    heads = [""] * X.shape[0] if labels is None else _label_texts(labels)
    file, width = io.BytesIO(), X.shape[1]
    for row, (head, (start, end)) in enumerate(zip(heads, pairwise(X.indptr.tolist()), strict=True)):
        numbers, values = (X.indices[start:end] + 1).tolist(), X.data[start:end].tolist()
        # An explicit zero tells the width, and keeps a row of zeros from being a blank line.
        if not numbers or (row == 0 and numbers[-1] < width):
            numbers, values = [*numbers, width], [*values, 0]
        file.write(" ".join([head, *map("{}:{}".format, numbers, values)]).lstrip().encode() + b"\n")
    file.seek(0)
    return file


def _check_shape(X: Any) -> None:
    if X.ndim != 2 or 0 in X.shape:
        advice = " Use reshape(1, -1) for one row, or reshape(-1, 1) for one feature." if X.ndim == 1 else ""
        raise ValueError(f"An array needs rows and columns, and this has the shape {X.shape}.{advice}")


def _label_texts(labels: list[Any]) -> list[str]:
    """Refuses a label that would not come back as it was sent. Booleans become 0 and 1, which equal them."""
    for label in dict.fromkeys(labels):
        is_word = isinstance(label, str) and WORD.fullmatch(label) and not NUMBER.fullmatch(label)
        if not is_word and not isinstance(label, int | float):
            raise ValueError(
                f"y at row {labels.index(label)} is {label!r}. A sparse matrix travels in LIBSVM's format, "
                "where each label is a number or a single word that is not one. Encode the labels as numbers."
            )
    return [str(int(label) if isinstance(label, bool) else label) for label in labels]
