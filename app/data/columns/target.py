"""Finds the target column that the user named, and checks that it holds classes. It is never guessed."""

from difflib import get_close_matches

import numpy as np
import polars as pl

from svmd.app.data.columns import names
from svmd.app.data.columns.labels import Labels, parse_labels
from svmd.app.data.columns.lookup import find_column
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.labels import USE_ANOMALY, USE_REGRESSION, Label, quote_label
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Indices

MANY_CLASSES = 20  # a numeric target with more values is refused if it has fractions, and warned of if not
FEW_CLASSES = 10  # a target with more values needs two rows a class on average
RARE_ROWS = 3  # a measurement has values that occur less often than this, and classes seldom do
SAMPLE_ROWS = 5000
N_SUGGESTED, MAX_SEARCHED = 8, 100  # columns


def find_target(table: Table, target: str | None, numeric: bool = False) -> str:
    """`numeric` says that the target is to be a number, which changes what an error suggests."""
    columns = table.cells.columns
    if target is not None and (name := find_column(target, columns)) is not None:
        return name
    likely = _numeric_columns(table) if numeric else _likely_targets(table)
    if not target:
        detail = f"target is missing. Name the column to predict. {likely}"
        raise ProblemError("missing_field", detail, field="target")
    spellings = {name.lower(): name for name in columns}
    nearest = get_close_matches(target[:80].lower(), spellings, n=1)
    hint = f"Did you mean {quote(spellings[nearest[0]])}? " if nearest else ""
    detail = f"target names {quote(target)}, which is not a column. {hint}{likely}"
    raise ProblemError("unknown_column", detail, field="target")


def read_labels(table: Table, target: str) -> list[Label | None]:
    """Each row's label, or None if it has none."""
    labels = parse_labels(table, TableParser(table), find_target(table, target))
    return [None if code < 0 else labels.distinct[code] for code in labels.codes.tolist()]


def check_classes(
    table: Table, parser: TableParser, name: str, labels: Labels, max_classes: int
) -> list[Notice]:
    n_classes, n_rows = len(labels.distinct), np.count_nonzero(labels.codes >= 0)
    subject = f"The target {quote(name)}"
    if n_classes < 2:
        found = f"is always {quote_label(labels.distinct[0])}" if n_classes else "has no labels"
        if 0 < n_rows < table.cells.height:
            found += " or missing, and a row without a label is skipped"
        detail = f"{subject} {found}. Training needs at least two classes. {USE_ANOMALY}"
        raise ProblemError("one_class", f"{detail} {_likely_targets(table, name)}", field="target")

    counts = f"{n_classes:,} different values in {n_rows:,} rows"
    rarely_repeats = n_classes > max(FEW_CLASSES, n_rows / 2)
    numeric = name not in table.declared_categories and parser.looks_like(name) == "numeric"
    if numeric:
        fractional = bool((np.nan_to_num(parser.numbers(name).column.values) % 1 != 0).any())
        varied = n_classes > MANY_CLASSES or n_classes == n_rows > 3
        if rarely_repeats or (fractional and varied):
            raise ProblemError(
                "continuous_target",
                f"{subject} is continuous: it is a number with {counts}. {USE_REGRESSION}. "
                "Otherwise group the values into classes, or choose another target. "
                f"{_likely_targets(table, name)}",
                field="target",
            )
    if rarely_repeats:
        detail = f"{subject} has {counts}, too few rows a class to learn from. {_likely_targets(table, name)}"
        raise ProblemError("too_many_classes", detail, field="target")
    if n_classes > max_classes:
        raise ProblemError(
            "too_many_classes",
            f"{subject} has {counts}, and the limit is {max_classes} classes. {USE_REGRESSION}. "
            "If they are classes, raise SVMD_MAX_CLASSES.",
            field="target",
        )
    return [_many_classes(subject, n_classes, int(n_rows))] if numeric and n_classes > MANY_CLASSES else []


def measurement_warnings(subject: str, classes: list[Label], y: Indices) -> list[Notice]:
    """For labels given as a list, where it is usual for true classes to be numbers."""
    n_classes, n_rows = len(classes), len(y)
    if (numbers := label_numbers(classes)) is None:
        return []
    varied = n_classes > min(MANY_CLASSES, max(FEW_CLASSES, n_rows / 2)) or n_classes == n_rows > 3
    measured = np.bincount(y).min() < RARE_ROWS or any(number % 1 for number in numbers)
    return [_many_classes(subject, n_classes, n_rows)] if varied and measured else []


def label_numbers(labels: list[Label]) -> list[float] | None:
    """None unless all are numbers, or spell them: a LIBSVM file's fractional labels are read as text."""
    if not isinstance(labels[0], str):
        return labels if type(labels[0]) in (int, float) else None
    numbers = pl.Series(labels).cast(pl.Float64, strict=False)
    return None if numbers.has_nulls() else numbers.to_list()


def _many_classes(subject: str, n_classes: int, n_rows: int) -> Notice:
    message = (
        f"{subject} is a number with {n_classes:,} different values in {n_rows:,} rows. Each is a class of "
        f"its own, and their order is not used. {USE_REGRESSION}."
    )
    return Notice(code="many_classes", message=message)


def _numeric_columns(table: Table) -> str:
    """A sentence that suggests the last columns of numbers, since a target usually comes last."""
    parser, last = TableParser(table), table.cells.columns[: -MAX_SEARCHED - 1 : -1]
    numeric = [quote(name) for name in last if parser.looks_like(name) == "numeric"][:N_SUGGESTED]
    if numeric:
        return f"Columns of numbers include {', '.join(numeric)}."
    return f"The columns are {listing([*map(quote, table.cells.columns)], 30)}."


def _likely_targets(table: Table, rejected: str | None = None) -> str:
    """A sentence that suggests columns with few values, ranked by name, then last, then first."""
    sample = table.cells.gather_every(table.cells.height // SAMPLE_ROWS + 1)
    last = sample.width - 1
    ranked = []
    for position, cells in enumerate(sample.iter_columns()):
        distinct, named = set(cells.to_list()) - {None}, names.is_target(cells.name)
        most = min(len(cells) - 1, len(cells) if named or position == last else MANY_CLASSES)
        if cells.name != rejected and 2 <= len(distinct) <= min(most, max(MANY_CLASSES, len(cells) / 10)):
            rank = (not named, position != last, position != 0, len(distinct), position)
            ranked.append((rank, cells.name, distinct))
    if ranked:
        shown = [
            f"{quote(name)} ({_show_values([str(cell).strip() for cell in sorted(distinct)])})"
            for _, name, distinct in sorted(ranked, key=lambda entry: entry[0])[:N_SUGGESTED]
        ]
        sentence = f"Likely targets: {', '.join(shown)}."
    else:
        sentence = f"The columns are {listing([*map(quote, sample.columns)], 30)}."
    if not table.has_header:
        sentence += " The file was read as having no header; if its first row is one, send header=true."
    return sentence


def _show_values(texts: list[str]) -> str:
    return ", ".join(text[:20] for text in texts) if len(texts) <= 3 else f"{len(texts)} values"
