"""Decides the kind of a column, and says why."""

import re
from dataclasses import dataclass, field

import numpy as np

from app.columns import names
from app.columns.column import Column, Kind, UsedKind, WordColumn
from app.columns.identifiers import why_assigned, why_codes
from app.columns.values import Parsed, Values
from app.errors import Notice, ProblemError
from app.tables.table import Table

FEW_CATEGORIES = 20  # so many can be learnt from, however short the table
MANY_CATEGORIES = 100
FEWEST_ROWS_TO_JUDGE = 8
SAMPLE_LEVELS = 200
UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Japanese and Chinese


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reason: str
    n_missing: int
    n_distinct: int
    column: Column | None = None  # None for an identifier or a constant
    ambiguity: ProblemError | None = None  # matters only if the column is used
    warnings: list[Notice] = field(default_factory=list)


def infer_kind(table: Table, values: Values, name: str) -> Verdict:
    if name in table.declared_categories:
        return _categories(values.words(name, "categorical"), "The file declares it as categories.")
    match values.looks_like(name):
        case "numeric":
            return _judge_numbers(table, values, name)
        case "date":
            dates = _measured(values.dates(name), "date", "Its cells are dates.")
            return dates if dates.n_distinct > 1 else _one_value(values, name, dates)
        case _:
            return _judge_words(table, values, name)


def impose_kind(values: Values, name: str, kind: UsedKind) -> Verdict:
    reason = f"The request lists it under {kind}."
    if kind == "categorical" or kind == "text":
        return _worded(values.words(name, kind), kind, reason)
    return _measured(values.numbers(name) if kind == "numeric" else values.dates(name), kind, reason)


def _judge_numbers(table: Table, values: Values, name: str) -> Verdict:
    parsed = values.numbers(name)
    present = parsed.column.values[~np.isnan(parsed.column.values)]
    distinct = np.unique(present)
    n_missing = table.cells.height - len(present)
    reason = "Its cells are numbers."
    if len(parsed.unreadable):
        reason = f"All but {len(parsed.unreadable):,} of its cells are numbers."
    numbers = Verdict(
        "numeric", reason, n_missing, len(distinct), parsed.column, parsed.ambiguity, parsed.warnings
    )
    if len(distinct) > 0 and (distinct == np.rint(distinct)).all():
        position = parsed.column.reading.position
        if why := why_assigned(name, position, table.cells.width, distinct, present):
            return Verdict("identifier", why, n_missing, len(distinct))
        if why := why_codes(name, table.cells[name]):
            # Read as words: long codes differ in digits that a float does not hold.
            column = values.words(name, "categorical")
            if _rarely_repeats(column):
                return _worded(column, "identifier", f"{why}, and few of them repeat.")
            return _categories(column, f"{why}.")
    return numbers if len(distinct) > 1 else _one_value(values, name, numbers)


def _judge_words(table: Table, values: Values, name: str) -> Verdict:
    column = values.words(name, "categorical")
    n_levels, n_present = len(column.levels), np.count_nonzero(column.codes >= 0)
    if n_levels <= 1:
        return _categories(column, "")
    sample = [level[:1000] for level in column.levels[:: n_levels // SAMPLE_LEVELS + 1]]
    n_words = float(np.mean([_count_words(level) for level in sample]))
    varied = n_levels > n_present / 2 and n_levels >= FEWEST_ROWS_TO_JUDGE
    # Beside the target alone, capitalised phrases are titles to learn from.
    proper_names = n_words < 6 and _are_capitalised(sample) and table.cells.width > 2
    phrases = (n_words >= 2 and varied) or (n_words >= 3 and n_levels > MANY_CATEGORIES)
    sentences = n_words >= 4 and n_levels > min(FEW_CATEGORIES, n_present / 2)
    if (phrases or sentences) and not proper_names and not names.names_an_id(name):
        reason = f"Its cells are free text, of about {n_words:.0f} words each."
        return _worded(values.words(name, "text"), "text", reason)
    counts = f"{n_levels:,} different values in {len(column.codes):,} rows"
    if _rarely_repeats(column):
        return _worded(column, "identifier", f"It has {counts}, like a name or a code.")
    return _categories(column, f"It has {counts}.")


def _count_words(text: str) -> float:
    return sum(any(map(str.isalpha, word)) for word in text.split()) + len(UNSPACED_LETTER.findall(text)) / 2


def _are_capitalised(texts: list[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text)]
    return sum(word[0].isupper() and not word.isupper() for word in words) > 0.75 * len(words)


def _rarely_repeats(column: WordColumn) -> bool:
    n_levels, n_rows = len(column.levels), len(column.codes)
    if n_levels == n_rows:
        return n_rows >= (2 if names.names_an_id(column.reading.name) else FEWEST_ROWS_TO_JUDGE)
    return n_levels > max(FEW_CATEGORIES, n_rows / 2)


def _one_value(values: Values, name: str, verdict: Verdict) -> Verdict:
    """Numbers or dates that never vary. Whether the cell is filled in still may."""
    if _is_tick_box(verdict.n_missing, len(values.missing(name))) and not verdict.warnings:
        return _categories(values.words(name, "categorical"), "")
    return Verdict("constant", _why_constant(verdict.n_distinct), verdict.n_missing, verdict.n_distinct)


def _categories(column: WordColumn, reason: str) -> Verdict:
    if len(column.levels) > 1:
        return _worded(column, "categorical", reason)
    if _is_tick_box(int(np.count_nonzero(column.codes < 0)), len(column.codes)):
        return _worded(column, "categorical", "It has one value, which some rows have and others lack.")
    return _worded(column, "constant", _why_constant(len(column.levels)))


def _is_tick_box(n_missing: int, n_rows: int) -> bool:
    return min(n_missing, n_rows - n_missing) >= max(2, 0.05 * n_rows)


def _why_constant(n_distinct: int) -> str:
    return "It has only one value." if n_distinct else "It has no values."


def _worded(column: WordColumn, kind: Kind, reason: str) -> Verdict:
    used = column if kind in ("categorical", "text") else None
    return Verdict(kind, reason, int(np.count_nonzero(column.codes < 0)), len(column.levels), used)


def _measured(parsed: Parsed, kind: Kind, reason: str) -> Verdict:
    gaps = np.isnan(parsed.column.values)
    n_distinct = len(np.unique(parsed.column.values[~gaps]))
    return Verdict(
        kind, reason, int(gaps.sum()), n_distinct, parsed.column, parsed.ambiguity, parsed.warnings
    )
