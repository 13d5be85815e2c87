"""How the training rows are distributed, as counts to compare new rows with. It holds no whole row."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.columns.column import Column, NumberColumn, StringColumn, VectorColumn
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.matrix import MatrixPreparation
from svmd.app.data.features.statistics import row_counts
from svmd.app.data.features.tfidf import MAX_WORDS, TfidfEncoder
from svmd.app.db.bundles import Bundle
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, dense, entries_per_row, slices

PROFILE_ROWS = 10_000
PROFILE_CELLS = 1 << 23  # wide rows make it count fewer of them
BLOCK_CELLS = 1 << 21
MANY_SERIES = 2000  # with more, each has fewer cuts. Sparse rows have at most this many
CUTS, FEW_CUTS = 41, 11  # odd, so that one is the median
MAX_VALUE = 1e300  # larger values count as this, so that differences are finite
MIN_RISING_ROWS = 20  # fewer may be in order by chance


@dataclass(frozen=True)
class Profile:
    """Counts of `n_rows` training rows, chosen at random. The fields are stored keys.

    A series is a number for each row, in the user's units: each of `features`, and then for each text column
    its number of terms and its share of unknown terms. A row that lacks one is in none of its counts.
    """

    n_rows: int
    knows_gaps: bool  # otherwise the gaps in numbers were counted as the values that filled them
    nonzero: Indices  # for each feature, the rows that have it
    features: Indices  # all numbers; but of sparse rows, only the commonest
    cuts: Floats  # (series, cuts): quantiles, from the least value to the greatest
    below: Indices  # (series, cuts): the rows under each cut
    at_most: Indices  # likewise, with those equal to it
    rising: Mask  # for each series: whether it grew with the rows, as a counter does

    @classmethod
    def of(cls, preparation: Preparation, examples: Examples, X: Matrix, seed: int) -> "Profile":
        """`X` holds the prepared examples. Rows without weight are left out, and the others count once."""
        rows = np.flatnonzero(examples.sample_weights)
        width = max(entries_per_row(X), 1 if is_sparse(preparation) else preparation.encoding.starts[0], 1)
        if len(rows) > (most := max(min(PROFILE_ROWS, int(PROFILE_CELLS / width)), 1)):
            rows = rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]
        columns = examples.rows if isinstance(examples.rows, list) else []
        taken = {column.spec.name: column.take(rows) for column in columns}
        X, counts = X[rows], row_counts(examples.sample_weights)
        texts = []
        for part in preparation.encoding.words:
            known = cast("csr_array", X[:, preparation.encoding.spans[part.name]])
            # Leave one out: a term that no other row has counts as unknown, as it would in a new row.
            rows_with = (1 + counts.sum()) / np.exp(part.idf - 1) - 1
            is_own = rows_with[known.indices] < np.repeat(counts[rows], np.diff(known.indptr)) + 0.5
            if len(part.idf) == MAX_WORDS:  # the vocabulary was cut, so its rarest terms count as unknown too
                is_own |= _is_rarest(part)[known.indices]
            lengths = count_terms(part, cast("StringColumn", taken[part.name]))
            texts += text_series(lengths, _row_sums(known, ~is_own))
        profile = cls._count(preparation, X, find_gaps(list(taken.values())), texts)
        time_column = (keys := examples.fold_keys) and keys.scheme == "time" and keys.column
        names = preparation.encoding.numbers.names
        if time_column in names:
            profile.rising[: len(profile.features)] |= profile.features == names.index(str(time_column))
        return profile

    @classmethod
    def of_sample(cls, preparation: Preparation, X: Matrix) -> "Profile":
        """For a model that was stored without a profile. Its sample has no gaps and no unknown terms."""
        texts = []
        for part in preparation.encoding.words:
            known = cast("csr_array", X[:, preparation.encoding.spans[part.name]])
            lengths = np.diff(known.indptr) * (len(part.idf) < MAX_WORDS)  # 0 if the vocabulary was cut
            texts += text_series(lengths, _row_sums(known, ~_is_rarest(part)[known.indices]))
        return cls._count(preparation, X, None, texts)

    @classmethod
    def _count(
        cls, preparation: Preparation, X: Matrix, gaps: dict[str, Mask] | None, texts: list[Floats]
    ) -> "Profile":
        nonzero, features = count_nonzero(X), np.arange(preparation.encoding.starts[0])
        if is_sparse(preparation):
            features = np.sort(np.argsort(-nonzero, kind="stable")[:MANY_SERIES])
        levels = np.linspace(0, 1, CUTS if len(features) <= MANY_SERIES else FEW_CUTS)
        blocks = []
        for values in series_blocks(preparation, X, features, gaps or {}, texts):
            is_rising = _rises(values)
            values.sort(axis=1)  # NaN sorts last
            last = (np.count_nonzero(~np.isnan(values), axis=1) - 1).clip(min=0)
            cuts = np.nan_to_num(np.take_along_axis(values, np.rint(last[:, None] * levels).astype(int), 1))
            blocks.append((cuts, *count_at_cuts(values, cuts), is_rising))
        none = np.empty((0, len(levels)), np.intp)
        blocks.append((none.astype(float), none, none, np.empty(0, np.bool_)))
        cuts, below, at_most, rising = map(np.concatenate, zip(*blocks, strict=True))
        return cls(X.shape[0], gaps is not None, nonzero, features, cuts, below, at_most, rising)

    def to_bundle(self) -> Bundle:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        facts = {name: arrays.pop(name) for name in ("n_rows", "knows_gaps")}
        counts = {name: arrays[name].astype(np.int16) for name in ("nonzero", "below", "at_most")}
        return Bundle(facts, arrays | counts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Profile":
        counts = {name: bundle.arrays[name].astype(np.intp) for name in ("nonzero", "below", "at_most")}
        return cls(**bundle.facts, **bundle.arrays | counts)


def is_sparse(preparation: Preparation) -> bool:
    return isinstance(preparation, MatrixPreparation) and preparation.sparse


def count_nonzero(X: Matrix) -> Indices:
    if isinstance(X, np.ndarray):
        return np.asarray(np.count_nonzero(X, axis=0))
    return np.bincount(X.indices[X.data != 0], minlength=X.shape[1])


def find_gaps(columns: list[Column]) -> dict[str, Mask]:
    """For each column that has any, the rows without a value. A vector counts if it lacks any number."""
    gaps: dict[str, Mask] = {}
    for column in columns:
        if isinstance(column, NumberColumn):
            missing = np.isnan(column.values)
        elif isinstance(column, VectorColumn):
            missing = np.asarray(np.isnan(column.values).any(axis=1))
        else:
            missing = column.codes < 0
        if missing.any():
            gaps[column.spec.name] = missing
    return gaps


def count_terms(part: TfidfEncoder, column: StringColumn) -> Indices:
    """How many different terms each row has."""
    codes, places = np.unique(column.codes, return_inverse=True)
    counts = [len(set(part.terms(column.levels[code]))) if code >= 0 else 0 for code in codes.tolist()]
    return np.array(counts)[places]


def text_series(lengths: Indices, n_known: Indices) -> list[Floats]:
    """Each row's number of terms and its share of unknown ones. NaN for a text without terms."""
    sizes = np.where(lengths > 0, lengths, math.nan)
    return [sizes, (sizes - n_known) / sizes]


def series_blocks(
    preparation: Preparation, X: Matrix, features: Indices, gaps: dict[str, Mask], texts: list[Floats]
) -> Iterator[Floats]:
    """New arrays of shape (series, rows), with NaN for a gap. Together they hold every series, in order."""
    numbers = preparation.encoding.numbers
    by_column = X if isinstance(X, np.ndarray) else X.tocsc()
    for part in slices(len(features), BLOCK_CELLS // X.shape[0] + 1):
        chosen = features[part]
        with np.errstate(over="ignore"):
            values = dense(by_column[:, chosen]) * numbers.spread[chosen] + numbers.shift[chosen]
        values = np.ascontiguousarray(values.clip(-MAX_VALUE, MAX_VALUE).T)
        for series, feature in zip(values, chosen.tolist() if gaps else (), strict=False):
            if (missing := gaps.get(numbers.columns[feature])) is not None:
                series[missing] = np.nan
        yield values
    if texts:
        yield np.array(texts)


def count_at_cuts(ordered: Floats, cuts: Floats) -> tuple[Indices, Indices]:
    """How many of each sorted series are under each of its cuts, and how many are not over it.

    A value counts as equal to a cut if only scaling or a round trip through float32 tells them apart.
    """
    width = cuts[:, -1:] - cuts[:, :1]
    typical = cuts[:, -2:-1] - cuts[:, 1:2]  # an outlier must not blur the other values
    rounding = np.minimum(2e-7 * np.abs(cuts), np.where(width > 0, 1e-3 * width, np.inf))
    slack = rounding + 1e-9 * typical + 1e-15 * width
    below, at_most = np.empty(cuts.shape, np.intp), np.empty(cuts.shape, np.intp)
    for at, (values, low, high) in enumerate(zip(ordered, cuts - slack, cuts + slack, strict=True)):
        below[at], at_most[at] = values.searchsorted(low), values.searchsorted(high, "right")
    return below, at_most


def _rises(values: Floats) -> Mask:
    """Whether each series never falls, like a counter. It needs three values, to rule out a sorted flag."""
    steps = np.diff(values, axis=1)
    rises: Mask = ~(steps < 0).any(axis=1) & (np.count_nonzero(steps > 0, axis=1) > 1)
    rises &= np.count_nonzero(~np.isnan(steps), axis=1) >= MIN_RISING_ROWS
    return rises


def _is_rarest(part: TfidfEncoder) -> Mask:
    return np.asarray(part.idf == part.idf.max(initial=0))


def _row_sums(X: csr_array, entries: Mask) -> Indices:
    sums: Indices = np.diff(np.concatenate([[0], entries.cumsum()])[X.indptr])
    return sums
