"""Reads a file again, for what a `Table` does not keep: a typed format's own values, and a text's encoding.

Call these only on an unpacked file that `read_batches` has accepted. They do not check its size again.
"""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from svmd.app.data.readers.files import choose_format
from svmd.app.data.readers.formats import read_head
from svmd.app.data.readers.jsonl import read_objects
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.nested_text import compact
from svmd.app.data.tables.table import FileOptions
from svmd.app.settings import Settings

if TYPE_CHECKING:
    import pyarrow as pa

Verbatim: TypeAlias = "dict[str, pa.ChunkedArray | list[Any]]"  # a list holds compacted JSON values

BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # it starts like UTF-16's
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def read_verbatim(
    plain: Path,
    filename: str | None,
    options: FileOptions,
    settings: Settings,
    sizes: list[int],
    batching: Batching,
) -> "Iterable[Verbatim] | None":
    """The columns of a Parquet or JSON file, in batches of `sizes` rows. None for another format."""
    match choose_format(plain, filename, options):
        case "parquet":
            return batching.view(lambda: _parquet_columns(plain, options.skip_rows or 0, sizes, batching))
        case "jsonl":
            return _json_columns(plain, options, settings, sizes, batching)
    return None


def marked_encoding(plain: Path) -> str | None:
    """The encoding that the file's byte-order mark names, if it has one."""
    head = read_head(plain)
    return next((encoding for mark, encoding in BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def _parquet_columns(path: Path, skip_rows: int, sizes: list[int], batching: Batching) -> Iterator[Verbatim]:
    from pyarrow import ArrowException, concat_tables  # PyArrow is slow to import

    try:
        tables = _arrow_tables(path, batching)
        held = next(tables)
        while skip_rows >= len(held):
            skip_rows, held = skip_rows - len(held), next(tables)
        held = held.slice(skip_rows)
        for size in sizes:
            while len(held) < size:
                held = concat_tables([held, next(tables)]) if len(held) else next(tables)
            rows, held = held.slice(0, size), held.slice(size)
            rows.validate(full=True)
            yield dict(zip(rows.column_names, rows.columns, strict=True))
    except (ArrowException, OSError, ValueError, StopIteration):
        detail = "The Parquet file's values cannot be copied as they are. Write it again, or send output=csv."
        raise unreadable(detail) from None


def _arrow_tables(path: Path, batching: Batching) -> "Iterator[pa.Table]":
    from pyarrow import parquet

    from svmd.app.data.readers.arrow_types import arrow_batches

    if batching.n_bytes:
        return arrow_batches(path, batching.n_bytes)
    with parquet.ParquetFile(path) as file:
        return iter([file.read()])


def _json_columns(
    path: Path, options: FileOptions, settings: Settings, sizes: list[int], batching: Batching
) -> Iterable[Verbatim]:
    batches, _ = read_objects(path, options, settings, batching)
    objects = islice(chain.from_iterable(batches), options.skip_rows, None)
    names: dict[str, None] = {}

    def read(n_rows: int) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = defaultdict(lambda: [None] * n_rows)
        for row, record in enumerate(islice(objects, n_rows)):
            for name, value in record.items():
                columns[name][row] = compact(value)
        names.update(dict.fromkeys(columns))
        return dict(columns)

    parts = batching.store(map(read, sizes))

    def filled() -> Iterator[Verbatim]:
        for columns, n_rows in zip(parts, sizes, strict=True):
            yield {name: columns.get(name) or [None] * n_rows for name in names}

    return batching.view(filled)
