"""Finds a column by name, ignoring case and padding."""

from collections.abc import Iterable

from svmd.app.data.columns.cells import normalize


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


def match_names(wanted: list[str], names: Iterable[str]) -> list[str | None]:
    """Like `find_columns`, but a name that matches one column exactly is no near match for another."""
    return list(map(find_columns(wanted, names, wanted).get, wanted))
