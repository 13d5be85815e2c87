"""Finds a column by name, ignoring case and padding."""

from collections.abc import Iterable

from svmd.app.data.columns.cells import normalize

MAX_NAME_PIECES = 8  # a name with more commas is found only in a field of its own


def find_columns(
    wanted: Iterable[str], names: Iterable[str], reserved: Iterable[str] = ()
) -> dict[str, str | None]:
    """For each, the exact name, or else the only unreserved one that differs just in case and padding."""
    exact, wanted = set(names), list(wanted)
    if exact.issuperset(wanted):
        return {name: name for name in wanted}
    near: dict[str, str | None] = {}
    for name in exact.difference(reserved):
        key = normalize(name).casefold()
        near[key] = None if key in near else name
    return {name: name if name in exact else near.get(normalize(name).casefold()) for name in wanted}


def find_column(name: str, names: Iterable[str]) -> str | None:
    return find_columns([name], names)[name]


def split_names(fields: Iterable[str], names: list[str]) -> list[str]:
    """Splits a form's fields at commas, except at those within a column's name. The longest name wins."""
    fields = list(fields)
    whole = find_columns(fields, names)
    cut = {text: text.split(",") for text in fields if "," in text and whole[text] is None}
    longest = min(max(name.count(",") for name in names) + 1, MAX_NAME_PIECES)
    joined = (
        ",".join(pieces[start : start + length])
        for pieces in cut.values()
        for start in range(len(pieces))
        for length in range(1, longest + 1)
    )
    found = find_columns(set(joined), names)
    split = []
    for text in fields:
        pieces, start, own = cut.get(text, []), 0, []
        while start < len(pieces):
            ends = range(min(start + longest, len(pieces)), start + 1, -1)
            end = next((end for end in ends if found[",".join(pieces[start:end])]), start + 1)
            written, start = ",".join(pieces[start:end]), end
            if written.strip():
                own.append(found[written] or written.strip())
        split += own or [text]
    return split


def match_names(wanted: list[str], names: Iterable[str]) -> list[str | None]:
    """Like `find_columns`, but a name that matches one column exactly is no near match for another."""
    return list(map(find_columns(wanted, names, wanted).get, wanted))
