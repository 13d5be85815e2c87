"""Limits on a table's size. A small file can expand to a huge table, so readers check before building it."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

if TYPE_CHECKING:
    import polars as pl

CELL_BYTES = 8  # what a cell takes in memory, even an empty one
LARGE_TABLE_BYTES = 16 << 20  # beyond this, one call on a column can hold the GIL for too long
MIN_NUMBER_BYTES = 2  # of text, in a list: a digit and a separator
LIST_END = r"[0-9.]\s*[\])}]+\s*$"

has_helper: ContextVar[bool] = ContextVar("has_helper", default=False)


class LargeTableError(Exception):
    """Raised when a small request yields a large table, so that the route hands it to a helper process."""


def check_needs_helper(n_bytes: float) -> None:
    if n_bytes > LARGE_TABLE_BYTES and has_helper.get():
        raise LargeTableError


def check_columns(n_columns: int, settings: Settings, field: str = "file") -> None:
    if n_columns > settings.max_columns:
        detail = (
            f"The table has more than {settings.max_columns} columns. Send fewer, send sparse data as a "
            "LIBSVM file, or raise SVMD_MAX_COLUMNS."
        )
        raise ProblemError("too_many_columns", detail, field=field)


def check_expansion(n_bytes: int, settings: Settings, field: str = "file") -> None:
    if n_bytes > settings.max_expanded_bytes:
        detail = (
            f"The data expands to more than {settings.max_expanded_bytes} bytes. "
            "Send fewer rows or columns, or raise SVMD_MAX_EXPANDED_BYTES."
        )
        raise ProblemError("file_too_large", detail, field=field)
    check_needs_helper(n_bytes)


def check_shape(n_rows: int, n_columns: int, settings: Settings, field: str = "file") -> None:
    check_columns(n_columns, settings, field)
    check_expansion(n_rows * n_columns * CELL_BYTES, settings, field)


def check_list_numbers(cells: "pl.DataFrame", settings: Settings) -> None:
    """Checks the table's size with each number of a list counted as a cell. A small table is not counted."""
    n_cells = cells.height * cells.width
    if (n_cells + cells.estimated_size() / MIN_NUMBER_BYTES) * CELL_BYTES <= settings.max_expanded_bytes:
        return
    for column in cells.iter_columns():
        if column.dtype.to_python() is str:
            sample = column.drop_nulls().head(100)
            if 2 * sample.str.contains(LIST_END).sum() > len(sample):
                n_cells += int(column.str.count_matches(r"[\s,;]+").cast(float).sum())
    check_expansion(n_cells * CELL_BYTES, settings)
