"""Turns predicted rows into text, in which form they wait in the buffer and are stored."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import orjson

from svmd.app.data.tables.labels import Label
from svmd.app.learning.tasks.answers import Answers

CHUNK_ROWS = 2000
CHUNK_BYTES = 1 << 20


class Answer(NamedTuple):
    """What was served for a row. A field that the model lacks is None."""

    prediction: Label
    decision_value: float | None
    inside_margin: bool | None
    probabilities: list[float] | None
    lower: float | None
    upper: float | None


class Chunk(NamedTuple):
    """Rows of one request. Each line holds an id, an answer and a row, as JSON with tabs between."""

    model_id: str
    n_rows: int
    text: bytes


class Entry(NamedTuple):
    id: str
    answer: str
    row: str
    n_bytes: int


def to_chunks(
    model_id: str, ids: Sequence[str], rows: Iterable[Any], answers: Answers, labels: Sequence[Any] | None
) -> Iterator[Chunk]:
    """`labels` turns the positions in `answers.predictions` into what was served."""
    lines, size = [], 0
    for row_id, answer, row in zip(ids, _each_answer(answers, labels), rows, strict=True):
        lines.append(b"%b\t%b\t%b" % (orjson.dumps(row_id), orjson.dumps(answer), _row_json(row)))
        size += len(lines[-1])
        if len(lines) == CHUNK_ROWS or size >= CHUNK_BYTES:
            yield Chunk(model_id, len(lines), b"\n".join(lines))
            lines, size = [], 0
    if lines:
        yield Chunk(model_id, len(lines), b"\n".join(lines))


def entries_of(chunk: Chunk) -> Iterator[Entry]:
    for line in chunk.text.split(b"\n"):
        quoted_id, answer, row = line.decode().split("\t")
        yield Entry(quoted_id[1:-1], answer, row, len(line))


def stored_id(row_id: str) -> str:
    """With JSON's escapes, because Postgres cannot store a NUL."""
    return orjson.dumps(row_id)[1:-1].decode()


def sent_id(stored: str) -> str:
    row_id: str = orjson.loads(f'"{stored}"')
    return row_id


def _each_answer(answers: Answers, labels: Sequence[Any] | None) -> Iterator[tuple[Any, ...]]:
    others = (
        answers.decision_values,
        answers.inside_margin,
        answers.probabilities,
        answers.lower,
        answers.upper,
    )
    for start in range(0, len(answers.predictions), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        predictions = answers.predictions[part].tolist()
        yield from zip(
            predictions if labels is None else map(labels.__getitem__, predictions),
            *[repeat(None) if values is None else values[part].tolist() for values in others],
            strict=False,
        )


def _row_json(row: Any) -> bytes:
    try:
        return orjson.dumps(row, default=str)
    except orjson.JSONEncodeError:  # an integer beyond 64 bits
        return json.dumps(row, default=str).encode()
