"""Orders that may be time: that of a column of dates or times, or of the rows as they were sent."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from svmd.app.data.columns.column import NumberColumn
from svmd.app.data.columns.repeats import is_in_order, may_be_time
from svmd.app.errors import Notice, quote
from svmd.app.training.dependence.likeness import Pairs, neighbours
from svmd.app.training.dependence.suspect import Rows, SampleFolds, Suspect, seen_in_training
from svmd.solver.matrices import Floats, Indices, Mask, dense

MAX_COLUMNS = 4
MIN_TIMES = 10  # different values
STRETCHES = 20  # of time, in a sample. Rows that lie one stretch apart are no longer neighbours
MIN_LAG = 5
CUTS = (1 / 3, 2 / 3, 1)  # each fold trains on rows before one cut, and is scored up to the next


@dataclass
class Times(Suspect):
    name: str | None  # of the column that gives the order
    order: Indices  # the rows, earliest first
    times: Floats  # of each row
    kinds: list[Floats]  # categories that the rows are sorted by, if the order may be a mere sorting
    shuffled_features: Mask
    features: Mask

    def split(self, rows: Rows, size: int) -> SampleFolds:
        """A sample is made of unbroken stretches, so that its rows keep their neighbours."""
        sample = np.concatenate([part[: size // STRETCHES] for part in np.array_split(self.order, STRETCHES)])
        times = self.times[sample]
        ends = [int(np.searchsorted(times, times[int(cut * len(times)) - 1], "right")) for cut in CUTS]
        random = np.random.default_rng(rows.seed)
        folds = []
        for start, end in pairwise(ends):
            training: Indices = random.permutation(start)[: ends[0]]
            held: Indices = np.arange(start, end)
            for kinds in self.kinds:
                held = seen_in_training(kinds[sample], training, held)
            folds.append((training, held))
        return SampleFolds(sample, folds)

    def warning(self, rows: Rows, scores: str) -> Notice:
        near = f"Rows that are close in {quote(self.name)}" if self.name else "Neighbouring rows"
        remedy = f"If you will predict later rows, send time_column={self.name}."
        if not self.name:
            form = "add a column of their times" if rows.is_table else "send records with a column of times"
            groups = "group_column" if rows.is_table else "groups beside X"
            remedy = (
                f"If the rows are in time order, {form}, and name it as time_column. "
                f"If they come in runs from one subject, send {groups}."
            )
        message = (
            f"{near} are alike, so shuffled folds flatter the model. {scores} when the model learns from "
            f"earlier rows only. {remedy}"
        )
        return Notice(code="possible_time_order", message=message)

    def likeness_across(self, rows: Rows, groups: Indices) -> float:
        """Of the neighbours that are in different groups. It is low if the groups explain the order."""
        pairs = neighbours(self.order)
        return rows.comparer.features(pairs[:, groups[pairs[0]] != groups[pairs[1]]], self.features).share


def find_times(rows: Rows) -> Iterator[Times]:
    """Columns come before the order of the rows, since a warning can name them."""
    numbers = [column for column in rows.columns if isinstance(column, NumberColumn)]
    named = sorted(filter(may_be_time, numbers), key=lambda column: column.spec.kind != "date")
    usable = (each for each in named if _has_many_times(each.values[rows.counted]))
    everything, covers_row_order = rows.features_without(set()), False
    for column in islice(usable, MAX_COLUMNS):
        name, times = column.spec.name, column.values
        known = rows.counted[~np.isnan(times[rows.counted])]
        order, in_order = known[np.argsort(times[known], kind="stable")], is_in_order(times[known])
        covers_row_order |= in_order
        others = rows.features_without({name})
        if (_drifts if in_order else _has_local_likeness)(rows, order, others):
            yield Times(name, order, times, [], everything, everything)
    if not covers_row_order and _has_local_likeness(rows, rows.counted, everything):
        positions = np.arange(len(rows.examples.y), dtype=float)
        yield Times(_counter(rows), rows.counted, positions, _sorting_kinds(rows), everything, everything)


def _has_many_times(times: Floats) -> bool:
    known = times[~np.isnan(times)]
    return 2 * len(known) > len(times) and len(np.unique(known)) >= MIN_TIMES


def _counter(rows: Rows) -> str | None:
    """A column that is not a feature, and that rises with every row."""
    numbers = (column for column in rows.examples.spare if isinstance(column, NumberColumn))
    return next((column.spec.name for column in numbers if (np.diff(column.values) > 0).all()), None)


def _sorting_kinds(rows: Rows) -> list[Floats]:
    features = np.flatnonzero(rows.comparer.sorted_by(rows.counted) & ~rows.comparer.measurements)
    return list(dense(rows.X[:, features]).T)


def _drifts(rows: Rows, order: Indices, others: Mask) -> bool:
    """For rows that were sent in order of a time. Any likeness of neighbours counts, even a slow trend."""
    pairs, comparer = neighbours(order), rows.comparer
    is_alike = comparer.features(pairs, others).is_clear or comparer.targets(pairs).is_clear
    return is_alike and not _is_class_by_class(rows, order)


def _has_local_likeness(rows: Rows, order: Indices, others: Mask) -> bool:
    """For an order that may be a mere sorting, by the target, by a measurement or by a date of birth.

    That too makes neighbours alike, but hardly more than rows of the same class that lie a little apart.
    Categories do not count, since a sorting by several leaves each of them in short runs.
    """
    if _is_class_by_class(rows, order) or is_in_order(rows.examples.y[order]):
        return False
    strata = rows.examples.strata
    by_class = order[np.argsort(strata[order], kind="stable")]

    def apart(lag: int) -> Pairs:
        pairs = neighbours(by_class, lag)
        return pairs[:, strata[pairs[0]] == strata[pairs[1]]]

    lag = max(len(order) // (STRETCHES * (int(strata.max()) + 1)), MIN_LAG)
    used = others & rows.comparer.measurements & ~rows.comparer.sorted_by(order)
    return rows.comparer.features(apart(1), used, apart(lag)).is_clear


def _is_class_by_class(rows: Rows, order: Indices) -> bool:
    return int(np.count_nonzero(np.diff(rows.examples.strata[order]))) < len(rows.examples.classes)
