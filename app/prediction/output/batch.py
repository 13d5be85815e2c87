"""Scored rows, and the interface of the writers that take them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import polars as pl

from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.nested_text import NestedText
from svmd.app.errors import Notice
from svmd.solver.matrices import Indices, slices

if TYPE_CHECKING:
    import pyarrow as pa

CHUNK_CELLS = 500_000
JSONL_MEDIA_TYPE, PARQUET_MEDIA_TYPE = "application/x-ndjson", "application/vnd.apache.parquet"


@dataclass(frozen=True)
class Labels:
    """Predicted labels. Each format writes the model's classes once, in its own way, and repeats them."""

    classes: list[Label]
    positions: Indices

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice) -> "Labels":
        return Labels(self.classes, self.positions[rows])


# Only Parquet and JSON Lines take the last two, which are a file's verbatim columns.
Column: TypeAlias = "pl.Series | Labels | pa.ChunkedArray | list[Any]"


@dataclass(frozen=True)
class Batch:
    names: list[str]  # kept separately, because Polars takes a name such as ^a$ for a pattern
    columns: list[Column]

    def chunks(self) -> Iterator[list[Column]]:
        """The columns, a few rows at a time."""
        for rows in slices(len(self.columns[0]), max(CHUNK_CELLS // len(self.columns), 1)):
            yield [column[rows] for column in self.columns]


class Writer(ABC):
    """Writes one or more batches that have the same columns."""

    media_type: str

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def expect(self, verbatim: Iterable[Mapping[str, Column]]) -> None:  # noqa: B027
        """Shows the writer the file's own columns in all its batches, before the first is written."""

    @abstractmethod
    def write(self, batch: Batch) -> None: ...

    def finish(self) -> list[Notice]:
        """Ends the output, and returns warnings about the cells that were changed. The file stays open."""
        return []


def json_values(cells: list[Any]) -> list[Any]:
    """Expands the lists and objects in a verbatim JSON column."""
    return [json.loads(cell) if type(cell) is NestedText else cell for cell in cells]
