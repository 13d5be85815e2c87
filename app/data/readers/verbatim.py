"""Reads a file again, for what a `Table` does not keep: a typed format's own values, and a text's encoding.

Call these only on a file that `read_file` has accepted. They do not check its size again.
"""

import codecs
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from svmd.app.data.readers.files import choose_format, unpacked
from svmd.app.data.readers.formats import read_head
from svmd.app.data.readers.jsonl import read_objects
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.nesting import compact
from svmd.app.data.tables.table import FileOptions, Table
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
    path: Path, filename: str | None, options: FileOptions, settings: Settings, table: Table
) -> "Verbatim | None":
    """The columns of a Parquet or JSON file, for the rows of its table. None for another format."""
    if not table.typed:
        return None
    with unpacked(path, settings) as plain:
        match choose_format(plain, filename, options):
            case "parquet":
                return _parquet_columns(plain, options.skip_rows or 0)
            case "jsonl":
                return _json_columns(plain, options, settings, table.n_rows)
    return None


def marked_encoding(path: Path, settings: Settings) -> str | None:
    """The encoding that the file's byte-order mark names, if it has one."""
    with unpacked(path, settings) as plain:
        head = read_head(plain)
    return next((encoding for mark, encoding in BYTE_ORDER_MARKS.items() if head.startswith(mark)), None)


def _parquet_columns(path: Path, skip_rows: int) -> Verbatim:
    from pyarrow import ArrowException, parquet  # PyArrow is slow to import

    try:
        with parquet.ParquetFile(path) as file:
            rows = file.read().slice(skip_rows)
        rows.validate(full=True)
    except (ArrowException, OSError, ValueError):
        detail = "The Parquet file's values cannot be copied as they are. Write it again, or send output=csv."
        raise unreadable(detail) from None
    return dict(zip(rows.column_names, rows.columns, strict=True))


def _json_columns(path: Path, options: FileOptions, settings: Settings, n_rows: int) -> Verbatim:
    columns: dict[str, list[Any]] = defaultdict(lambda: [None] * n_rows)
    objects, _ = read_objects(path, options, settings)
    for row, record in enumerate(islice(objects, options.skip_rows, None)):
        for name, value in record.items():
            columns[name][row] = compact(value)
    return dict(columns)
