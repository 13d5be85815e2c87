"""Infers the kind of a column, with a reason to show the user."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from svmd.app.data.columns import names
from svmd.app.data.columns.column import Kind
from svmd.app.data.columns.identifiers import code_reason, identifier_reason
from svmd.app.data.columns.indexes import index_reason
from svmd.app.data.columns.parse import ParsedColumn
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.value_counts import ValueCounts, cast_numbers, count_values
from svmd.app.data.columns.vectors import ParsedVectors
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, counted, quote
from svmd.solver.matrices import Floats

FEW_CATEGORIES = 20  # up to this many values are categories, however few the rows
MANY_CATEGORIES = 100  # with more values than this, three-word phrases are free text
MIN_ROWS = 8  # in a shorter table, all-different values do not suggest an identifier
MAX_TYPOS = 2  # this many unreadable cells, or under 2%, are always treated as missing
UNSPACED_LETTER = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")  # Thai, Japanese and Chinese


@dataclass(frozen=True)
class InferredKind:
    counts: ValueCounts
    kind: Kind
    reason: str
    parsed: ParsedColumn | None = None  # kept if inference had to parse the whole column
    vectors: ParsedVectors | None = None  # likewise
    warnings: tuple[Notice, ...] = ()  # about the choice of kind


def infer_kind(table: Table, parser: TableParser, name: str) -> InferredKind:
    if why := index_reason(table, parser, name):
        return InferredKind(_count_index(table, parser, name), "identifier", why)
    if name in table.declared_categories:
        return _categorical_or_constant(count_values(parser, name), "The file declares it as categories.")
    declared = table.declared_types.get(name)
    if declared == "date" and parser.looks_like(name) == "date":
        dates = parser.dates(name)
        return _numeric_or_date(_count_parsed(table, dates), "date", dates)
    if declared == "string" and parser.looks_like(name) == "numeric":
        return _infer_quoted_numbers(table, parser, name)
    plain = parser.plain(name)
    if not plain and (cast := cast_numbers(parser.cells(name), table.decimal)) is not None:
        return _infer_numbers(table, parser, name, cast, None)
    if parser.holds_vectors(name):
        return _infer_vectors(table, parser, name)
    looks = parser.looks_like(name)
    if looks is None:
        return _infer_strings(table, parser, name)
    parsed = parser.numbers(name) if looks == "numeric" else parser.dates(name)
    if plain and not plain.is_whole and parsed.column.values is plain.values:  # already counted
        counts = ValueCounts(len(plain.values), plain.n_missing, plain.n_distinct, [])
        return _numeric_or_date(counts, "numeric", parsed)
    present = parsed.column.values[~np.isnan(parsed.column.values)]
    if declared != "numeric" and _has_real_strings(parser.cells(name), parsed, present):
        return _infer_strings(table, parser, name)
    if looks == "numeric":
        return _infer_numbers(table, parser, name, present, parsed)
    return _numeric_or_date(_count_parsed(table, parsed), "date", parsed)


def _infer_vectors(table: Table, parser: TableParser, name: str) -> InferredKind:
    vectors, cells = parser.vectors(name), parser.cells(name)
    if vectors.error and vectors.are_sets:
        message = f"Lists of many lengths were read as text. {vectors.error.problem.detail}"
        warning = Notice(code="nested_values", message=message)
        return replace(_infer_strings(table, parser, name), warnings=(warning,))
    present = cells.drop_nulls() if vectors.error else cells.filter(vectors.column.codes >= 0)
    counts = ValueCounts(len(cells), vectors.n_missing, present.hash().n_unique(), [])
    if counts.n_distinct <= 1 and not vectors.error:
        return _categorical_or_constant(counts, "")
    which = f"All but {vectors.n_unreadable:,} of its" if vectors.n_unreadable else "Its"
    numbers = "numbers" if vectors.error else counted(vectors.column.spec.width, "number")
    return InferredKind(counts, "vector", f"{which} cells are lists of {numbers}.", vectors=vectors)


def _infer_quoted_numbers(table: Table, parser: TableParser, name: str) -> InferredKind:
    """Numbers that a file declares as strings are codes, unless they are plainly measurements."""
    counts, parsed = count_values(parser, name), parser.numbers(name)
    is_repeated = counts.n_distinct <= FEW_CATEGORIES and 2 * counts.n_distinct <= counts.n_rows
    has_fractions = bool((np.nan_to_num(parsed.column.values) % 1).any())
    if (has_fractions or parsed.column.spec.unit) and not is_repeated:
        message = (
            f"The file declares {quote(name)} as strings, but they are varied measurements, and were read "
            "as numbers. If they are codes, list the column under categorical."
        )
        counts = _count_parsed(table, parsed)
        warning = Notice(code="numbers_in_strings", message=message)
        return replace(_numeric_or_date(counts, "numeric", parsed), warnings=(warning,))
    why = "The file declares it as strings, so its numbers are codes"
    if _rarely_repeats(name, counts):
        return InferredKind(counts, "identifier", f"{why}, and few of them repeat.")
    inferred = _categorical_or_constant(counts, f"{why}.")
    if counts.n_distinct <= FEW_CATEGORIES:
        return inferred
    message = (
        f"The file declares {quote(name)} as strings, so its {counts.n_distinct:,} different numbers are "
        "categories. If they are quantities, list the column under numeric."
    )
    return replace(inferred, warnings=(Notice(code="numbers_in_strings", message=message),))


def _has_real_strings(cells: pl.Series, parsed: ParsedColumn, present: Floats) -> bool:
    """Whether unreadable cells are values, not typos: "3+" among 0, 1 and 2, or "PC 17599" among tickets."""
    n_unreadable = len(parsed.unreadable)
    if n_unreadable <= MAX_TYPOS or n_unreadable < 0.02 * len(present):
        return False
    n_spellings = cells.gather(parsed.unreadable).n_unique()
    if n_spellings <= n_unreadable / 3 and len(np.unique(present)) <= FEW_CATEGORIES:
        return True
    # A column with fractions is numeric, whatever else it holds.
    whole = bool((present == np.rint(present)).all())
    return whole and n_spellings > FEW_CATEGORIES / 2 and n_unreadable > 0.15 * len(present)


def _infer_numbers(
    table: Table, parser: TableParser, name: str, present: Floats, parsed: ParsedColumn | None
) -> InferredKind:
    distinct = np.unique(present)
    counts = _count_numbers(table, present, distinct)
    if len(distinct) > 0 and (distinct == np.rint(distinct)).all():
        position = parser.position(name)
        if why := identifier_reason(name, position, table.cells.width, distinct, present):
            return InferredKind(counts, "identifier", why)
        is_quantity = table.declared_types.get(name) == "numeric"
        if is_quantity and names.is_id(name) and len(distinct) == len(present) > 1:
            return InferredKind(counts, "identifier", "Its name is that of an id, and no value repeats.")
        if not is_quantity and (why := code_reason(name, parser.cells(name))):
            # Counted as strings, because long codes differ in digits that a float cannot hold.
            counts = count_values(parser, name)
            if _rarely_repeats(name, counts):
                return InferredKind(counts, "identifier", f"{why}, and few of them repeat.")
            return _categorical_or_constant(counts, f"{why}.")
    return _numeric_or_date(counts, "numeric", parsed)


def _count_index(table: Table, parser: TableParser, name: str) -> ValueCounts:
    if parser.looks_like(name) != "numeric":
        return count_values(parser, name)
    return _count_parsed(table, parser.numbers(name))  # quicker to count than strings


def _count_parsed(table: Table, parsed: ParsedColumn) -> ValueCounts:
    present = parsed.column.values[~np.isnan(parsed.column.values)]
    return _count_numbers(table, present, np.unique(present))


def _count_numbers(table: Table, present: Floats, distinct: Floats) -> ValueCounts:
    return ValueCounts(table.cells.height, table.cells.height - len(present), len(distinct), [])


def _numeric_or_date(counts: ValueCounts, kind: Kind, parsed: ParsedColumn | None) -> InferredKind:
    if counts.n_distinct <= 1:
        return _categorical_or_constant(counts, "")
    n_unreadable = len(parsed.unreadable) if parsed else 0
    which = f"All but {n_unreadable:,} of its" if n_unreadable else "Its"
    reason = f"{which} cells are {'numbers' if kind == 'numeric' else 'dates'}."
    return InferredKind(counts, kind, reason, parsed)


def _infer_strings(table: Table, parser: TableParser, name: str) -> InferredKind:
    counts = count_values(parser, name)
    if counts.n_distinct > 1 and not names.is_id(name) and _are_free_text(counts, table.cells.width):
        return InferredKind(counts, "text", "Its cells are phrases or sentences that vary.")
    found = f"It has {counts.n_distinct:,} different values in {counts.n_rows:,} rows"
    if _rarely_repeats(name, counts):
        return InferredKind(counts, "identifier", f"{found}, like a name or a code.")
    return _categorical_or_constant(counts, f"{found}.")


def _are_free_text(counts: ValueCounts, n_columns: int) -> bool:
    sample = [text[:1000] for text in counts.sample]
    n_words = sum(map(_count_words, sample)) / len(sample)
    # Short capitalised phrases are names. If the target is the only other column, they are kept as text.
    if n_words < 2 or (n_words < 6 and n_columns > 2 and _are_capitalised(sample)):
        return False
    half = (counts.n_rows - counts.n_missing) / 2
    if n_words >= 4:
        return counts.n_distinct > min(FEW_CATEGORIES, half)
    return counts.n_distinct > max(half, MIN_ROWS - 1) or (
        n_words >= 3 and counts.n_distinct > MANY_CATEGORIES
    )


def _count_words(text: str) -> float:
    return sum(any(map(str.isalpha, word)) for word in text.split()) + len(UNSPACED_LETTER.findall(text)) / 2


def _are_capitalised(texts: list[str]) -> bool:
    words = [word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text)]
    return sum(word[0].isupper() and not word.isupper() for word in words) > 0.75 * len(words)


def _rarely_repeats(name: str, counts: ValueCounts) -> bool:
    """Whether there is more than one distinct value for every two rows, which suggests an identifier."""
    if counts.n_distinct == counts.n_rows:
        return counts.n_rows >= (2 if names.is_id(name) else MIN_ROWS)
    return counts.n_distinct > max(FEW_CATEGORIES, counts.n_rows / 2)


def _categorical_or_constant(counts: ValueCounts, reason: str) -> InferredKind:
    """A single value is still a category (a tick box) if it is present in 5% to 95% of the rows."""
    if counts.n_distinct > 1:
        return InferredKind(counts, "categorical", reason)
    if min(counts.n_missing, counts.n_rows - counts.n_missing) >= max(2, 0.05 * counts.n_rows):
        return InferredKind(counts, "categorical", "It has one value, which some rows have and others lack.")
    return InferredKind(
        counts, "constant", "It has only one value." if counts.n_distinct else "It has no values."
    )
