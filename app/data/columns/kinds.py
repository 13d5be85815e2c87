"""Decides the kind of a column, and says why."""

import re
from dataclasses import dataclass

import numpy as np

from svmd.app.data.columns import names
from svmd.app.data.columns.column import Kind
from svmd.app.data.columns.identifiers import why_assigned, why_codes
from svmd.app.data.columns.parse import ParsedColumn
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.value_counts import ValueCounts, count_values, plain_numbers
from svmd.app.data.tables.table import Table
from svmd.solver.matrices import Floats

FEW_CATEGORIES = 20  # so many can be learnt from, however short the table
MANY_CATEGORIES = 100
FEWEST_ROWS_TO_JUDGE = 8
FEW_STRAYS = 2
UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Japanese and Chinese


@dataclass(frozen=True)
class InferredKind:
    kind: Kind
    reason: str
    n_missing: int
    n_distinct: int
    parsed: ParsedColumn | None = None  # the numbers or dates, if judging them took a full reading


def infer_kind(table: Table, parser: TableParser, name: str) -> InferredKind:
    if name in table.declared_categories:
        return _categories(count_values(table, parser, name), "The file declares it as categories.")
    if (plain := plain_numbers(table, name)) is not None:
        return _judge_numbers(table, parser, name, plain, None)
    looks = parser.looks_like(name)
    if looks is None:
        return _judge_words(table, parser, name)
    parsed = parser.numbers(name) if looks == "numeric" else parser.dates(name)
    present = parsed.column.values[~np.isnan(parsed.column.values)]
    if _are_more_than_strays(table, name, parsed, present):
        return _judge_words(table, parser, name)
    if looks == "numeric":
        return _judge_numbers(table, parser, name, present, parsed)
    return _measured(table, "date", len(present), len(np.unique(present)), parsed)


def _are_more_than_strays(table: Table, name: str, parsed: ParsedColumn, present: Floats) -> bool:
    """Whether the unreadable cells belong: "3+" among 0, 1 and 2, or tickets such as "PC 17599"."""
    n_unreadable = len(parsed.unreadable)
    if n_unreadable <= FEW_STRAYS or n_unreadable < 0.02 * len(present):
        return False
    n_spellings = table.cells[name].gather(parsed.unreadable).n_unique()
    if n_spellings <= n_unreadable / 3 and len(np.unique(present)) <= FEW_CATEGORIES:
        return True
    # Fractions are measurements, whatever stands among them.
    whole = bool((present == np.rint(present)).all())
    return whole and n_spellings > FEW_CATEGORIES / 2 and n_unreadable > 0.15 * len(present)


def _judge_numbers(
    table: Table, parser: TableParser, name: str, present: Floats, parsed: ParsedColumn | None
) -> InferredKind:
    distinct = np.unique(present)
    if len(distinct) > 0 and (distinct == np.rint(distinct)).all():
        position = table.cells.get_column_index(name)
        if why := why_assigned(name, position, table.cells.width, distinct, present):
            return InferredKind("identifier", why, table.cells.height - len(present), len(distinct))
        if why := why_codes(name, table.cells[name]):
            # Counted as words: long codes differ in digits that a float does not hold.
            counts = count_values(table, parser, name)
            if _rarely_repeats(name, counts):
                return _worded(counts, "identifier", f"{why}, and few of them repeat.")
            return _categories(counts, f"{why}.")
    return _measured(table, "numeric", len(present), len(distinct), parsed)


def _measured(
    table: Table, kind: Kind, n_present: int, n_distinct: int, parsed: ParsedColumn | None
) -> InferredKind:
    n_rows, n_unreadable = table.cells.height, len(parsed.unreadable) if parsed else 0
    if n_distinct <= 1:
        return _categories(ValueCounts(n_rows, n_rows - n_present, n_distinct, []), "")
    which = f"All but {n_unreadable:,} of its" if n_unreadable else "Its"
    reason = f"{which} cells are {'numbers' if kind == 'numeric' else 'dates'}."
    return InferredKind(kind, reason, n_rows - n_present, n_distinct, parsed)


def _judge_words(table: Table, parser: TableParser, name: str) -> InferredKind:
    counts = count_values(table, parser, name)
    if counts.n_distinct > 1 and not names.names_an_id(name) and _are_free_text(counts, table.cells.width):
        return _worded(counts, "text", "Its cells are phrases or sentences that vary.")
    found = f"It has {counts.n_distinct:,} different values in {counts.n_rows:,} rows"
    if _rarely_repeats(name, counts):
        return _worded(counts, "identifier", f"{found}, like a name or a code.")
    return _categories(counts, f"{found}.")


def _are_free_text(counts: ValueCounts, n_columns: int) -> bool:
    sample = [text[:1000] for text in counts.sample]
    n_words = sum(map(_count_words, sample)) / len(sample)
    # Short capitalised phrases are names. Beside the target alone, they are titles to learn from.
    if n_words < 2 or (n_words < 6 and n_columns > 2 and _are_capitalised(sample)):
        return False
    half = (counts.n_rows - counts.n_missing) / 2
    if n_words >= 4:
        return counts.n_distinct > min(FEW_CATEGORIES, half)
    return counts.n_distinct > max(half, FEWEST_ROWS_TO_JUDGE - 1) or (
        n_words >= 3 and counts.n_distinct > MANY_CATEGORIES
    )


def _count_words(text: str) -> float:
    return sum(any(map(str.isalpha, word)) for word in text.split()) + len(UNSPACED_LETTER.findall(text)) / 2


def _are_capitalised(texts: list[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text)]
    return sum(word[0].isupper() and not word.isupper() for word in words) > 0.75 * len(words)


def _rarely_repeats(name: str, counts: ValueCounts) -> bool:
    if counts.n_distinct == counts.n_rows:
        return counts.n_rows >= (2 if names.names_an_id(name) else FEWEST_ROWS_TO_JUDGE)
    return counts.n_distinct > max(FEW_CATEGORIES, counts.n_rows / 2)


def _categories(counts: ValueCounts, reason: str) -> InferredKind:
    if counts.n_distinct > 1:
        return _worded(counts, "categorical", reason)
    if min(counts.n_missing, counts.n_rows - counts.n_missing) >= max(2, 0.05 * counts.n_rows):
        return _worded(counts, "categorical", "It has one value, which some rows have and others lack.")
    return _worded(counts, "constant", "It has only one value." if counts.n_distinct else "It has no values.")


def _worded(counts: ValueCounts, kind: Kind, reason: str) -> InferredKind:
    return InferredKind(kind, reason, counts.n_missing, counts.n_distinct)
