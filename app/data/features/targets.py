"""Reads what a model is to predict, from a table's column or from a list: classes, numbers or nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svmd.app.data.columns.column import Column, Kind
from svmd.app.data.columns.labels import parse_labels
from svmd.app.data.columns.leaks import find_correlated, find_leaks
from svmd.app.data.columns.parse import describe_unreadable
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.target import (
    MANY_CLASSES,
    check_classes,
    find_target,
    label_numbers,
    measurement_warnings,
)
from svmd.app.data.tables.labels import (
    ONE_NUMBER_A_ROW,
    USE_REGRESSION,
    Label,
    check_types,
    number_classes,
    quote_label,
)
from svmd.app.data.tables.table import MAX_HEADER_ROWS, Table
from svmd.app.data.tables.weights import check_class_weights
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Floats, Indices

LARGEST, LEAST_RANGE = 1e50, 1e-50  # of a numeric target. Scores and objectives hold its square


class Target(NamedTuple):
    classes: list[Label]  # empty unless the target is classes
    y: NDArray[Any]  # as in Examples
    rows: Indices  # those that have a target, as sent
    warnings: list[Notice]


class TargetReader(ABC):
    needed = True  # whether the rows must have a target
    kind: Kind = "numeric"  # of its column

    @abstractmethod
    def find_column(self, table: Table, target: str | None) -> str | None: ...

    @abstractmethod
    def from_column(self, table: Table, parser: TableParser, name: str | None) -> Target: ...

    @abstractmethod
    def from_list(self, labels: list[Label], n_rows: int, field: str) -> Target:
        """`field` is y for the labels of X, and file for those of a LIBSVM file."""

    def describe(self, target: Target) -> str:
        """The reason for its column's role."""
        return "It holds the numbers to predict."

    def check_weights(self, target: Target, weights: Floats, field: str) -> None:
        if not weights.any():
            detail = f"{field} gives every row a weight of 0. Weigh them, or leave it out."
            raise ProblemError("invalid_value", detail, field=field)

    def leaks(self, columns: list[Column], target: Target, name: str) -> list[Notice]:
        return []


@dataclass(frozen=True)
class Classes(TargetReader):
    limit: int
    kind = "categorical"

    def find_column(self, table: Table, target: str | None) -> str:
        return find_target(table, target)

    def from_column(self, table: Table, parser: TableParser, name: str | None) -> Target:
        assert name is not None
        labels = parse_labels(table, parser, name)
        warnings = labels.warnings + check_classes(table, parser, name, labels, self.limit)
        warnings += _lone_class_warnings(labels.distinct, labels.codes)
        rows = np.flatnonzero(labels.codes >= 0)
        return Target(labels.distinct, labels.codes[rows], rows, warnings)

    def from_list(self, labels: list[Label], n_rows: int, field: str) -> Target:
        if field == "file":
            _refuse_continuous(labels)
        classes, y = number_classes(labels, self.limit, field)
        subject = "The label" if field == "file" else field
        warnings = measurement_warnings(subject, classes, y)
        warnings += _lone_class_warnings(classes, y) if field == "file" else []
        return Target(classes, y, np.arange(n_rows), warnings)

    def describe(self, target: Target) -> str:
        return f"It holds the {len(target.classes)} classes."

    def check_weights(self, target: Target, weights: Floats, field: str) -> None:
        check_class_weights(field, np.bincount(target.y, weights) > 0, target.classes)

    def leaks(self, columns: list[Column], target: Target, name: str) -> list[Notice]:
        return find_leaks(columns, target.y, name)


class Numbers(TargetReader):
    def find_column(self, table: Table, target: str | None) -> str:
        return find_target(table, target, numeric=True)

    def from_column(self, table: Table, parser: TableParser, name: str | None) -> Target:
        assert name is not None
        values, warnings = read_numbers(table, name, parser)
        rows = np.flatnonzero(~np.isnan(values))
        _check_varies(values[rows], f"The target {quote(name)}", "target")
        return Target([], values[rows], rows, warnings)

    def from_list(self, labels: list[Label], n_rows: int, field: str) -> Target:
        values = numbers_from_labels(labels, field)
        _check_varies(values, "The label" if field == "file" else field, field)
        return Target([], values, np.arange(n_rows), [])

    def check_weights(self, target: Target, weights: Floats, field: str) -> None:
        super().check_weights(target, weights, field)
        _check_varies(target.y[weights > 0], "In the rows that have weight, the target", field)

    def leaks(self, columns: list[Column], target: Target, name: str) -> list[Notice]:
        return find_correlated(columns, target.y, name)


class NoTarget(TargetReader):
    needed = False

    def find_column(self, table: Table, target: str | None) -> None:
        return None

    def from_column(self, table: Table, parser: TableParser, name: str | None) -> Target:
        return self.from_list([], table.cells.height, "file")

    def from_list(self, labels: list[Label], n_rows: int, field: str) -> Target:
        # A LIBSVM file of one class usually gives every row the same label, which says nothing.
        message = "The file's labels were ignored: all its rows were taken as ordinary, whatever their label."
        warnings = [Notice(code="labels_ignored", message=message)] if len(set(labels)) > 1 else []
        return Target([], np.zeros(n_rows, np.intp), np.arange(n_rows), warnings)


def read_numbers(table: Table, name: str, parser: TableParser | None = None) -> tuple[Floats, list[Notice]]:
    """A column as a numeric target. A row without a number has NaN."""
    parser = parser or TableParser(table, name)
    parsed = parser.numbers(name)
    values, unreadable = parsed.column.values, parsed.unreadable
    if len(unreadable) and parser.looks_like(name) != "numeric":
        row = int(unreadable[0])
        fault = describe_unreadable(parsed.column.spec, row, parser.cells(name)[row])
        detail = f"{fault} Regression needs a target of numbers. For classes, use task=classification."
        raise ProblemError("invalid_label", detail, field="target", row=row)
    if parsed.ambiguity:
        raise parsed.ambiguity
    if np.isnan(values).all():
        detail = f"The target {quote(name)} is missing in every row. Fill it in, or choose another target."
        raise ProblemError("invalid_label", detail, field="target")
    _check_size(values, f"The target {quote(name)}", "target")
    return values, parsed.warnings


def numbers_from_labels(labels: list[Label], field: str) -> Floats:
    """`field` is y, or file for a LIBSVM file. Text that spells a number is one, as in a table."""
    check_types(labels, ONE_NUMBER_A_ROW)
    subject = "The label" if field == "file" else field
    if type(labels[0]) in (int, float):
        # Clipped first, since JSON allows an integer that no float can hold.
        values = np.array([min(max(label, -LARGEST), LARGEST) for label in labels], float)
    elif isinstance(labels[0], str):
        values = pl.Series(labels).cast(pl.Float64, strict=False).to_numpy(writable=True)
    else:
        values = np.full(len(labels), np.nan)
    if np.isnan(values).any():
        row = int(np.isnan(values).argmax())
        detail = (
            f"{subject} at row {row} is {quote_label(labels[row])}, which is not a number. "
            "Regression needs numbers. For classes, use task=classification."
        )
        raise ProblemError("invalid_label", detail, field=field, row=row)
    _check_size(values, subject, field)
    return values


def _lone_class_warnings(classes: list[Label], codes: Indices) -> list[Notice]:
    """A row of the header that was read as data gives a class of one row, at the top."""
    lone = [
        f"{quote_label(classes[code])} (row {row})"
        for row, code in enumerate(codes[:MAX_HEADER_ROWS].tolist())
        if code >= 0 and np.count_nonzero(codes == code) == 1
    ]
    message = (
        f"A class of one row comes at the top: {listing(lone)}, counted from 0. If that is part of a file's "
        "header, send `skip_rows`, the number of rows to drop after the row of names."
    )
    return [Notice(code="lone_class_at_top", message=message)] if lone else []


def _check_size(values: Floats, subject: str, field: str) -> None:
    if (huge := np.abs(values) >= LARGEST).any():
        row = int(huge.argmax())
        detail = f"{subject} at row {row} is not between -1e50 and 1e50. Correct it, or use a larger unit."
        raise ProblemError("invalid_label", detail, field=field, row=row)


def _check_varies(values: Floats, subject: str, field: str) -> None:
    if (extent := np.ptp(values)) >= LEAST_RANGE:
        return
    if extent:
        detail = f"{subject} varies by only {extent:.3g}. Use a smaller unit."
    else:
        detail = (
            f"{subject} is always {values[0]:.15g}, so there is nothing to learn. Choose another target, "
            "or use task=anomaly to find rows that are unlike these."
        )
    raise ProblemError("constant_target", detail, field=field)


def _refuse_continuous(labels: list[Label]) -> None:
    """LIBSVM files also hold regression data."""
    distinct = set(labels)
    varied = len(distinct) > MANY_CLASSES or len(distinct) == len(labels) > 3
    if varied and any(number % 1 for number in label_numbers(list(distinct)) or ()):
        raise ProblemError(
            "continuous_target",
            f"The labels are continuous: they are {len(distinct):,} different numbers in "
            f"{len(labels):,} rows. {USE_REGRESSION}, or else group them into classes.",
            field="file",
        )
