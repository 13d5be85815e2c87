"""A model's inputs: their metadata, and the conversion of a request's tensors to features."""

from collections import Counter
from functools import partial
from typing import cast

import numpy as np

from svmd.app.data.features.interface import Preparation, Prepared, Record
from svmd.app.data.features.table import TablePreparation
from svmd.app.data.tables.batched_list import BatchedList
from svmd.app.errors import ProblemError, quote
from svmd.app.prediction.v2.tensors import NUMBERS, Tensor

MATRIX = "X"
BATCH_CELLS = 1 << 14


class Inputs:
    def __init__(self, preparation: Preparation) -> None:
        self._preparation, self._columns = preparation, preparation.columns
        self._is_table = isinstance(preparation, TablePreparation)
        specs = preparation.specs if isinstance(preparation, TablePreparation) else []
        self._non_numeric = {spec.name for spec in specs if spec.kind not in ("numeric", "vector")}
        self._lengths = {spec.name: spec.length for spec in specs if spec.length}

    def describe(self) -> list[tuple[str, str, list[int]]]:
        """The name, datatype and shape of each input."""
        if not self._is_table:
            return [(MATRIX, "FP64", [-1, len(self._columns)])]
        shapes = {name: [-1, length] for name, length in self._lengths.items()}
        return [
            (name, "BYTES" if name in self._non_numeric else "FP64", shapes.get(name, [-1]))
            for name in self._columns
        ]

    def prepare(self, tensors: list[Tensor]) -> Prepared:
        if len(tensors) == 1 and self._is_matrix(tensors[0]):
            return self._from_matrix(tensors[0])
        columns = _as_columns(tensors, self._lengths)
        if not self._non_numeric and all(
            n in columns and columns[n].datatype in NUMBERS for n in self._columns
        ):
            n_rows = _n_rows(tensors[0])
            X = np.hstack([columns[name].numbers().reshape(n_rows, -1) for name in self._columns])
            return self._preparation.from_matrix(X)
        return self._preparation.from_records(_as_records(columns, self._lengths))

    def _is_matrix(self, only: Tensor) -> bool:
        """A matrix may have any name, since requests written for other servers call it input-0 or predict."""
        if not _is_column(only):
            return only.name not in self._lengths
        return only.name not in self._columns and (only.name == MATRIX or not self._is_table)

    def _from_matrix(self, tensor: Tensor) -> Prepared:
        if self._non_numeric:
            raise ProblemError(
                "records_required",
                f"This model's column {quote(min(self._non_numeric))} is not numeric, so one matrix cannot "
                "stand for its columns. Send an input for each column, as the model's metadata lists them.",
            )
        numbers = tensor.numbers()
        if len(tensor.shape) == 2:
            return self._preparation.from_matrix(numbers.reshape(tensor.shape))
        has_one_feature = self._preparation.encoding.starts[-1] == 1
        return self._preparation.from_matrix(numbers[:, None] if has_one_feature else numbers[None])


def _as_records(columns: dict[str, Tensor], lengths: dict[str, int]) -> list[Record]:
    cells = [
        tensor.numbers().reshape(-1, lengths[name]).tolist()
        if _is_vectors(tensor, lengths)
        else tensor.cells()
        for name, tensor in columns.items()
    ]

    def batch(rows: slice) -> list[Record]:
        selected = zip(*(column[rows] for column in cells), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in selected]

    n_rows, step = len(cells[0]), max(BATCH_CELLS // len(cells), 1)
    if n_rows <= step:
        return batch(slice(None))
    records = BatchedList()
    for start in range(0, n_rows, step):
        records.add(partial(batch, slice(start, start + step)), min(step, n_rows - start))
    return cast("list[Record]", records)


def _is_column(tensor: Tensor) -> bool:
    return tensor.shape[1:] in ([], [1])


def _is_vectors(tensor: Tensor, lengths: dict[str, int]) -> bool:
    """A vector column may also come as BYTES, with a list in each string."""
    return tensor.name in lengths and tensor.datatype != "BYTES"


def _n_rows(tensor: Tensor) -> int:
    return tensor.shape[0] if tensor.shape else 1


def _as_columns(tensors: list[Tensor], lengths: dict[str, int]) -> dict[str, Tensor]:
    columns, first = {tensor.name: tensor for tensor in tensors}, tensors[0]
    if len(columns) < len(tensors):
        name = Counter(tensor.name for tensor in tensors).most_common(1)[0][0]
        raise ProblemError("invalid_value", f"Input {quote(name)} is repeated. Send it once.")
    for tensor in tensors:
        if _is_vectors(tensor, lengths):
            if (tensor.shape[1:] or [1]) != [length := lengths[tensor.name]]:
                raise ProblemError(
                    "wrong_feature_count",
                    f"Input {quote(tensor.name)} has shape {tensor.shape}, but it is a vector of {length} "
                    f"numbers. Send it with shape [rows, {length}].",
                )
        elif not _is_column(tensor):
            raise ProblemError(
                "invalid_value",
                f"Input {quote(tensor.name)} has shape {tensor.shape}. "
                "Send one matrix alone, or each column with shape [rows] or [rows, 1].",
            )
        if _n_rows(tensor) != _n_rows(first):
            raise ProblemError(
                "length_mismatch",
                f"Input {quote(tensor.name)} has {_n_rows(tensor)} rows, "
                f"but {quote(first.name)} has {_n_rows(first)}. Give every input the same rows.",
            )
    return columns
