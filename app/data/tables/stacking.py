"""Groups a wide table's columns, because a Polars call takes about 0.1 ms however short the column is."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import polars as pl

BATCH_CELLS = 1 << 17


def stackable(columns: Sequence[pl.Series]) -> Iterator[list[int]]:
    """The positions of columns of one type: as many as hold BATCH_CELLS cells, and at least one."""
    by_type = defaultdict(list)
    for position, column in enumerate(columns):
        by_type[column.dtype].append(position)
    for positions in by_type.values():
        step = max(1, BATCH_CELLS // max(1, len(columns[0])))
        for start in range(0, len(positions), step):
            yield positions[start : start + step]


def map_cells(convert: Callable[[pl.Series], pl.Series], columns: Sequence[pl.Series]) -> list[pl.Series]:
    """`convert` of each column. Its result for a cell must not depend on the other cells."""
    converted = list(columns)
    for positions in stackable(columns):
        height = len(columns[0])
        stacked = convert(stack([columns[position] for position in positions]))
        for at, position in enumerate(positions):
            converted[position] = stacked.slice(at * height, height)
    return converted


def stack(columns: Sequence[pl.Series]) -> pl.Series:
    """The columns end to end."""
    return pl.concat(columns, rechunk=len(columns) > 1)
