"""Chooses the writer for an output format, and the dialect of a CSV."""

import codecs
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Literal, TypeAlias

from svmd.app.data.columns.survey import file_hints
from svmd.app.data.readers.verbatim import marked_encoding
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.prediction.output.batch import Writer
from svmd.app.prediction.output.spreadsheet import CsvDialect, CsvWriter

Output: TypeAlias = Literal["csv", "parquet", "jsonl"]


def open_writer(output: Output, file: IO[bytes], dialect: CsvDialect | None = None) -> Writer:
    if output == "csv":
        return CsvWriter(file, dialect)
    # PyArrow is slow to import.
    from svmd.app.prediction.output.jsonl import JsonlWriter
    from svmd.app.prediction.output.parquet import ParquetWriter

    return ParquetWriter(file) if output == "parquet" else JsonlWriter(file)


def input_dialect(plain: Path, options: FileOptions, tables: Iterable[Table]) -> CsvDialect:
    """The dialect of the input file. If no cell shows the decimal mark, semicolons imply a comma."""
    table = next(iter(tables))
    marks = frozenset(table.decimal) if table.decimal else file_hints(tables).allowed("numeric")
    decimal = min(marks) if len(marks) == 1 else "," if table.delimiter == ";" else "."
    # A spreadsheet that saves in a legacy encoding needs the byte-order mark to recognise UTF-8.
    is_legacy = codecs.lookup(options.encoding or "utf-8").name not in ("utf-8", "utf-8-sig", "ascii") or any(
        warning.code == "encoding_assumed" for warning in table.warnings
    )
    encoding = marked_encoding(plain) or ("utf-8" if is_legacy else None)
    return CsvDialect(table.delimiter or (";" if decimal == "," else ","), decimal, encoding)
