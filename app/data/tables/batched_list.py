"""Long lists of a request, held in batches. As Python objects, short rows take 30 times their JSON."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
# Numbers, or a function that parses the items
Batch: TypeAlias = NDArray[np.float64] | Callable[[], list[Any]]


class BatchedList(Sequence[Any]):
    """Stands in for a list, and builds Python objects for one batch at a time. Each pass parses again."""

    def __init__(self) -> None:
        self._batches: list[Batch] = []
        self._starts = [0]

    def add(self, batch: Batch, length: int) -> None:
        self._batches.append(batch)
        self._starts.append(len(self) + length)

    def clear(self) -> None:
        self._batches, self._starts = [], [0]

    def batches(self) -> Iterator[list[Any]]:
        return map(_items, self._batches)

    def to_array(self) -> NDArray[np.float64] | None:
        """None unless the items are all numbers, or all rows of one length."""
        arrays = [batch for batch in self._batches if isinstance(batch, np.ndarray)]
        if len(arrays) < len(self._batches) or len({array.shape[1:] for array in arrays}) != 1:
            return None
        return np.concatenate(arrays)

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches())

    def __getitem__(self, index: Any) -> Any:
        """Takes an integer, not a slice."""
        index = range(len(self))[index]
        number = bisect_right(self._starts, index) - 1
        return _items(self._batches[number])[index - self._starts[number]]


def batches_of(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return items.batches() if isinstance(items, BatchedList) else iter([items])


def _items(batch: Batch) -> list[Any]:
    items: list[Any] = batch.tolist() if isinstance(batch, np.ndarray) else batch()
    return items
