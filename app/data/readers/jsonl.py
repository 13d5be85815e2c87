"""Reads JSON Lines, an array of objects, or pandas' `columns`, `index` and `split` layouts."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from svmd.app.data.readers.charset import decode
from svmd.app.data.readers.formats import JSON_COMMENT
from svmd.app.data.readers.messages import unreadable
from svmd.app.data.tables.nesting import check_json_nesting, too_deep
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.errors import Notice, ProblemError, counted, quote
from svmd.app.settings import Settings

SPACE = re.compile(r"\s*")
SEPARATOR = re.compile(r"\s*,?\s*")
DECODER = json.JSONDecoder()


def read_jsonl(path: Path, options: FileOptions, settings: Settings) -> Table:
    rows, warnings = read_objects(path, options, settings)
    try:
        table = table_from_records(rows, settings, field="file")
    except UnicodeEncodeError:
        raise unreadable(r"A string holds half of a surrogate pair, such as \ud83d. Remove it.") from None
    table.warnings.extend(warnings)
    return table


def read_objects(
    path: Path, options: FileOptions, settings: Settings
) -> tuple[Iterator[dict[str, Any]], list[Notice]]:
    """An object for each row."""
    text, warnings = decode(path.read_bytes(), options.encoding)
    text, skipped = _without_comments(text)
    objects = _objects(text, settings)
    first_two = list(islice(objects, 2))
    if not first_two:
        raise ProblemError(
            "empty_file", "The file holds no JSON object. Give one for each row.", field="file"
        )
    unwrapped = _unwrap(first_two[0]) if len(first_two) == 1 else None
    rows, unwrapping = unwrapped or (chain(first_two, objects), [])
    return rows, warnings + skipped + unwrapping


def _without_comments(text: str) -> tuple[str, list[Notice]]:
    """Blanks comments and Markdown fences, keeping line numbers. No line of valid JSON starts like them."""
    if not any(mark in text for mark in "#/`~"):  # the search is slow, and long lists of numbers have none
        return text, []
    text, count = JSON_COMMENT.subn("", text)
    message = f"Skipped {counted(count, 'line')} of comments or Markdown fences, which are not JSON."
    return text, [Notice(code="notes_skipped", message=message)] if count else []


def _objects(text: str, settings: Settings) -> Iterator[dict[str, Any]]:
    """Decodes one object at a time, because decoding the whole file at once would hold the GIL."""
    position = _after(SPACE, text, 0)
    in_array = text.startswith("[", position)
    position, row = _after(SPACE, text, position + in_array), 0
    while position < len(text) and not (in_array and text[position] == "]"):
        value, end = _decode(text, position, row, settings)
        if not isinstance(value, dict):
            detail = (
                f"Row {row}, on line {_line(text, position)}, is not a JSON object. "
                'Give each row as {"column": value, …}.'
            )
            raise unreadable(detail, row)
        yield value
        position, row = _after(SEPARATOR, text, end), row + 1
    if in_array and text[position:].strip() != "]":
        detail = f"The JSON array is cut short, or more follows it, on line {_line(text, position)}."
        raise unreadable(f"{detail} Send one whole array, or an object on each line.")


def _decode(text: str, position: int, row: int, settings: Settings) -> tuple[Any, int]:
    try:
        value, end = DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        fault = f"is not valid JSON: {error.msg} (line {error.lineno}, character {error.colno})"
    except ValueError:
        fault = f"has too long a number (line {_line(text, position)})"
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


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
