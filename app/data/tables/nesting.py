"""Limits how deeply JSON may nest. Parsers recurse, so the depth is measured on the bytes beforehand."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

BLOCK_BYTES = 1 << 20
MAX_FIELDS = 1000  # far more than any request has
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}:'))
STEPS = np.zeros(256, np.int8)
STEPS[list(b"[{")], STEPS[list(b"]}")] = 1, -1


def check_json_nesting(
    data: bytes, settings: Settings, field: str | None = None, row: int | None = None
) -> None:
    for depths, _ in _scan(_punctuation(data)):
        if depths.max() > settings.max_nesting:
            raise too_deep(settings, field, row)


def check_json_body(data: bytes, settings: Settings) -> None:
    """Also limits top-level fields: pydantic builds an error for each unknown one, even for millions."""
    punctuation, n_fields = _punctuation(data), 0
    if (
        punctuation.count(b"[") + punctuation.count(b"{") <= settings.max_nesting
        and punctuation.count(b":") <= MAX_FIELDS
    ):
        return
    for depths, is_colon in _scan(punctuation):
        if depths.max() > settings.max_nesting:
            raise too_deep(settings)
        n_fields += int(np.count_nonzero(is_colon & (depths == 1)))
        if n_fields > MAX_FIELDS:
            detail = f"The body has over {MAX_FIELDS} fields. Send rows as a list, in 'records' or 'X'."
            raise ProblemError("unknown_field", detail)


def _punctuation(data: bytes) -> bytes:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    return data.translate(None, NOT_STRUCTURE)


def _scan(punctuation: bytes) -> Iterator[tuple[NDArray[np.int64], NDArray[np.bool_]]]:
    """Yields, block by block, the depth at each character and whether it is the colon after a key."""
    depth, in_string = 0, False
    for start in range(0, len(punctuation), BLOCK_BYTES):
        block = np.frombuffer(punctuation[start : start + BLOCK_BYTES], np.uint8)
        quoted = np.logical_xor.accumulate(block == ord('"')) ^ in_string
        depths = depth + np.cumsum(STEPS[block] * ~quoted, dtype=np.int64)
        yield depths, (block == ord(":")) & ~quoted
        depth, in_string = depths[-1], quoted[-1]


def too_deep(settings: Settings, field: str | None = None, row: int | None = None) -> ProblemError:
    subject = f"Row {row}" if row is not None else f"The {field or 'body'}"
    detail = (
        f"{subject} nests lists and objects more than {settings.max_nesting} deep. "
        "Give each inner value a column of its own, or raise SVMD_MAX_NESTING."
    )
    return ProblemError("nested_too_deeply", detail, field=field, row=row)
