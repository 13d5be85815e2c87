"""Records that hold nothing but plain numbers, read at once and not column by column."""

import numpy as np

from app.preparation.interface import Record
from solver.matrices import Floats

LARGEST = 1e308
PLAIN = frozenset({float, int})


def plain_numbers(records: list[Record], columns: list[str]) -> Floats | None:
    """None if any cell is absent or needs interpreting."""
    try:
        cells = [record[name] for record in records for name in columns]
        if not (PLAIN.issuperset(map(type, cells)) and sum(map(abs, cells)) < LARGEST):
            return None
    except (KeyError, OverflowError):
        return None
    return np.array(cells, np.float64).reshape(len(records), len(columns))
