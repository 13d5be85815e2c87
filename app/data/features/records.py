"""A fast path for JSON records that need no parsing, which is most one-row predictions."""

from collections.abc import Sequence

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.numbers import MAX_FLOAT
from svmd.app.data.features.encoding import Encoding
from svmd.app.data.features.interface import Prepared, Record
from svmd.app.data.features.limits import check_cells
from svmd.app.data.tables.batched_list import BatchedList
from svmd.solver.matrices import Floats

PLAIN = frozenset({float, int})


def plain_numbers(records: Sequence[Record], columns: list[str]) -> Floats | None:
    """The records as a matrix, or None if any cell is absent or is not a finite JSON number."""
    if isinstance(records, BatchedList):
        blocks = []
        for batch in records.batches():
            if (block := plain_numbers(batch, columns)) is None:
                return None
            blocks.append(block)
        return np.concatenate(blocks)
    try:
        cells = [record[name] for record in records for name in columns]
        if not (PLAIN.issuperset(map(type, cells)) and sum(map(abs, cells)) < MAX_FLOAT):
            return None
    except (KeyError, OverflowError):
        return None
    return np.array(cells, np.float64).reshape(len(records), len(columns))


class PlainRecords:
    """Prepares records of JSON numbers, and of categories that are spelt as they were in training."""

    def __init__(self, encoding: Encoding, max_cells: int) -> None:
        self._numbers, self._width, self._max_cells = encoding.numbers, encoding.starts[-1], max_cells
        self._applies = not (encoding.sparse or encoding.numbers.dates or encoding.numbers.vectors)
        self._features: list[tuple[str, dict[str, int]]] = []  # by column, each spelling's feature
        for part, start in zip(encoding.indicators if self._applies else [], encoding.starts, strict=False):
            spellings = part.levels + part.rare
            indices = zip(spellings, part.indices(spellings), strict=True)
            self._features.append((part.name, {text: start + at for text, at in indices if at is not None}))

    def prepare(self, records: list[Record]) -> Prepared | None:
        """Returns None if the records need the general path."""
        if not self._applies or (X := plain_numbers(records, self._numbers.names)) is None:
            return None
        places = (
            row * self._width + features[cell_text(record[name])]
            for row, record in enumerate(records if self._features else ())
            for name, features in self._features
        )
        try:
            ones = np.fromiter(places, np.intp, len(X) * len(self._features))
        except KeyError:
            return None
        check_cells(len(X), len(X) * self._width, self._max_cells)
        scaled, _, outliers = self._numbers.prepare(X)
        if not self._features:
            return scaled, outliers
        prepared = np.zeros((len(X), self._width))
        prepared[:, : X.shape[1]] = scaled
        prepared.put(ones, 1)
        return prepared, outliers
