"""A delimited file in batches: first as blocks of lines, and then as frames of records."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from svmd.app.data.readers.dialect import LIST_SAMPLE_BYTES, MIN_SAMPLE_ROWS
from svmd.app.data.tables.batching import Batching
from svmd.app.phrases import RowList

# A quoted cell may run on into later blocks. If it is not closed within this size, its quote is text.
MAX_QUOTED_BYTES = 8 << 20


class Block(NamedTuple):
    data: bytes  # UTF-8 whose lines all end in LF
    first_line: int = 1
    comments: Sequence[int] = ()  # the lines that were blanked

    def lines(self) -> pl.DataFrame:
        """A frame with the columns `line`, the number in the file, and `text`."""
        if self.first_line == 1:
            return pl.read_lines(self.data, name="text", row_index_name="line", row_index_offset=1)
        # The empty line stops Polars from reading the first bytes as a magic number.
        data, offset = b"\n" + self.data, self.first_line - 1
        return pl.read_lines(data, name="text", row_index_name="line", row_index_offset=offset).slice(1)

    def followed_by(self, other: "Block") -> "Block":
        return Block(self.data + other.data, self.first_line, [*self.comments, *other.comments])


def head(blocks: Iterable[Block]) -> bytes:
    """The start of the file: enough blocks for detecting its dialect."""
    pieces, n_bytes, n_lines = [], 0, 0
    for block in blocks:
        if n_bytes >= LIST_SAMPLE_BYTES and n_lines > 2 * MIN_SAMPLE_ROWS:
            break
        pieces.append(block.data)
        n_bytes, n_lines = n_bytes + len(block.data), n_lines + block.data.count(b"\n", 0, LIST_SAMPLE_BYTES)
    return b"".join(pieces)


class Frames:
    """Records with the columns line and text, queried like one frame. Each query is a pass over them."""

    def __init__(self, frames: Iterable[pl.DataFrame], batching: Batching) -> None:
        self._frames, self._batching = frames, batching

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return iter(self._frames)

    def filter(self, *conditions: pl.Expr) -> "Frames":
        return Frames(
            self._batching.view(lambda: (each.filter(*conditions) for each in self)), self._batching
        )

    def slice(self, offset: int, length: int | None = None) -> "Frames":
        def sliced() -> Iterator[pl.DataFrame]:
            for first, frame in self._numbered():
                start = max(offset - first, 0)
                end = len(frame) if length is None else offset + length - first
                yield frame.slice(start, max(min(end, len(frame)) - start, 0))
                if length is not None and end <= len(frame):
                    return

        return Frames(self._batching.view(sliced), self._batching)

    def with_row_index(self) -> "Frames":
        def indexed() -> Iterator[pl.DataFrame]:
            return (frame.with_row_index("row", first) for first, frame in self._numbered())

        return Frames(self._batching.view(indexed), self._batching)

    def head(self, count: int) -> pl.DataFrame:
        return pl.concat(self.slice(0, count))

    def tail(self, count: int) -> pl.DataFrame:
        last: list[pl.DataFrame] = []
        for frame in self:
            last = [pl.concat([*last, frame.tail(count)]).tail(count)]
        return last[0]

    def count(self) -> int:
        return sum(map(len, self))

    def lines(self) -> RowList:
        places = RowList()
        for frame in self:
            places.extend(frame["line"])
        return places

    def _numbered(self) -> Iterator[tuple[int, pl.DataFrame]]:
        first = 0
        for frame in self:
            yield first, frame
            first += len(frame)
