"""Resolves ambiguous values such as 1,234 and 01/02/2024. A locale is a decimal mark or a date order.

The first of these that decides is used: the file option, the column's other values, the other columns, the
training data, the usual default. If none does, or they conflict, the result is an `ambiguous_value` error.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell
from svmd.app.data.columns.dates import EPOCH, read_date
from svmd.app.data.columns.numbers import read_number
from svmd.app.errors import Notice, ProblemError, quote

ValueKind: TypeAlias = Literal["numeric", "date"]

READERS: dict[ValueKind, Callable[[str], Cell]] = {"numeric": read_number, "date": read_date}
OPTIONS: dict[ValueKind, str] = {"numeric": "decimal", "date": "date_order"}
LOCALES: dict[ValueKind, frozenset[str]] = {
    "numeric": frozenset(".,"),
    "date": frozenset({"dmy", "mdy", "ymd"}),
}
REASONS = {
    "column": "going by the column's other values",
    "table": "going by the other columns",
    "training": "as in the training data",
    "custom": "as is customary",
}


class Token(NamedTuple):
    """A parsed cell with its text and first row, for messages, and the number of rows that share it."""

    cell: Cell
    text: str
    row: int
    n_rows: int = 1


@dataclass
class LocaleHints:
    """The evidence about a column's locale that comes from outside the column."""

    samples: Callable[[], Iterable[list[str]]]  # text cells of each column; called only if needed
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    takes_options: bool = True  # records do not
    _allowed: dict[ValueKind, frozenset[str]] = field(default_factory=dict)

    def allowed(self, kind: ValueKind) -> frozenset[str]:
        if kind not in self._allowed:
            columns = ([READERS[kind](text) for text in sample] for sample in self.samples())
            cells = (cell for column in columns if mostly_readable(column) for cell in column)
            self._allowed[kind] = allowed_by(cells, kind)
        return self._allowed[kind]


class ResolvedLocale(NamedTuple):
    locale: str | None
    ambiguity: ProblemError | None = None
    warning: Notice | None = None


def mostly_readable(cells: list[Cell]) -> bool:
    present = [cell for cell in cells if cell is not MISSING]
    return 2 * sum(cell is not UNREADABLE for cell in present) > len(present)


def allowed_by(cells: Iterable[Cell], kind: ValueKind) -> frozenset[str]:
    """The locales in which every cell is valid. Empty if the cells contradict each other."""
    return LOCALES[kind].intersection(*{frozenset(cell.by_locale) for cell in cells if cell.by_locale})


def resolve_locale(
    kind: ValueKind, name: str, tokens: list[Token], hints: LocaleHints, trained: str | None
) -> ResolvedLocale:
    if given := hints.decimal if kind == "numeric" else hints.date_order:
        return ResolvedLocale(given)
    allowed = allowed_by((token.cell for token in tokens), kind)
    ambiguous = sorted((token for token in tokens if token.cell.is_ambiguous), key=lambda token: token.row)
    if not ambiguous:
        return ResolvedLocale(min(allowed) if len(allowed) == 1 else None)
    if not allowed:
        return ResolvedLocale(
            None, _error(kind, name, ambiguous[0], hints, "the column is written in both ways")
        )
    locale, source = _choose(kind, ambiguous, allowed, hints, trained)
    if locale is None:
        return ResolvedLocale(None, _error(kind, name, ambiguous[0], hints, "no other value shows which"))
    if kind == "numeric":
        # Warn only where the mark was read as a thousands separator, which multiplies the value by 1,000.
        ambiguous = [token for token in ambiguous if locale not in token.text]
        if ambiguous and _contradicts_delimiter(locale, source, hints.delimiter):
            return ResolvedLocale(None, _error(kind, name, ambiguous[0], hints, "the evidence conflicts"))
    if not ambiguous or (kind == "date" and source == "column"):
        return ResolvedLocale(locale)
    token = ambiguous[0]
    message = (
        f"In column {quote(name)}, {quote(token.text)} at row {token.row} was read as "
        f"{show_value(kind, (token.cell.by_locale or {})[locale])}, {REASONS[source]}. "
        f"If that is wrong, {_remedy(kind, token)}."
    )
    return ResolvedLocale(locale, None, Notice(code="ambiguous_value", message=message))


def _choose(
    kind: ValueKind, ambiguous: list[Token], allowed: frozenset[str], hints: LocaleHints, trained: str | None
) -> tuple[str | None, str]:
    """Returns the locale and the key in REASONS of the evidence for it."""
    if len(allowed) == 1:
        return min(allowed), "column"
    allowed = allowed & hints.allowed(kind) or allowed
    if len(allowed) == 1:
        return min(allowed), "table"
    if trained in allowed:
        return trained, "training"
    return _default_locale(kind, ambiguous, allowed, hints), "custom"


def _default_locale(
    kind: ValueKind, ambiguous: list[Token], allowed: frozenset[str], hints: LocaleHints
) -> str | None:
    """Comma-separated files use decimal points, as does 1.234 in a typed format. 01.02.2024 is day first."""
    if kind == "numeric":
        has_commas = any("," in token.text for token in ambiguous)
        return "." if hints.delimiter == "," or (hints.delimiter is None and not has_commas) else None
    if all(token.text.split()[0].count(".") >= 2 for token in ambiguous) and "dmy" in allowed:
        return "dmy"
    if len(year_last := allowed - {"ymd"}) == 1 and all("/" in token.text for token in ambiguous):
        return min(year_last)  # 31/01/24 is unlikely to mean 2031
    return None


def evidence_of(token: Token) -> Hashable:
    """All that the choice of a locale or a unit reads from a token, apart from its row and its count."""
    cell, text = token.cell, token.text
    marks = (*(mark in text for mark in ",./"), text.split()[0].count(".") >= 2) if cell.is_ambiguous else ()
    return cell is MISSING, cell.unit, frozenset(cell.by_locale or ()), marks


def _contradicts_delimiter(mark: str, source: str, delimiter: str | None) -> bool:
    """Whether the file's delimiter makes this decimal mark too unlikely to rely on."""
    return (mark, delimiter) == (",", ",") or (mark, delimiter, source) == (".", ";", "training")


def _error(kind: ValueKind, name: str, token: Token, hints: LocaleHints, reason: str) -> ProblemError:
    readings = " or ".join(
        dict.fromkeys(show_value(kind, value) for value in (token.cell.by_locale or {}).values())
    )
    detail = (
        f"In column {quote(name)}, {quote(token.text)} at row {token.row} could be {readings}, and {reason}. "
        f"To settle it, {_remedy(kind, token)}."
    )
    field = OPTIONS[kind] if hints.takes_options else "records"
    return ProblemError("ambiguous_value", detail, field=field, row=token.row)


def _remedy(kind: ValueKind, token: Token) -> str:
    rewrite = "send it as a JSON number" if kind == "numeric" else "write it as YYYY-MM-DD"
    option = f"set {OPTIONS[kind]} to {' or '.join(map(repr, token.cell.by_locale or {}))}"
    # Records and stored datasets take no such option, so the remedy says where it goes.
    return f"{option} when you upload a file, or {rewrite}"


def show_value(kind: ValueKind, value: float) -> str:
    if kind == "numeric":
        return f"{value:.15g}"
    return date.fromordinal(min(max(EPOCH + int(value // 1), 1), date.max.toordinal())).isoformat()
