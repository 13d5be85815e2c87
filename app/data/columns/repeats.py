"""Tells from a column alone whether it could be a group or a time. Only the other columns can confirm it."""

import numpy as np

from svmd.app.data.columns import names
from svmd.app.data.columns.column import Column, NumberColumn
from svmd.app.data.columns.dates import TIME_OF_DAY
from svmd.solver.matrices import Floats, Indices

# Numbers of different values. Groups need at least FEW_GROUPS, and below MIN_GROUPS also a name that suggests
# them. An ordinary categorical column seldom has MANY_GROUPS.
FEW_GROUPS, MIN_GROUPS, MANY_GROUPS = 5, 8, 20
LARGEST_GROUP = 1 / 3  # of the rows
MIN_SHARED = 0.2  # of the rows share their value with another

PEOPLE = frozenset({"subject", "patient", "participant", "person", "user", "customer", "speaker", "author"})
GROUP_WORDS = PEOPLE | {"individual", "animal", "household", "session", "recording", "device", "batch"}
INSTANT_WORDS = frozenset({"year", "week", "day", "date", "time", "timestamp", "datetime", "ts", "epoch"})


def is_group_name(name: str) -> bool:
    """True of "subject#" and "patient no", but not of "customer type"."""
    words = [word for word in names.words_of(name) if word not in names.SERIAL_WORDS | {"name", "code"}]
    return names.is_id(name) or (len(words) == 1 and words[0] in GROUP_WORDS)


def group_codes(column: Column) -> Indices | None:
    """Each row's group, numbered in order of value, or None if the values do not repeat as groups do.

    A row without a value is a group of its own.
    """
    if column.spec.kind in ("date", "vector"):
        return None
    cells = column.values if isinstance(column, NumberColumn) else column.codes
    known = ~np.isnan(cells) if isinstance(column, NumberColumn) else cells >= 0
    if (cells[known] != np.rint(cells[known])).any():
        return None
    values, inverse = np.unique(cells[known], return_inverse=True)
    codes = np.empty(len(cells), np.intp)
    codes[known], codes[~known] = inverse, len(values) + np.arange(np.count_nonzero(~known))
    return codes if repeat_as_groups(codes) else None


def repeat_as_groups(codes: Indices) -> bool:
    sizes = np.bincount(codes)
    shared = sizes[sizes > 1]
    is_common = len(shared) >= FEW_GROUPS and shared.sum() >= MIN_SHARED * len(codes)
    return bool(is_common and sizes.max() <= LARGEST_GROUP * len(codes))


def may_be_time(column: NumberColumn) -> bool:
    """A column of dates, or of numbers that its name calls times."""
    if column.spec.kind == "date":
        return column.spec.unit != TIME_OF_DAY
    return not INSTANT_WORDS.isdisjoint(names.words_of(column.spec.name))


def is_in_order(values: Floats) -> bool:
    """Rising or falling."""
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
