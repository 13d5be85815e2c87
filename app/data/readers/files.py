"""Reads an uploaded file, plain or gzipped, with the reader for its format."""

import gzip
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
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
from svmd.app.data.tables.batching import WHOLE, Batching
from svmd.app.data.tables.bounds import check_columns, check_expansion, check_list_numbers
from svmd.app.data.tables.names import escape_names
from svmd.app.data.tables.table import FileOptions, Format, SparseTable, Table, with_first_rows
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
        (table,) = read_batches(plain, filename, options, settings, expected, text_column, WHOLE)
    return table


def read_batches(
    plain: Path,
    filename: str | None,
    options: FileOptions,
    settings: Settings,
    expected: Sequence[str],
    text_column: str | None,
    batching: Batching,
) -> Iterable[Table | SparseTable]:
    """The rows of `read_file`, in non-empty batches that share their columns, types and warnings."""
    if plain.stat().st_size == 0:
        raise ProblemError("empty_file", "The file is empty. Send one with rows in it.", field="file")
    kind = choose_format(plain, filename, options)
    _check_options(kind, options)
    if kind != "xlsx":
        settings = limits_for(batching, settings)
    match kind:
        case "libsvm":
            return read_libsvm(plain, options, settings, batching)
        case "csv":
            tables = read_delimited(plain, options, settings, expected, text_column, batching)
        case "xlsx":
            tables = [read_xlsx(plain, options, settings, expected, text_column)]
        case "parquet":
            from svmd.app.data.readers.parquet import read_parquet  # PyArrow is slow to import

            tables = read_parquet(plain, settings, batching)
        case "jsonl":
            tables = read_jsonl(plain, options, settings, batching)
        case "arff":
            tables = read_arff(plain, options, settings, batching)
    n_skipped = 0 if kind in ("csv", "xlsx") else options.skip_rows or 0  # those two have skipped already
    finished = batching.view(lambda: _finish(tables, n_skipped, options, settings))
    if next(iter(finished), None) is None:
        if n_skipped:
            raise no_rows(skip_rows=n_skipped)
        raise ProblemError("empty_file", "The file has no data rows. Send one with rows in it.", field="file")
    return finished


def limits_for(batching: Batching, settings: Settings) -> Settings:
    """A file that is read in batches may have any length. The limits on a row still hold."""
    return settings.model_copy(update={"max_expanded_bytes": sys.maxsize}) if batching.n_bytes else settings


def _finish(
    tables: Iterable[Table], n_skipped: int, options: FileOptions, settings: Settings
) -> Iterator[Table]:
    for first_row, batch in with_first_rows(tables):
        check_columns(batch.cells.width, settings)
        table = batch.slice(n_skipped - first_row) if n_skipped > first_row else batch
        if not table.cells.is_empty():
            decimal, date_order = options.decimal or table.decimal, options.date_order or table.date_order
            table = escape_names(
                replace(table, decimal=decimal, date_order=date_order, keep_case=options.keep_case)
            )
            check_list_numbers(table.cells, settings)
            yield table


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
