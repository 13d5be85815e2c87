"""Turns predicted rows into text, in which form they wait in the buffer and are stored."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat, starmap
from operator import attrgetter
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


_other_answers = attrgetter("decision_values", "inside_margin", "probabilities", "lower", "upper")


class Chunk(NamedTuple):
    """Rows of one request. A line holds a `stored_id`, an answer and a row, with tabs between."""

    model_id: str
    n_rows: int
    text: bytes


def to_chunks(
    model_id: str, ids: Sequence[str], rows: Iterable[Any], answers: Answers, labels: Sequence[Any] | None
) -> Iterator[Chunk]:
    """`labels` turns the positions in `answers.predictions` into what was served."""
    lines, size = [], 0
    for line in starmap(_line, zip(ids, _each_answer(answers, labels), rows, strict=True)):
        lines.append(line)
        size += len(line)
        if len(lines) == CHUNK_ROWS or size >= CHUNK_BYTES:
            yield Chunk(model_id, len(lines), b"\n".join(lines))
            lines, size = [], 0
    if lines:
        yield Chunk(model_id, len(lines), b"\n".join(lines))


def one_row_chunk(
    model_id: str, row_id: str, row: Any, answers: Answers, labels: Sequence[Any] | None
) -> Chunk:
    """What `to_chunks` gives for a single row, without the loops, which cost more than the row's JSON."""
    prediction = answers.predictions.item()
    value, inside, probabilities, lower, upper = _other_answers(answers)
    answer = (
        labels[prediction] if labels else prediction,
        None if value is None else value.item(),
        None if inside is None else inside.item(),
        None if probabilities is None else probabilities[0].tolist(),
        None if lower is None else lower.item(),
        None if upper is None else upper.item(),
    )
    return Chunk(model_id, 1, _line(row_id, answer, row))


def stored_id(row_id: str) -> str:
    """With JSON's escapes, because Postgres cannot store a NUL."""
    return orjson.dumps(row_id)[1:-1].decode()


def sent_id(stored: str) -> str:
    row_id: str = orjson.loads(f'"{stored}"')
    return row_id


def _each_answer(answers: Answers, labels: Sequence[Any] | None) -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(answers.predictions), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        predictions = answers.predictions[part].tolist()
        yield from zip(
            map(labels.__getitem__, predictions) if labels else predictions,
            *[
                repeat(None) if values is None else values[part].tolist()
                for values in _other_answers(answers)
            ],
            strict=False,
        )


def _line(row_id: str, answer: tuple[Any, ...], row: Any) -> bytes:
    try:
        cells = orjson.dumps(row, default=str)
    except orjson.JSONEncodeError:  # an integer beyond 64 bits
        cells = json.dumps(row, default=str).encode()
    return b"\t".join((orjson.dumps(row_id)[1:-1], orjson.dumps(answer), cells))
