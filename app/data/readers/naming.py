"""From a header's cells to distinct column names."""

from collections.abc import Sequence

from svmd.app.data.readers.layout import Row
from svmd.app.errors import Notice, listing, quote


def name_columns(header: Row | None, is_empty: Sequence[bool]) -> tuple[dict[int, str], list[Notice]]:
    """By position, the name of each column that has a name or a value."""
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
