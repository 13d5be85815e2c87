"""Finds the target column that the user named, and checks that it holds classes. It is never guessed."""

from difflib import get_close_matches

import numpy as np

from svmd.app.data.columns import names
from svmd.app.data.columns.labels import Labels, read_target
from svmd.app.data.columns.lookup import find_column
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote

MANY_CLASSES = 20  # a numeric target with more values is refused if it has fractions, and warned of if not
FEW_CLASSES = 10  # a target with more values needs two rows a class on average
SAMPLE_ROWS = 5000
N_SUGGESTED = 8


def find_target(table: Table, target: str | None) -> str:
    columns = table.cells.columns
    if target is not None and (name := find_column(target, columns)) is not None:
        return name
    if not target:
        detail = f"target is missing. Name the column to predict. {_likely_targets(table)}"
        raise ProblemError("missing_field", detail, field="target")
    spellings = {name.lower(): name for name in columns}
    nearest = get_close_matches(target[:80].lower(), spellings, n=1)
    hint = f"Did you mean {quote(spellings[nearest[0]])}? " if nearest else ""
    detail = f"target names {quote(target)}, which is not a column. {hint}{_likely_targets(table)}"
    raise ProblemError("unknown_column", detail, field="target")


def read_labels(table: Table, target: str) -> list[Label | None]:
    """Each row's label, or None if it has none."""
    labels = read_target(table, TableParser(table), find_target(table, target))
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
        detail = f"{subject} {found}. Training needs at least two classes. {_likely_targets(table, name)}"
        raise ProblemError("one_class", detail, field="target")

    counts = f"{n_classes:,} different values in {n_rows:,} rows"
    rarely_repeats = n_classes > max(FEW_CLASSES, n_rows / 2)
    numeric = name not in table.declared_categories and parser.looks_like(name) == "numeric"
    if numeric:
        fractional = bool((np.nan_to_num(parser.numbers(name).column.values) % 1 != 0).any())
        varied = n_classes > MANY_CLASSES or n_classes == n_rows > 3
        if rarely_repeats or (fractional and varied):
            raise ProblemError(
                "continuous_target",
                f"{subject} is continuous: it is a number with {counts}, and svmd predicts classes. "
                f"Group the values into classes, or choose another target. {_likely_targets(table, name)}",
                field="target",
            )
    if rarely_repeats:
        detail = f"{subject} has {counts}, too few rows a class to learn from. {_likely_targets(table, name)}"
        raise ProblemError("too_many_classes", detail, field="target")
    if n_classes > max_classes:
        raise ProblemError(
            "too_many_classes",
            f"{subject} has {counts}, and the limit is {max_classes} classes. If it is a continuous "
            "measurement, group its values into classes; otherwise raise SVMD_MAX_CLASSES.",
            field="target",
        )
    if numeric and n_classes > MANY_CLASSES:
        message = (
            f"{subject} is a number with {counts}. Each is a class of its own, and their order is not used. "
            "If it is a measurement, group its values into a few classes."
        )
        return [Notice(code="many_classes", message=message)]
    return []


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
