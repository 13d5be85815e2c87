"""How deeply lists and objects may nest. Parsers and writers recurse, so it is measured without them."""

import numpy as np

from app.errors import ProblemError
from app.settings import Settings

BLOCK_BYTES = 1 << 20
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
STEPS = np.zeros(256, np.int8)
STEPS[list(b"[{")], STEPS[list(b"]}")] = 1, -1


def check_json_nesting(
    data: bytes, settings: Settings, field: str | None = None, row: int | None = None
) -> None:
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(None, NOT_STRUCTURE)
    if marks.count(b"[") + marks.count(b"{") <= settings.max_nesting:
        return
    depth, in_string = 0, False
    for start in range(0, len(marks), BLOCK_BYTES):
        block = np.frombuffer(marks[start : start + BLOCK_BYTES], np.uint8)
        quoted = np.logical_xor.accumulate(block == ord('"')) ^ in_string
        depths = depth + np.cumsum(STEPS[block] * ~quoted)
        if depths.max() > settings.max_nesting:
            raise too_deep(settings, field, row)
        depth, in_string = depths[-1], quoted[-1]


def too_deep(settings: Settings, field: str | None = None, row: int | None = None) -> ProblemError:
    subject = f"Row {row}" if row is not None else f"The {field or 'body'}"
    detail = (
        f"{subject} nests lists and objects more than {settings.max_nesting} deep. "
        "Give each inner value a column of its own, or raise SVMD_MAX_NESTING."
    )
    return ProblemError("nested_too_deeply", detail, field=field, row=row)
