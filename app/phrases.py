"""Messages that remember their counts and row numbers, so that those about a file's batches can be merged."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

from svmd.app.errors import Notice, ProblemError, listing

MAX_DISTINCT = 10_000  # a merged list stops counting here, which bounds its memory
_QUOTED_OR_ROW = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|(?<= at row )(\d+)""")


class Count(int):
    """It is summed over the batches."""


class RowNumber(int):
    """Counted from the start of the batch. The first batch that has one gives it."""


class RowTotal(int):
    """The number of rows in the batch."""


@dataclass
class RowList:
    """Row or line numbers. All are counted, but only the first `most` are kept."""

    first: list[int] = field(default_factory=list)
    count: int = 0
    most: int = 10

    def extend(self, numbers: Collection[int]) -> None:
        self.first += islice(numbers, self.most - len(self.first))
        self.count += len(numbers)

    def __len__(self) -> int:
        return self.count

    def __str__(self) -> str:
        return listing(self.first, self.most, count=self.count)


@dataclass(frozen=True)
class Distinct:
    """Values that several batches may share."""

    shown: dict[Any, object]  # by a key that tells them apart
    most: int = 10
    is_sorted: bool = False  # by key; otherwise by first appearance
    is_complete: bool = True

    def __str__(self) -> str:
        text = listing(self.shown.values(), self.most)
        return text if self.is_complete else f"{text} at least"


@dataclass(frozen=True)
class Phrases:
    items: "list[Phrase]"

    def __str__(self) -> str:
        return listing(self.items, separator="; ")


class Phrase(str):
    """`template`, formatted with `parts`. A part of none of this module's types is that of the first batch.

    Two phrases are merged if they have the same template and are `about` the same thing, such as a column.
    """

    template: str
    about: Hashable
    parts: dict[str, Any]

    def __new__(cls, template: str, about: Hashable = None, **parts: Any) -> Self:
        phrase = super().__new__(cls, template.format_map(parts))
        phrase.template, phrase.about, phrase.parts = template, about, parts
        return phrase

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)

    def notice(self, code: str) -> Notice:
        return Notice.model_construct(code=code, message=self)  # validation would copy it to a plain str


def affected_rows(count: int, n_rows: int, first: int) -> Phrase:
    template = "{count} of {n_rows} rows, first row {first}"
    return Phrase(template, count=Count(count), n_rows=RowTotal(n_rows), first=RowNumber(first))


class MergedWarnings:
    """The warnings of a file's batches, as they would be for the file of `n_rows` rows."""

    def __init__(self, n_rows: int) -> None:
        self._n_rows = n_rows
        self._messages: dict[tuple[str, Hashable], str] = {}

    def add(self, warnings: Iterable[Notice], first_row: int = 0) -> None:
        for warning in warnings:
            key, message = (warning.code, _key(warning.message)), self._placed(warning.message, first_row)
            self._messages[key] = _merged(self._messages[key], message) if key in self._messages else message

    def notices(self) -> list[Notice]:
        return [Notice(code=code, message=str(message)) for (code, _), message in self._messages.items()]

    def _placed(self, part: Any, first_row: int) -> Any:
        match part:
            case RowNumber():
                return RowNumber(first_row + part)
            case RowTotal():
                return RowTotal(self._n_rows)
            case RowList():
                return replace(part, first=[first_row + row for row in part.first])
            case Phrases():
                return Phrases([self._placed(item, first_row) for item in part.items])
            case Phrase():
                parts = {name: self._placed(inner, first_row) for name, inner in part.parts.items()}
                return Phrase(part.template, part.about, **parts)
        return part


def _key(message: str) -> Hashable:
    return (message.template, message.about) if isinstance(message, Phrase) else message


def _merged(earlier: Any, later: Any) -> Any:
    match earlier:
        case Count():
            return Count(earlier + later)
        case RowList():
            first = (earlier.first + later.first)[: earlier.most]
            return replace(earlier, first=first, count=earlier.count + later.count)
        case Distinct():
            shown = earlier.shown | {
                key: text for key, text in later.shown.items() if key not in earlier.shown
            }
            keys = islice(sorted(shown) if earlier.is_sorted else shown, MAX_DISTINCT)
            is_complete = earlier.is_complete and len(shown) <= MAX_DISTINCT
            return replace(earlier, shown={key: shown[key] for key in keys}, is_complete=is_complete)
        case Phrases():
            items = {_key(item): item for item in earlier.items}
            for item in later.items:
                items[_key(item)] = _merged(items[_key(item)], item) if _key(item) in items else item
            return Phrases(list(items.values()))
        case Phrase():
            parts = {name: _merged(inner, later.parts[name]) for name, inner in earlier.parts.items()}
            return Phrase(earlier.template, earlier.about, **parts)
    return earlier


@contextmanager
def rows_from(first_row: int) -> Iterator[None]:
    """An error "at row" N of the batch that starts at `first_row` is given its row in the file."""
    try:
        yield
    except ProblemError as error:
        if first_row and (problem := error.problem).row is not None:
            problem.row += first_row
            problem.detail = _QUOTED_OR_ROW.sub(
                lambda match: str(first_row + int(match[1])) if match[1] else match[0], problem.detail
            )
            error.args = (problem.detail,)
        raise
