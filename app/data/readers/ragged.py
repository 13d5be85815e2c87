"""Rows of a text file that have more or fewer cells than the table has columns."""

import polars as pl

from svmd.app.data.readers.dialect import Dialect
from svmd.app.errors import Notice, ProblemError, counted, listing, quote


def check_one_delimiter(body: pl.DataFrame, width: int, dialect: Dialect) -> None:
    """Rows added from a file with another delimiter would pass for notes, or for rows of one cell."""
    if width < 3:
        return
    short = body.with_row_index("row").filter(pl.col("length") < width, ~pl.col("text").str.starts_with("#"))
    for other in sorted(set(",;|\t") - {dialect.delimiter}):
        # In prose a space follows the mark.
        foreign = short.filter(pl.col("text").str.count_matches(rf"[{other}]\S") == width - 1)
        if not foreign.is_empty():
            raise _ragged(
                foreign, width, dialect, f"It seems to use {quote(other)}. Use one delimiter throughout."
            )


def check_lengths(
    body: pl.DataFrame, width: int, named: int, dialect: Dialect, strict: Dialect
) -> list[Notice]:
    """Rows may end in spare separators, or leave out their last cells. No cell may lack a column."""
    length, rows = pl.col("length"), body.with_row_index("row")
    gap = rf"\x{ord(strict.delimiter):02x}"
    spare = pl.col("text").str.extract(rf'((?:{gap}(?: *|""))*)$').str.count_matches(gap)
    long = rows.filter(length > width).filter(length - spare > width)
    if not long.is_empty():
        advice = "Put quotes around a cell that holds the delimiter, or name the right `delimiter`."
        raise _ragged(long, width, dialect, advice)
    short = rows.filter(length < named)
    if short.is_empty():
        return []
    if dialect.is_spaces or len(short) == len(rows):
        advice = "Give every row a cell for each column (NA if it is missing), or name the right `delimiter`."
        raise _ragged(short, named, dialect, advice)
    message = (
        f"There are fewer than {named} cells in {counted(len(short), 'row')}, "
        f"at line {listing(short['line'])}. The last cells were read as missing. "
        "Check that no cell was left out further left."
    )
    return [Notice(code="short_rows", message=message)]


def _ragged(rows: pl.DataFrame, width: int, dialect: Dialect, advice: str) -> ProblemError:
    first = rows.row(0, named=True)
    others = f" The count is off in {counted(len(rows) - 1, 'more row')} too." if len(rows) > 1 else ""
    detail = (
        f"Split at {quote(dialect.delimiter)}, line {first['line']} has {counted(first['length'], 'cell')}, "
        f"but the table has {width:,} columns: {quote(first['text'])}.{others} {advice}"
    )
    return ProblemError("ragged_rows", detail, field="file", row=first["row"])
