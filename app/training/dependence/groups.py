"""Columns that may be groups, and copies of rows, which are groups without a column.

A category and a group both repeat values. A group's rows are also alike in the other columns, so a model can
recognise the group without its column, and recall its targets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from svmd.app.data.columns.column import Column, NumberColumn
from svmd.app.data.columns.repeats import (
    MANY_GROUPS,
    MIN_GROUPS,
    group_codes,
    is_group_name,
    repeat_as_groups,
)
from svmd.app.errors import Notice, quote
from svmd.app.training.dependence.copies import copy_codes
from svmd.app.training.dependence.likeness import Pairs, neighbours, sample_pairs
from svmd.app.training.dependence.suspect import Rows, SampleFolds, Suspect, seen_in_training
from svmd.solver.matrices import Indices, Mask

MAX_COLUMNS, MAX_CANDIDATES = 200, 20  # columns that are checked for repeats, and then for likeness
STRONG_LIKENESS = 0.5  # a feature with few values is a category, unless its rows are as alike as this
RANK_BONUS = 1.25  # in the ranking, for a column that is named as a group or is not a feature
SAMPLED_GROUPS = 40  # a sample takes fewer rows of each group, rather than fewer groups than this
FIRST_COMPARED_ROWS = 10_000


@dataclass
class Groups(Suspect):
    name: str | None  # of the column, or None for copies of rows
    codes: Indices  # each row's group
    likeness: float  # of a row to the others of its group, or 0 if it has none, on average
    shuffled_features: Mask
    features: Mask

    def split(self, rows: Rows, size: int) -> SampleFolds:
        """Two halves. Groups are dealt to them in order of their mean target, to keep them alike."""
        sample = self._sample(rows, size)
        groups = np.unique(self.codes[sample], return_inverse=True)[1]
        sizes = np.bincount(groups)
        order = np.argsort(np.bincount(groups, rows.examples.y[sample]) / sizes, kind="stable")
        sides, totals = np.zeros(len(sizes), bool), [0, 0]
        for group in order.tolist():
            sides[group] = side = totals[1] < totals[0]
            totals[side] += int(sizes[group])
        first, second = np.flatnonzero(sides[groups]), np.flatnonzero(~sides[groups])
        halves = [(first[: min(totals)], second), (second[: min(totals)], first)]
        strata = rows.examples.strata[sample]
        return SampleFolds(
            sample, [(training, seen_in_training(strata, training, held)) for training, held in halves]
        )

    def warning(self, rows: Rows, scores: str) -> Notice:
        if self.name is None:
            option = "group_column" if rows.is_table else "groups beside X"
            message = (
                f"{_share_in_groups(self.codes):.0%} of the rows have a copy or a near copy, so shuffled "
                f"folds flatter the model. {scores} when copies stay in one fold. Remove the copies, or say "
                f"which rows belong together with {option}."
            )
        else:
            message = (
                f"Rows with the same {quote(self.name)} are alike, so shuffled folds flatter the model. "
                f"{scores} on groups that the model has not seen. If you will predict for new groups, send "
                f"group_column={self.name}. To ignore the column is not enough."
            )
        return Notice(code="possible_groups", message=message)

    def _sample(self, rows: Rows, size: int) -> Indices:
        """In random order. Groups are kept whole if possible, since a small one would lose its likeness."""
        shuffled = rows.shuffled
        if len(shuffled) <= size:
            return shuffled
        codes = np.random.default_rng(rows.seed).permutation(self.codes.max() + 1)[self.codes[shuffled]]
        order = np.argsort(codes, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
        most = max(size // min(len(np.unique(codes)), SAMPLED_GROUPS), 2)
        return shuffled[np.sort(order[rank < most][:size])]


def find_groups(rows: Rows) -> list[Groups]:
    """The most alike first."""
    candidates = list(islice(_candidates(rows), MAX_CANDIDATES))
    found = list(_copies(rows))
    for column, codes in candidates:
        equivalent = {other.spec.name for other, theirs in candidates if _are_equivalent(codes, theirs)}
        if groups := _screen(rows, column, codes, rows.features_without(equivalent)):
            found.append(groups)

    def rank(groups: Groups) -> float:
        is_plain = groups.name is None or (
            groups.name in rows.examples.features and not is_group_name(groups.name)
        )
        return -groups.likeness * (1 if is_plain else RANK_BONUS)

    return sorted(found, key=rank)


def _copies(rows: Rows) -> Iterator[Groups]:
    codes, everything = copy_codes(rows), rows.features_without(set())
    if codes is not None and repeat_as_groups(codes):
        yield Groups(None, codes, _share_in_groups(codes), everything, everything)


def _share_in_groups(codes: Indices) -> float:
    return float(np.mean(np.bincount(codes)[codes] > 1))


def _candidates(rows: Rows) -> Iterator[tuple[Column, Indices]]:
    columns = rows.columns[: -MAX_COLUMNS // 2][: MAX_COLUMNS // 2] + rows.columns[-MAX_COLUMNS // 2 :]
    spare = {column.spec.name for column in rows.examples.spare}

    def priority(column: Column) -> tuple[bool, ...]:
        name = column.spec.name
        return not is_group_name(name), name not in spare, isinstance(column, NumberColumn)

    for column in sorted(columns, key=priority):
        if (codes := group_codes(column)) is not None:
            # Twenty such columns in 64 bits can be as large as the whole matrix.
            yield column, codes.astype(np.int16 if codes.max() < np.iinfo(np.int16).max else np.int32)


def _are_equivalent(codes: Indices, others: Indices) -> bool:
    """Whether two columns group the rows alike, as a code and its name do."""
    if codes.max() != others.max():
        return False
    translation = np.empty(codes.max() + 1, np.intp)
    for part in (slice(FIRST_COMPARED_ROWS), slice(None)):  # most columns already differ in their first rows
        translation[codes[part]] = others[part]
        if (translation[codes[part]] != others[part]).any():
            return False
    return True


def _screen(rows: Rows, column: Column, codes: Indices, others: Mask) -> Groups | None:
    name, count = column.spec.name, int(codes.max()) + 1
    order = rows.shuffled[np.argsort(codes[rows.shuffled], kind="stable")]
    pairs = neighbours(order)
    within = sample_pairs(pairs[:, codes[pairs[0]] == codes[pairs[1]]])
    shared = _share_in_groups(codes)
    alike = rows.comparer.features(within, others)
    is_feature, is_named = name in rows.examples.features, is_group_name(name)
    # An id lets the model recall a group's targets even if its rows are not alike otherwise.
    is_id = is_feature and is_named and count >= MANY_GROUPS and others.any()
    if is_id and (alike.is_clear or rows.comparer.targets(within).is_clear):
        return Groups(name, codes, shared * alike.share, rows.features_without(set()), others)
    is_category = count < (MANY_GROUPS if is_feature and alike.share < STRONG_LIKENESS else MIN_GROUPS)
    if not alike.is_clear or (is_category and not is_named):
        return None
    if isinstance(column, NumberColumn):
        # Rows of one age are alike too, but no more than rows whose ages differ by one.
        beside = _next_values(rows, order, codes, within[0])
        if not rows.comparer.features(within, others, beside).is_clear:
            return None
    return Groups(name, codes, shared * alike.share, others, others)


def _next_values(rows: Rows, order: Indices, codes: Indices, firsts: Indices) -> Pairs:
    """Pairs each of `firsts` with a row of the next group. `order` is the rows, sorted by group."""
    present, starts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    at = np.searchsorted(present, codes[firsts])
    beside = np.where(at + 1 < len(present), at + 1, at - 1)
    return np.array(
        [firsts, order[starts[beside] + np.random.default_rng(rows.seed).integers(sizes[beside])]]
    )
