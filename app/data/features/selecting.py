"""A table or a LIBSVM file to examples."""

from dataclasses import fields

import numpy as np
import polars as pl

from svmd.app.data.columns.selection import ColumnChoices, select_columns
from svmd.app.data.columns.target import MANY_CLASSES
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.libsvm import choose_numbers, keep_numbered
from svmd.app.data.tables.labels import Label, number_classes
from svmd.app.data.tables.table import LABEL_COLUMN, SparseTable, Table
from svmd.app.errors import ProblemError


def examples_from_table(table: Table | SparseTable, choices: ColumnChoices, max_classes: int) -> Examples:
    if isinstance(table, SparseTable):
        return _sparse_examples(table, choices, max_classes)
    chosen = select_columns(table, choices, max_classes)
    return Examples(
        rows=chosen.columns,
        features=[column.reading.name for column in chosen.columns],
        classes=chosen.classes,
        y=chosen.y,
        sample_weights=chosen.sample_weights,
        row_numbers=chosen.row_numbers,
        target=chosen.target,
        decisions=chosen.decisions,
        warnings=[*table.warnings, *(notice for notice in chosen.warnings if notice not in table.warnings)],
    )


def _sparse_examples(table: SparseTable, choices: ColumnChoices, max_classes: int) -> Examples:
    for option in fields(choices):
        value = getattr(choices, option.name)
        if value and (option.name, value) != ("target", LABEL_COLUMN):
            detail = (
                f"{option.name} does not apply: a LIBSVM file has no named columns, "
                "and each row's label comes first. Leave it out."
            )
            raise ProblemError("option_does_not_apply", detail, field=option.name)
    if table.labels is None:
        detail = "This LIBSVM file has no labels. To train on it, start each row with its label."
        raise ProblemError("invalid_label", detail, field="file")
    _refuse_measurements(table.labels)
    classes, y = number_classes(table.labels, max_classes)
    numbers = choose_numbers(table.X)
    if not len(numbers):
        detail = "This LIBSVM file has labels but no features. Follow each label with index:value pairs."
        raise ProblemError("invalid_data", detail, field="file")
    X, features = keep_numbered(table.X, numbers), list(map(str, numbers.tolist()))
    return Examples(X, features, classes, y, np.ones(len(y)), np.arange(len(y)), warnings=table.warnings)


def _refuse_measurements(labels: list[Label]) -> None:
    """Regression data comes in this format too. Labels that are not all whole are read as text."""
    distinct = set(labels)
    if isinstance(labels[0], str) and (len(distinct) > MANY_CLASSES or len(distinct) == len(labels) > 3):
        numbers = pl.Series(list(distinct)).cast(pl.Float64, strict=False)
        if not numbers.has_nulls() and (numbers % 1 != 0).any():
            raise ProblemError(
                "continuous_target",
                f"The labels are continuous: they are {len(distinct):,} different numbers in "
                f"{len(labels):,} rows, and svmd predicts classes. Group them into classes.",
                field="file",
            )
