"""Records whose cells need no interpreting, read at once and not column by column."""

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.features.encoding import Encoding
from svmd.app.data.features.interface import Prepared, Record
from svmd.app.data.features.limits import check_cells
from svmd.solver.matrices import Floats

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


class PlainRecords:
    """Prepares records of JSON numbers, and of categories that are spelt as they were in training."""

    def __init__(self, encoding: Encoding, max_cells: int) -> None:
        self._numbers, self._width, self._max_cells = encoding.numbers, encoding.starts[-1], max_cells
        self._applies = not (encoding.sparse or encoding.numbers.dates)
        self._features: list[tuple[str, dict[str, int]]] = []  # of each column's spellings
        for part, start in zip(encoding.indicators if self._applies else [], encoding.starts, strict=False):
            spellings = part.levels + part.rare
            places = zip(spellings, part.indices(spellings), strict=True)
            self._features.append((part.name, {text: start + at for text, at in places if at is not None}))

    def prepare(self, records: list[Record]) -> Prepared | None:
        """None for any other records."""
        if not self._applies or (X := plain_numbers(records, self._numbers.names)) is None:
            return None
        try:
            ones = [
                row * self._width + features[cell_text(record[name])]
                for row, record in enumerate(records)
                for name, features in self._features
            ]
        except KeyError:
            return None
        check_cells(len(X), len(X) * self._width, self._max_cells)
        scaled, _, far = self._numbers.prepare(X)
        if not ones:
            return scaled, far
        prepared = np.zeros((len(X), self._width))
        prepared[:, : X.shape[1]] = scaled
        prepared.put(ones, 1)
        return prepared, far
