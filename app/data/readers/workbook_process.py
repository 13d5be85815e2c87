"""A script that reads one sheet and writes it to standard output as pickles.

calamine allocates the whole rectangle from the first cell to the last, so one far-off cell in a tiny file can
ask for hundreds of gigabytes, and Rust aborts when allocation fails. A subprocess contains that crash, and
its parent kills it if it grows too large. It imports nothing from svmd, so that it starts quickly.
"""

import pickle
import resource
import sys
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

CELLS_PER_BATCH = 50_000


def main(path: str, max_bytes: int, sheet: int | None) -> None:
    """Without a sheet, lists the sheets as (name, whether it is a visible worksheet)."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(path, "rb") as file:  # noqa: PTH123
        workbook = CalamineWorkbook.from_filelike(file)
    if sheet is None:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        _send([(entry.name, (entry.typ, entry.visible) == shown) for entry in workbook.sheets_metadata])
    else:
        _send_rows(workbook.get_sheet_by_index(sheet), max_bytes)


def _send_rows(sheet: CalamineSheet, max_bytes: int) -> None:
    """Sends (row number, cells) for each row that is not empty."""
    if sheet.start is None:
        return
    top, left = sheet.start
    rows, copied_bytes = sheet.to_python(), 0
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        # A cell merged downwards shows its value beside every row that it spans.
        if column == last_column and top <= first < top + len(rows) and left <= column < left + sheet.width:
            value, below = rows[first - top][column - left], rows[first - top + 1 : last - top + 1]
            for row in below:
                row[column - left] = value
            copied_bytes += len(str(value).encode()) * len(below)
    if copied_bytes > max_bytes:  # the copies share one string here, but will not in the table
        raise MemoryError
    step = CELLS_PER_BATCH // sheet.width + 1
    for start in range(0, len(rows), step):
        numbered = enumerate(rows[start : start + step], top + start + 1)
        _send([(number, row) for number, row in numbered if any(map(_is_filled, row))])


def _is_filled(cell: object) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _send(batch: list[Any]) -> None:
    pickle.dump(batch, sys.stdout.buffer)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else None)
