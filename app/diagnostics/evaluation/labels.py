"""Matches the labels of new rows to a model's classes, however their file format spells them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.categories import cased_key, category_key, has_case
from svmd.app.data.columns.multi_label import is_list
from svmd.app.data.columns.target import read_labels
from svmd.app.data.columns.vectorized import distinct_texts
from svmd.app.data.tables.labels import ONE_LABEL_A_ROW, Label, check_types, label_text, quote_label
from svmd.app.data.tables.table import Table
from svmd.app.errors import Notice, ProblemError, listing, quote
from svmd.solver.matrices import Indices, Mask

MAX_NAMED = 10  # labels or rows that a message lists
MAX_UNKNOWN = 100  # more unknown labels than this are an error, as are unknown labels on over half the rows


@dataclass(frozen=True)
class SentLabels:
    spellings: list[str]  # the distinct ones, as written
    labels: list[Label | None]  # each spelling as training would read it; None if it marks a missing value
    codes: Indices  # each row's position in `spellings`; −1 where it is empty
    field: str
    keep_case: bool = False


@dataclass(frozen=True)
class MatchedLabels:
    y: Indices  # positions in the classes followed by `unknown`; −1 where a row has no label
    unknown: list[Label]
    warnings: list[Notice]


def labels_of_column(table: Table, name: str) -> SentLabels:
    labels = read_labels(table, name)
    spellings, codes = distinct_texts(table.cells[name])
    first_row = dict(zip(*(each.tolist() for each in np.unique(codes, return_index=True)), strict=True))
    read = [labels[first_row[code]] if code in first_row else None for code in range(len(spellings))]
    return SentLabels(spellings, read, codes, "target", bool(table.keep_case))


def labels_of_list(labels: list[Label | None], field: str) -> SentLabels:
    present = [label for label in labels if label is not None]
    if present:
        check_types([present[0] if label is None else label for label in labels])
    positions = {label: position for position, label in enumerate(dict.fromkeys(present))}
    codes = np.array([positions.get(label, -1) for label in labels], np.intp)
    return SentLabels(list(map(label_text, positions)), list(positions), codes, field)


def match_labels(sent: SentLabels, classes: list[Label]) -> MatchedLabels:
    finder = _ClassFinder(classes, sent)
    numbers, respelt = [], []
    unknown: dict[Label, int] = {}
    for spelling, label in zip(sent.spellings, sent.labels, strict=True):
        number = finder.find(spelling)
        if number is None and sent.field == "file" and len(unknown) <= MAX_UNKNOWN:
            number = _find_number(spelling, classes)
        if number is None:
            if label in classes:  # reading merged it with a class that the model tells it from
                label = spelling.strip()
            number = -1 if label is None else unknown.setdefault(label, len(classes) + len(unknown))
        elif _is_respelt(spelling, classes[number]):
            respelt.append(f"{quote(spelling.strip())} as {quote_label(classes[number])}")
        numbers.append(number)
    y = np.array([*numbers, -1], np.intp)[sent.codes]
    warnings = skipped_warnings(y < 0, sent.field) + _unknown_warnings(y, classes, list(unknown), sent.field)
    if respelt:
        message = f"Labels are spelt otherwise than in training. Read {listing(respelt, MAX_NAMED)}."
        warnings.append(Notice(code="labels_respelt", message=message))
    return MatchedLabels(y, list(unknown), warnings)


class _ClassFinder:
    """Finds the class with the same spelling, or else the only one with the same `category_key`.

    So 1, +1 and 1.0 are one class. If the two classes are booleans, any word for true or false matches.
    Case must match if the request says so, or if both the classes and the sent labels show that it matters.
    """

    def __init__(self, classes: list[Label], sent: SentLabels) -> None:
        texts = list(map(label_text, classes))
        self._exact = {text: number for number, text in enumerate(texts)}
        keys = list(map(category_key, texts))
        unambiguous = [key for key, uses in Counter(keys).items() if uses == 1]
        self._by_key = {key: keys.index(key) for key in unambiguous}
        uses = Counter(map(cased_key, texts))
        self._by_case = {key: at for at, key in enumerate(map(cased_key, texts)) if uses[key] == 1}
        if sent.keep_case:
            self._by_key = {key: number for key, number in self._by_key.items() if not has_case(key)}
        elif len(unambiguous) < len(keys):
            sent_keys = Counter(category_key(label) for label in set(sent.labels) if isinstance(label, str))
            self._by_key = {key: number for key, number in self._by_key.items() if sent_keys[key] < 2}
        if len(keys) == 2 and are_booleans(keys) and BOOLEANS[keys[0]] != BOOLEANS[keys[1]]:
            self._by_key = {word: int(truth == BOOLEANS[keys[1]]) for word, truth in BOOLEANS.items()}

    def find(self, spelling: str) -> int | None:
        exact = self._exact.get(spelling, self._exact.get(spelling.strip()))
        if exact is not None:
            return exact
        return self._by_key.get(category_key(spelling), self._by_case.get(cased_key(spelling)))


def _find_number(spelling: str, classes: list[Label]) -> int | None:
    """A LIBSVM label is a number, however it or the class is written: 1 is the class "01"."""
    wanted, *known = pl.Series([spelling, *map(label_text, classes)]).cast(pl.Float64, strict=False)
    return known.index(wanted) if wanted is not None and known.count(wanted) == 1 else None


def _is_respelt(spelling: str, label: Label) -> bool:
    """Whether to warn of the spelling. Formats differ in how they write numbers and booleans."""
    if isinstance(label, str):
        return spelling.strip() != label.strip()
    return category_key(spelling) != category_key(label_text(label))


def skipped_warnings(unlabelled: Mask, field: str) -> list[Notice]:
    rows, total = np.flatnonzero(unlabelled), len(unlabelled)
    if len(rows) == total:
        detail = "No row has a label. Add the true labels. Predicting needs none."
        raise ProblemError("invalid_label", detail, field=field)
    if not len(rows):
        return []
    listed = listing(rows, MAX_NAMED)
    message = f"Skipped {len(rows):,} of {total:,} rows for having no label: {listed} (counted from 0)."
    return [Notice(code="rows_skipped", message=message)]


def _unknown_warnings(y: Indices, classes: list[Label], unknown: list[Label], field: str) -> list[Notice]:
    """A few unknown labels are classes that training never saw. Many mean a different coding."""
    if not unknown:
        return []
    sizes = np.bincount(y[y >= 0])
    known_sizes, unknown_sizes = np.split(sizes, [len(classes)])
    commonest = [unknown[at] for at in np.argsort(-unknown_sizes, kind="stable")]
    n_unknown = unknown_sizes.sum()
    found = (
        f"The model does not know {_quoted(commonest)}, which {n_unknown:,} of {sizes.sum():,} rows have "
        f"as their label (first row {np.argmax(y >= len(classes))})."
    )
    if n_unknown > known_sizes.sum() or len(unknown) > MAX_UNKNOWN:
        lists = [label for label in commonest[:MAX_NAMED] if is_list(label_text(label))]
        if lists and not any(is_list(label_text(label)) for label in classes):
            detail = f"The labels are lists, such as {quote_label(lists[0])}. {ONE_LABEL_A_ROW}"
            raise ProblemError("invalid_label", detail, field=field)
        check = ", and check that target names their column" if field == "target" else ""
        detail = f"{found} Its classes are {_quoted(classes)}. Write the labels as those{check}."
        raise ProblemError("unknown_labels", detail, field=field)
    message = f"{found} It cannot predict such a label, so those rows count as errors."
    if absent := [label for label, size in zip(classes, known_sizes, strict=True) if not size]:
        message += f" No row has {_quoted(absent)}: if that is meant, write it as the model does."
    return [Notice(code="unknown_labels", message=message)]


def _quoted(labels: list[Label]) -> str:
    return listing(list(map(quote_label, labels)), MAX_NAMED)
