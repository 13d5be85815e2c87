"""Finds a column by its name, whatever its case and padding."""

from collections.abc import Iterable

from svmd.app.data.columns.cells import normalize


def find_column(name: str, names: Iterable[str]) -> str | None:
    """The name itself, or else the only one that differs from it in case and padding alone."""
    return _Names(names).find(name)


def find_columns(wanted: Iterable[str], names: Iterable[str]) -> dict[str, str | None]:
    """`find_column` for each, with one pass over the names."""
    index = _Names(names)
    return {name: index.find(name) for name in wanted}


def match_names(wanted: list[str], names: Iterable[str]) -> list[str | None]:
    """Which of a record's keys stands for each column."""
    index = _Names(names, wanted)
    return [index.find(name) for name in wanted]


class _Names:
    def __init__(self, names: Iterable[str], reserved: Iterable[str] = ()) -> None:
        """A `reserved` name is another column's exactly, so it is no near match."""
        self._exact = dict.fromkeys(names)
        self._near: dict[str, list[str]] = {}
        for name in self._exact.keys() - reserved:
            self._near.setdefault(normalize(name).casefold(), []).append(name)

    def find(self, name: str) -> str | None:
        if name in self._exact:
            return name
        near = self._near.get(normalize(name).casefold(), [])
        return near[0] if len(near) == 1 else None
