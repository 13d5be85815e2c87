"""Reads JSON Lines, an array of objects, or pandas' `columns`, `index` and `split` layouts."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from svmd.app.data.readers.charset import read_text
from svmd.app.data.readers.formats import JSON_COMMENT
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.batching import Batching
from svmd.app.data.tables.nesting import check_json_nesting, too_deep
from svmd.app.data.tables.records import tables_from_records
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.errors import Notice, ProblemError, counted, quote
from svmd.app.settings import Settings

SPACE = re.compile(r"\s*")
SEPARATOR = re.compile(r"\s*,?\s*")
DECODER = json.JSONDecoder()


def read_jsonl(path: Path, options: FileOptions, settings: Settings, batching: Batching) -> Iterable[Table]:
    batches, warnings = read_objects(path, options, settings, batching)
    try:
        tables = tables_from_records(batches, settings, "file", batching)
    except UnicodeEncodeError:
        raise unreadable(r"A string holds half of a surrogate pair, such as \ud83d. Remove it.") from None
    return batching.view(lambda: (replace(table, warnings=table.warnings + warnings) for table in tables))


def read_objects(
    path: Path, options: FileOptions, settings: Settings, batching: Batching
) -> tuple[Iterator[Iterator[dict[str, Any]]], list[Notice]]:
    """Batches with an object for each row. They can be iterated once."""
    texts, warnings = read_text(path, options.encoding, batching)
    blocks = batching.view(lambda: map(_without_comments, texts))
    if count := sum(count for _, count in blocks):
        message = f"Skipped {counted(count, 'line')} of comments or Markdown fences, which are not JSON."
        warnings.append(Notice(code="notes_skipped", message=message))
    cursor = _Cursor(text for text, _ in blocks)
    objects = _objects(cursor, settings)
    first_two = list(islice(objects, 2))
    if not first_two:
        raise ProblemError(
            "empty_file", "The file holds no JSON object. Give one for each row.", field="file"
        )
    unwrapped = _unwrap(first_two[0]) if len(first_two) == 1 else None
    rows, unwrapping = unwrapped or (chain(first_two, objects), [])
    return (batch for _, batch in groupby(rows, lambda _: cursor.n_blocks)), warnings + unwrapping


def _without_comments(text: str) -> tuple[str, int]:
    """Blanks and counts comments and Markdown fences. No line of valid JSON starts like them."""
    if "\n" not in text:  # lines that end in CR must be counted too
        text = text.replace("\r", "\n")
    if not any(mark in text for mark in "#/`~"):  # the search is slow, and long lists of numbers have none
        return text, 0
    return JSON_COMMENT.subn("", text)


class _Cursor:
    """A position in a text that arrives in blocks of whole lines. Earlier lines are discarded."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._first_line = blocks, 1
        self.text, self.position, self.n_blocks = next(blocks), 0, 1

    def line(self, position: int | None = None) -> int:
        return self._first_line + self.text.count("\n", 0, self.position if position is None else position)

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def skip(self, pattern: re.Pattern[str]) -> None:
        while (end := _after(pattern, self.text, self.position)) == len(self.text) and self.extend():
            pass
        self.position = end

    def extend(self) -> bool:
        """Doubles the text ahead, so that a long value is decoded few times. False at the end of the file."""
        more, n_wanted = [], len(self.text) - self.position
        for block in self._blocks:
            more.append(block)
            if (n_wanted := n_wanted - len(block)) < 0:
                break
        if more:
            start = self.text.rfind("\n", 0, self.position) + 1
            self._first_line, self.n_blocks = self.line(start), self.n_blocks + len(more)
            self.text, self.position = "".join([self.text[start:], *more]), self.position - start
        return bool(more)


def _objects(cursor: _Cursor, settings: Settings) -> Iterator[dict[str, Any]]:
    """Decodes one object at a time, because decoding the whole file at once would hold the GIL."""
    cursor.skip(SPACE)
    in_array, row = cursor.peek() == "[", 0
    cursor.position += in_array
    cursor.skip(SPACE)
    while (mark := cursor.peek()) and not (in_array and mark == "]"):
        value, end = _decode(cursor, row, settings)
        if not isinstance(value, dict):
            detail = (
                f"Row {row}, on line {cursor.line()}, is not a JSON object. "
                'Give each row as {"column": value, …}.'
            )
            raise unreadable(detail, row)
        yield value
        cursor.position, row = end, row + 1
        cursor.skip(SEPARATOR)
    if in_array:
        line = cursor.line()
        cursor.position += len(mark)
        cursor.skip(SPACE)
        if not mark or cursor.peek():
            detail = f"The JSON array is cut short, or more follows it, on line {line}."
            raise unreadable(f"{detail} Send one whole array, or an object on each line.")


def _decode(cursor: _Cursor, row: int, settings: Settings) -> tuple[Any, int]:
    text, position = cursor.text, cursor.position
    try:
        value, end = DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        if error.pos == len(text) and cursor.extend():
            return _decode(cursor, row, settings)
        fault = f"is not valid JSON: {error.msg} (line {cursor.line(error.pos)}, character {error.colno})"
    except ValueError:
        fault = f"has too long a number (line {cursor.line()})"
    except RecursionError:
        raise too_deep(settings, "file", row) from None
    else:
        if text.count("[", position, end) + text.count("{", position, end) > settings.max_nesting:
            check_json_nesting(text[position:end].encode(errors="replace"), settings, "file", row)
        return value, end
    raise unreadable(f"Row {row} {fault}. Correct it, or give format if the file is not JSON.", row)


def _unwrap(whole: dict[str, Any]) -> tuple[Iterator[dict[str, Any]], list[Notice]] | None:
    """The rows of a file's only object, if it is a table in one of pandas' layouts or wraps one."""
    names, data, parts = whole.get("columns"), whole.get("data"), list(whole.values())
    if _is_list_of(names, str) and _is_list_of(data, list):
        return _named_rows(whole["columns"], whole["data"]), []
    list_keys = [name for name, part in whole.items() if _is_list_of(part, dict)]
    if len(list_keys) == 1:
        message = f"The rows were taken from {quote(list_keys[0])}, and the rest of the file was left out."
        warnings = [Notice(code="rows_unwrapped", message=message)] if len(whole) > 1 else []
        return iter(whole[list_keys[0]]), warnings
    if _is_list_of(parts, list) and len(set(map(len, parts))) == 1:
        return (dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)), []
    if not _is_list_of(parts, dict):
        return None
    if all(map(str.isdigit, whole)) and not all(map(str.isdigit, parts[0])):  # keyed by row number
        return iter(parts), []
    if all(part.keys() == parts[0].keys() for part in parts):
        return ({name: part[key] for name, part in whole.items()} for key in parts[0]), []
    return None


def _named_rows(names: list[str], rows: list[list[Any]]) -> Iterator[dict[str, Any]]:
    if len(set(names)) < len(names):
        raise unreadable("A name is repeated in columns. Give each column its own.")
    for row, values in enumerate(rows):
        if len(values) != len(names):
            detail = f"Row {row} has {len(values)} values for {len(names)} columns. Give one for each."
            raise ProblemError("ragged_rows", detail, field="file", row=row)
        yield dict(zip(names, values, strict=True))


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position
