"""How much of a file a reader holds at once.

A reader is a series of passes over the file's batches, so a decision can depend on all of them. A file that
is read whole is a single batch, and goes through the same code.
"""

import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Batching:
    """Both methods return batches that can be iterated any number of times."""

    n_bytes: int | None = None  # of the file, roughly, in each batch. None is the whole file

    def store(self, batches: Iterable[Item]) -> Iterable[Item]:
        """Computes the batches now."""
        return list(batches) if self.n_bytes is None else _Stored(batches)

    def view(self, compute: Callable[[], Iterable[Item]]) -> Iterable[Item]:
        """For batches that are cheap to compute again in each pass."""
        return list(compute()) if self.n_bytes is None else _Computed(compute)


WHOLE = Batching()


class _Stored(Generic[Item]):
    """In a temporary file that has no name, so that it is deleted however the process ends."""

    def __init__(self, batches: Iterable[Item]) -> None:
        self._file = TemporaryFile(prefix="svmd-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for batch in batches:
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self._end = self._file.tell()

    def __iter__(self) -> Iterator[Item]:
        position = 0
        while position < self._end:
            self._file.seek(position)  # another pass may have moved it
            batch = pickle.load(self._file)
            position = self._file.tell()
            yield batch


class _Computed(Generic[Item]):
    def __init__(self, compute: Callable[[], Iterable[Item]]) -> None:
        self._compute = compute

    def __iter__(self) -> Iterator[Item]:
        return iter(self._compute())


def marking_last(batches: Iterable[Item]) -> Iterator[tuple[Item, bool]]:
    """Each batch, and whether it is the last."""
    held: list[Item] = []
    for batch in batches:
        if held:
            yield held.pop(), False
        held.append(batch)
    if held:
        yield held.pop(), True
