"""Splits ARFF's rows and lists of values. As in Weka, commas, spaces and tabs all separate values."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from svmd.app.data.tables.table import DeclaredType
from svmd.app.errors import quote

QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
TOKEN = re.compile(rf"""{QUOTED}|[^\s,{{}}'"][^\s,{{}}]*+|\S""")
NOT_PLAIN = re.compile(r"""['"{}%\s]""")
ESCAPE = re.compile(r"\\([0-7]{1,3}|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)")
ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
MARKS = {"{", "}", ",", "'", '"'}  # a quote is a token by itself only if it is never closed
MALFORMED = "is no ARFF row. Close each quote and brace, and put quotes round values with spaces or commas"
WRONG_LENGTH = (
    "does not have one value for each attribute. Write ? for a missing one, "
    "and put quotes round values with spaces or commas"
)

Cells = list[str | None]


@dataclass(frozen=True)
class Attribute:
    name: str
    type: DeclaredType | None  # None if it is nominal
    values: dict[str, None]  # a nominal one's, in order
    date_pattern: str = ""


class RowError(Exception):
    """Its text completes a sentence about the row."""


class RowReader:
    def __init__(self, attributes: list[Attribute]) -> None:
        self._attributes, self._width = attributes, len(attributes)
        self._nominal = [(at, each) for at, each in enumerate(attributes) if each.type is None]
        # What a sparse row means by leaving a value out. Weka's date 0 would be 1970.
        self._omitted = [None if each.type == "date" else next(iter(each.values), "0") for each in attributes]

    def read(self, line: str) -> tuple[Cells, float]:
        """The row's cells and its weight."""
        cells: Cells
        if not NOT_PLAIN.search(line) and line.count(",") == self._width - 1:
            cells, weight = [None if text in ("", "?") else text for text in line.split(",")], 1.0
        else:
            tokens = (match[0] for match in TOKEN.finditer(line))
            cells, rest = self._sparse(tokens) if line[0] == "{" else self._dense(tokens)
            weight = _weight(rest)
        for at, attribute in self._nominal:
            if (cell := cells[at]) is not None and cell not in attribute.values:
                raise RowError(
                    f"holds a value, {quote(cell)}, that {quote(attribute.name)} does not list. "
                    "Add it to the @attribute line"
                )
        return cells, weight

    def _dense(self, tokens: Iterator[str]) -> tuple[Cells, list[str]]:
        """The cells, and the tokens after them."""
        cells: Cells = []
        after_comma = True
        for token in tokens:
            if token == ",":
                cells += [None] * after_comma
            elif token in MARKS:
                raise RowError(WRONG_LENGTH if token == "{" else MALFORMED)
            elif token[0] == "%" and not after_comma:
                break
            elif len(cells) == self._width - 1 and self._runs_into_comment(token):
                return [*cells, _cell(token.partition("%")[0])], []
            else:
                cells.append(_cell(token))
            after_comma = token == ","
            if len(cells) == self._width:
                return cells, _before_comment(tokens)
        cells += [None] * after_comma
        if len(cells) != self._width:
            raise RowError(WRONG_LENGTH)
        return cells, []

    def _runs_into_comment(self, token: str) -> bool:
        """Whether the last value has a comment straight after it. Unquoted, 50% is still a value."""
        last = self._attributes[-1]
        if "%" not in token or token[0] in "'\"" or last.type == "string":
            return False
        return token not in last.values if last.type is None else not token.endswith("%")

    def _sparse(self, tokens: Iterator[str]) -> tuple[Cells, list[str]]:
        cells = self._omitted.copy()
        next(tokens)
        for index in tokens:
            if index == "}":
                return cells, _before_comment(tokens)
            if index != ",":
                if (value := next(tokens, "}")) in MARKS or not re.fullmatch("[0-9]{1,9}", index):
                    break
                if int(index) >= self._width:
                    raise RowError(f"has the index {index}, but the attributes are 0 to {self._width - 1}")
                cells[int(index)] = _cell(value)
        raise RowError("is no sparse ARFF row. Write it as {0 1.5, 3 'b c'}")


def read_list(text: str) -> list[str] | None:
    """The values in the text that follows an opening brace, or None if it is malformed."""
    values: list[str] = []
    for line in text.split("\n"):
        for match in TOKEN.finditer(line):
            if (token := match[0]) == "}":
                return values
            if token[0] == "%" and line[match.end() : match.end() + 1] not in (",", "}"):
                break  # a comment, where {%, ppm} has a value
            if token != ",":
                if token in MARKS:
                    return None
                values.append(unquote(token))
    return None


def unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return ESCAPE.sub(_unescape, token[1:-1])


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    return chr(int(code[1:], 16)) if len(code) > 1 else ESCAPED.get(code, code)


def _cell(token: str) -> str | None:
    return None if token in ("", "?") else unquote(token)


def _before_comment(tokens: Iterator[str]) -> list[str]:
    rest: list[str] = []
    for token in tokens:
        if token[0] == "%" or len(rest) > 3:  # a weight has three tokens
            break
        if token != ",":
            rest.append(token)
    return rest


def _weight(rest: list[str]) -> float:
    if not rest:
        return 1.0
    if rest[0] != "{":
        raise RowError(WRONG_LENGTH)
    try:
        weight = float(rest[1]) if rest[2:] == ["}"] else math.nan
    except ValueError:
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise RowError("has a weight that is not a number of 0 or more. Write it as {0.5}")
    return weight
