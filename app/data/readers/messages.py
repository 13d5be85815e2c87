"""The warnings and errors that several readers share."""

from collections.abc import Collection

from svmd.app.data.readers.layout import Row
from svmd.app.errors import Notice, ProblemError, counted, listing
from svmd.app.phrases import RowList


def skipped(
    code: str, noun: str, unit: str, numbers: Collection[int] | RowList, which: str = ""
) -> list[Notice]:
    if not len(numbers):
        return []
    places = numbers if isinstance(numbers, RowList) else listing(numbers)
    return [Notice(code=code, message=f"Skipped {counted(len(numbers), noun)}{which}, at {unit} {places}.")]


def no_rows(header: Row | None = None, skip_rows: int | None = None) -> ProblemError:
    if skip_rows:
        detail = f"The file has no data rows after the {skip_rows:,} that skip_rows drops. Lower it."
        return ProblemError("empty_file", detail, field="skip_rows")
    advice = " If its only row is data, send header=false." if header else ""
    return ProblemError("empty_file", f"The file has no data rows.{advice}", field="file")


def unreadable(detail: str, row: int | None = None) -> ProblemError:
    return ProblemError("unreadable_file", detail, field="file", row=row)
