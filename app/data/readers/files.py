"""Reads an uploaded file, plain or gzipped, with the reader for its format."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from svmd.app.data.readers.arff import read_arff
from svmd.app.data.readers.delimited import read_delimited
from svmd.app.data.readers.formats import binary_format, read_head, text_format
from svmd.app.data.readers.jsonl import read_jsonl
from svmd.app.data.readers.libsvm import read_libsvm
from svmd.app.data.readers.messages import no_rows, unreadable
from svmd.app.data.readers.xlsx import read_xlsx
from svmd.app.data.tables.bounds import check_columns, check_expansion, check_list_numbers
from svmd.app.data.tables.names import escape_names
from svmd.app.data.tables.table import FileOptions, Format, SparseTable, Table
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

GZIP_START = b"\x1f\x8b"
BLOCK_BYTES = 1 << 20
TABLE_OPTIONS = {"decimal", "date_order", "skip_rows", "keep_case"}
OPTIONS_OF_FORMAT: dict[Format, set[str]] = {
    "csv": {"delimiter", "encoding", "header", *TABLE_OPTIONS},
    "xlsx": {"sheet", "header", *TABLE_OPTIONS},
    "parquet": TABLE_OPTIONS,
    "jsonl": {"encoding", *TABLE_OPTIONS},
    "arff": {"encoding", *TABLE_OPTIONS},
    "libsvm": {"encoding", "skip_rows"},
}


def read_file(
    path: Path,
    filename: str | None,
    options: FileOptions,
    settings: Settings,
    expected: Sequence[str] = (),
    text_column: str | None = None,
) -> Table | SparseTable:
    """`expected` names the columns that the caller needs, which helps to find the header.

    `text_column` is the only column of a model of text, for which a file may be a plain list of texts.
    """
    with unpacked(path, settings) as plain:
        if plain.stat().st_size == 0:
            raise ProblemError("empty_file", "The file is empty. Send one with rows in it.", field="file")
        kind = choose_format(plain, filename, options)
        _check_options(kind, options)
        match kind:
            case "libsvm":
                return read_libsvm(plain, options, settings)
            case "csv":
                table = read_delimited(plain, options, settings, expected, text_column)
            case "xlsx":
                table = read_xlsx(plain, options, settings, expected, text_column)
            case "parquet":
                from svmd.app.data.readers.parquet import read_parquet  # PyArrow is slow to import

                table = read_parquet(plain, settings)
            case "jsonl":
                table = read_jsonl(plain, options, settings)
            case "arff":
                table = read_arff(plain, options, settings)
    check_columns(table.cells.width, settings)
    if options.skip_rows and kind not in ("csv", "xlsx"):  # those skip before they look at the rows
        table = _without_first_rows(table, options.skip_rows)
    if table.cells.is_empty():
        raise ProblemError("empty_file", "The file has no data rows. Send one with rows in it.", field="file")
    decimal, date_order = options.decimal or table.decimal, options.date_order or table.date_order
    table = escape_names(replace(table, decimal=decimal, date_order=date_order, keep_case=options.keep_case))
    check_list_numbers(table.cells, settings)
    return table


def _without_first_rows(table: Table, count: int) -> Table:
    if count >= table.n_rows:
        raise no_rows(skip_rows=count)
    return replace(
        table,
        cells=table.cells.slice(count),
        numbers={name: column.slice(count) for name, column in table.numbers.items()},
        weights=None if table.weights is None else table.weights.slice(count),
    )


@contextmanager
def unpacked(path: Path, settings: Settings, if_damaged: ProblemError | None = None) -> Iterator[Path]:
    """The file itself or, if it is gzipped, a temporary copy of its contents."""
    if not read_head(path).startswith(GZIP_START):
        yield path
        return
    with TemporaryDirectory(prefix="svmd-") as folder:
        plain = Path(folder) / "unpacked"
        try:
            with gzip.open(path) as source, plain.open("wb") as target:
                while block := source.read(BLOCK_BYTES):
                    check_expansion(target.tell() + len(block), settings)
                    target.write(block)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            detail = "The file is gzipped, but damaged or incomplete. Compress it again."
            raise if_damaged or unreadable(detail) from None
        yield plain


def choose_format(path: Path, filename: str | None, options: FileOptions) -> Format:
    binary = binary_format(path)
    if options.format is None:
        return binary or text_format(path, filename)
    if options.format != binary and (binary or options.format in ("parquet", "xlsx")):
        actual = binary or f"not {options.format}"
        detail = (
            f"format is {options.format}, but the file is {actual}. Leave format out to have it inferred."
        )
        raise ProblemError("unreadable_file", detail, field="format")
    return options.format


def _check_options(kind: Format, options: FileOptions) -> None:
    for name, value in vars(options).items():
        if value is not None and name != "format" and name not in OPTIONS_OF_FORMAT[kind]:
            formats = ", ".join(other for other, names in OPTIONS_OF_FORMAT.items() if name in names)
            detail = (
                f"{name} is for {formats} files, and this one is read as {kind}. "
                "Leave it out, or give format if the file is of another kind."
            )
            raise ProblemError("option_does_not_apply", detail, field=name)
