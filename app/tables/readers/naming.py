"""From a header's cells to distinct column names, and the messages that readers of a grid share."""

from collections.abc import Sequence

import polars as pl

from app.errors import Notice, ProblemError, quote
from app.tables.readers.layout import Row


def name_columns(header: Row | None, is_empty: Sequence[bool]) -> tuple[dict[int, str], list[Notice]]:
    """The name of each column that is kept. One with neither a name nor a value is a margin, and is not."""
    if header is None:
        width = max((place + 1 for place, empty in enumerate(is_empty) if not empty), default=0)
        return {place: f"column_{place + 1}" for place in range(width)}, []
    written = [" ".join(name.splitlines()) for name in header] + [""] * (len(is_empty) - len(header))
    kept = [place for place, empty in enumerate(is_empty) if written[place] or not empty]
    reserved = set(written)
    copies: dict[str, int] = {}
    names, renamed = {}, []
    for position, place in enumerate(kept, 1):
        name = stem = written[place] or f"column_{position}"
        if stem in copies or (not written[place] and stem in reserved):
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            renamed.append(f"{quote(stem)} to {quote(name)}")
        copies.setdefault(stem, 1)
        reserved.add(name)
        names[place] = name
    if not renamed:
        return names, []
    message = f"Columns share a name, so later ones were renamed: {listing(renamed)}."
    return names, [Notice(code="columns_renamed", message=message)]


def skipped(code: str, what: str, unit: str, numbers: Sequence[int] | pl.Series) -> list[Notice]:
    if not len(numbers):
        return []
    return [Notice(code=code, message=f"Skipped {len(numbers):,} {what}, at {unit} {listing(numbers)}.")]


def listing(items: Sequence[object] | pl.Series) -> str:
    return ", ".join(map(str, items[:5])) + (", …" if len(items) > 5 else "")


def no_rows(header: Row | None = None) -> ProblemError:
    advice = " If its only row is data, send header=false." if header else ""
    return ProblemError("empty_file", f"The file has no data rows.{advice}", field="file")
