"""Cuts a long JSON list or object into pieces at its own commas, without parsing it."""

import re
from dataclasses import dataclass

import numpy as np

from svmd.app.data.tables.nesting import STEPS

PIECE_BYTES = 64 << 10
IS_PUNCTUATION = bytes(byte in b'"[]{},' for byte in range(256))
# What may come before a list or an object: in a list, and in an object.
BEFORE_ITEM = re.compile(rb"[ \t\r\n]*(?=[\[{])")
BEFORE_MEMBER = re.compile(rb'[ \t\r\n]*"[^"]*"[ \t\r\n]*:[ \t\r\n]*(?=[\[{])')


@dataclass(frozen=True)
class Piece:
    """Some items of a list or members of an object, with no comma at either end."""

    start: int
    end: int
    inner: int | None  # if it is a single long list or object, where that opens


class Cutter:
    def __init__(self, text: bytes, piece_bytes: int) -> None:
        self._text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")  # keeps every position
        self._piece_bytes = piece_bytes

    def cut(self, opening: int, limit: int) -> list[Piece]:
        """The last piece ends at the closing bracket, or at `limit` if there is none."""
        before = BEFORE_ITEM if self._text[opening] == ord("[") else BEFORE_MEMBER
        spans = [(opening + 1, opening + 1)]
        for number, end in enumerate(self._boundaries(opening, limit)):
            if number == 0 or end - spans[-1][0] <= self._piece_bytes:
                spans[-1] = spans[-1][0], end
            else:
                spans.append((spans[-1][1] + 1, end))
        # A span that is longer than a block has no comma of this container in it.
        found = (
            before.match(self._text, start, end) if end - start > self._piece_bytes else None
            for start, end in spans
        )
        return [
            Piece(*span, match.end() if match else None) for span, match in zip(spans, found, strict=True)
        ]

    def _boundaries(self, opening: int, limit: int) -> list[int]:
        """The first and last of the container's own commas in each block of text, and then its end."""
        boundaries: list[int] = []
        depth, in_string = 0, False
        for start in range(opening, limit, self._piece_bytes):
            block = self._text[start : min(start + self._piece_bytes, limit)]
            positions = np.frombuffer(block.translate(IS_PUNCTUATION), np.bool_).nonzero()[0]
            if not len(positions):
                continue
            marks = np.frombuffer(block, np.uint8)[positions]
            quoted = np.logical_xor.accumulate(marks == ord('"')) ^ in_string
            depths = depth + np.cumsum(STEPS[marks] * ~quoted, dtype=np.int32)
            closed = (depths == 0).nonzero()[0]
            is_comma = (marks == ord(",")) & (depths == 1) & ~quoted
            commas = start + positions[is_comma[: closed[0] if len(closed) else None].nonzero()[0]]
            boundaries += sorted({*commas[:1].tolist(), *commas[-1:].tolist()})
            if len(closed):
                return [*boundaries, start + int(positions[closed[0]])]
            depth, in_string = depths[-1], quoted[-1]
        return [*boundaries, limit]
