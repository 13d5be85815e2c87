"""The warnings and refusals that several readers share."""

from collections.abc import Collection

from app.errors import Notice, ProblemError, listing
from app.tables.readers.layout import Row


def skipped(code: str, what: str, unit: str, numbers: Collection[int]) -> list[Notice]:
    if not len(numbers):
        return []
    return [Notice(code=code, message=f"Skipped {len(numbers):,} {what}, at {unit} {listing(numbers)}.")]


def no_rows(header: Row | None = None) -> ProblemError:
    advice = " If its only row is data, send header=false." if header else ""
    return ProblemError("empty_file", f"The file has no data rows.{advice}", field="file")


def unreadable(detail: str, row: int | None = None) -> ProblemError:
    return ProblemError("unreadable_file", detail, field="file", row=row)
