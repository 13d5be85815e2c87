"""Reads a column as labels. Typed formats keep their types; text files give integers or strings."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl

from svmd.app.data.columns.categories import cased_key, word_key
from svmd.app.data.columns.letter_case import CaseRule, find_clashes, kept_apart
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.labels import MAX_LABEL_LENGTH, Label
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Indices, Mask

# 1, +1, 1.0, 1,0 and NumPy's 1.000e+00. Not 01, which is a code, nor 1.000, which may be a thousand.
NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,17})([.,](?!000$)0{1,20}|\.[0-9]{1,20}[eE]\+?0[0-9])?")


@dataclass(frozen=True)
class Labels:
    distinct: list[Label]
    codes: Indices  # each row's position in `distinct`; −1 where it has no label
    warnings: list[Notice]


def parse_labels(table: Table, parser: TableParser, name: str) -> Labels:
    rule = parser.case_rule(name)
    rows = np.flatnonzero(~(_blank(parser.cells(name)) if rule.declared else parser.missing(name)))
    cells = table.cells[name].gather(rows)
    if name in table.numbers:
        cells = _single_type(name, cells, table.numbers[name].gather(rows), rows)
    if cells.dtype.is_temporal():
        cells = cells.cast(pl.String)
    _check_size(name, cells, rows)
    written = cells.unique().sort().to_list()
    spellings = (cells.rank("dense").to_numpy() - 1).astype(np.intp)

    labels: list[Label] = written
    warnings: list[Notice] = []
    if cells.dtype == pl.String:
        integers = None if table.typed else _integers(written)
        if integers is not None and not (rule.declared and len(set(integers)) < len(written)):
            labels = integers
        else:
            labels, warnings = _merge_spellings(name, written, np.bincount(spellings).tolist(), rule)
    distinct = sorted(set(labels))
    positions = {label: position for position, label in enumerate(distinct)}
    codes = np.full(table.cells.height, -1, np.intp)
    codes[rows] = np.array([positions[label] for label in labels], np.intp)[spellings]
    return Labels(distinct, codes, warnings)


def _blank(cells: pl.Series) -> Mask:
    """The missing labels of a column whose classes are declared. A class may be called null or unknown."""
    return cells.cast(pl.String).str.strip_chars().is_in(["", "?", "nan", "<NA>"]).fill_null(True).to_numpy()


def _single_type(name: str, cells: pl.Series, numbers: pl.Series, rows: Indices) -> pl.Series:
    """Refuses labels that mix numbers and strings. Missing-value markers have already been removed."""
    is_text = numbers.is_null().to_numpy()
    if is_text.all():
        return cells
    if is_text.any():
        text, number = int(is_text.argmax()), int(is_text.argmin())
        raise ProblemError(
            "invalid_label",
            f"The target {quote(name)} is the string {quote(cells[text])} at row {rows[text]}, "
            f"but the number {cells[number]} at row {rows[number]}. Give every label the same type.",
            field="target",
            row=int(rows[max(text, number)]),
        )
    integers = cells.cast(pl.Int64, strict=False)
    return numbers if integers.has_nulls() else integers


def _check_size(name: str, cells: pl.Series, rows: Indices) -> None:
    if cells.dtype == pl.String:
        faulty, fault = cells.str.len_chars() > MAX_LABEL_LENGTH, f"over {MAX_LABEL_LENGTH} characters long"
    elif cells.dtype.is_float():
        faulty, fault = cells.is_infinite(), "infinite"
    else:
        return
    if faulty.any():
        row = int(rows[faulty.arg_true()[0]])
        detail = f"The target {quote(name)} at row {row} is {fault}. Correct it, or choose another target."
        raise ProblemError("invalid_label", detail, field="target", row=row)


def _integers(written: list[str]) -> list[Label] | None:
    if not all(NUMBER.fullmatch(text.strip()) for text in written):
        return None
    numbers = [Decimal(text.strip().replace(",", ".")) for text in written]
    if any(number != int(number) or abs(number) >= 2**63 for number in numbers):
        return None
    return [int(number) for number in numbers]


def _merge_spellings(
    name: str, written: list[str], counts: list[int], rule: CaseRule
) -> tuple[list[Label], list[Notice]]:
    """Merges labels with the same key into one class, named by the commonest spelling."""
    trimmed = [text.strip() for text in written]
    if rule.declared and rule.keep_case is not False:
        return trimmed, []
    keys, cased = list(map(word_key, trimmed)), list(map(cased_key, trimmed))
    clashes = find_clashes(keys, cased, counts)
    apart, warnings = kept_apart(name, clashes, set(keys), rule)
    keys = [own if key in apart else key for key, own in zip(keys, cased, strict=True)]
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for key, text, count in zip(keys, trimmed, counts, strict=True):
        groups[key][text] = groups[key].get(text, 0) + count
    chosen = {key: max(group, key=group.__getitem__) for key, group in groups.items()}
    merges = [
        f"{quote(text)} as {quote(chosen[key])}"
        for key, group in groups.items()
        for text in group
        if text != chosen[key]
    ]
    if merges:
        remedy = " If case matters, send keep_case=true." if clashes.keys() - apart else ""
        message = (
            f"Labels of {quote(name)} that differ only in case, spacing or a full stop are one class: read "
            f"{listing(merges, 5)}.{remedy}"
        )
        warnings.append(Notice(code="labels_merged", message=message))
    return [chosen[key] for key in keys], warnings
