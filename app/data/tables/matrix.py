"""Converts a request's `X` to a matrix, and checks the fields that go with it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, starmap
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.tables.batched_list import BatchedList
from svmd.app.errors import ProblemError, quote


def read_matrix(rows: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    if isinstance(rows, BatchedList) and (X := rows.to_array()) is not None:
        return X
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        width = Counter(map(len, rows)).most_common(1)[0][0]
        odd = next(number for number, row in enumerate(rows) if len(row) != width)
        usual = next(number for number, row in enumerate(rows) if len(row) == width)
        raise ProblemError(
            "ragged_rows",
            f"X at row {odd} has {len(rows[odd])} values, but row {usual} has {width}. "
            "Give every row one value for each feature.",
            field="X",
            row=odd,
        )
    if width == 0:
        raise ProblemError("invalid_value", "The rows of X are empty. Give at least one feature.", field="X")
    if isinstance(rows, BatchedList):  # its rows are too long for a batch
        return np.fromiter(chain.from_iterable(rows), np.float64, len(rows) * width).reshape(-1, width)
    # Over twice as fast as np.array, which looks at each value for its shape and again for its type.
    packed = bytearray().join(starmap(Struct(f"{width}d").pack, rows))
    return np.frombuffer(packed).reshape(len(rows), width)


def name_features(names: list[str] | None, count: int) -> list[str]:
    if names is None:
        return [f"x{column}" for column in range(count)]
    if len(names) != count:
        detail = f"X has {count} columns, but feature_names has {len(names)} names. Give one for each."
        raise ProblemError("length_mismatch", detail, field="feature_names")
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        detail = f"feature_names holds {quote(name)} {uses} times. Give each feature its own name."
        raise ProblemError("invalid_value", detail, field="feature_names", column=names.index(name))
    return names


def check_length(field: str, length: int, n_rows: int) -> None:
    if length != n_rows:
        detail = f"X has {n_rows} rows, but {field} has {length} entries. Give one for each row."
        raise ProblemError("length_mismatch", detail, field=field)
