"""Limits the rows of a comparison, and splits a fold's rows for the search of settings."""

import numpy as np

from svmd.app.data.features.examples import Examples
from svmd.app.learning.validation.folds import split_rows
from svmd.app.learning.validation.splits import Split
from svmd.solver.matrices import Indices

# Larger data is sampled down to MAX_ROWS, or as far as MIN_ROWS if it is wide or has many classes.
MAX_ROWS, MIN_ROWS = 20_000, 2000
MAX_ENTRIES = 1 << 23  # of the prepared matrix
MAX_PAIR_VALUES = 1 << 27  # decision values: k classes give each row k(k−1)/2
SEARCH_PARTS, MIN_VALIDATION_ROWS = 3, 200
MAX_SEARCH_ROWS, SEARCH_ROWS_PER_CLASS = 3000, 20  # a search samples whichever is more


def row_limit(entries_per_row: float, n_classes: int) -> int:
    machines = n_classes * (n_classes - 1) // 2
    return max(
        min(MAX_ROWS, int(MAX_ENTRIES / max(entries_per_row, 1)), MAX_PAIR_VALUES // machines), MIN_ROWS
    )


def stratified_sample(y: Indices, count: int, least: int, seed: int) -> Indices:
    """About `count` rows in the classes' proportions, but with `least` of each class that has as many."""
    quotas = np.maximum(np.rint(np.bincount(y) * count / len(y)), least)
    return np.flatnonzero(_shuffled_ranks(y, seed) < quotas[y])


def search_splits(y: Indices, seed: int) -> list[Split]:
    """Pairs of fitting and validation rows, all from one fold's training rows.

    Each third is held out in turn, until MIN_VALIDATION_ROWS have been. Every class is fitted in every split
    and validated in the first, so a class of one row is on both sides.
    """
    rows = _search_rows(y, seed)
    parts, alone = _shuffled_ranks(y[rows], seed) % SEARCH_PARTS, np.bincount(y)[y[rows]] == 1
    splits, n_held = [], 0
    for part in np.unique(parts):
        splits.append((rows[(parts != part) | alone], rows[parts == part]))
        if (n_held := n_held + len(splits[-1][1])) >= MIN_VALIDATION_ROWS:
            break
    return splits


def keyed_search_splits(examples: Examples, seed: int) -> list[Split]:
    """Like `search_splits`, but keeping to the examples' groups, times or folds. Empty if they are too few.

    One row of a class is added to a side that lacks it. The latest fold is first, as it trains on most rows.
    """
    y = np.unique(examples.y, return_inverse=True)[1]
    sample = _search_rows(y, seed)
    _, firsts = np.unique(y, return_index=True)

    def with_every_class(rows: Indices) -> Indices:
        return np.union1d(rows, np.delete(firsts, y[rows]))

    found = split_rows(examples.take(sample), SEARCH_PARTS, seed)
    splits: list[Split] = []
    for at in reversed(range(len(found))):
        fitted, held = (sample[rows] for rows in found[at])
        splits.append((with_every_class(fitted), held if splits else with_every_class(held)))
        if len(splits) == SEARCH_PARTS or sum(len(held) for _, held in splits) >= MIN_VALIDATION_ROWS:
            break
    return splits


def _search_rows(y: Indices, seed: int) -> Indices:
    count = max(MAX_SEARCH_ROWS, SEARCH_ROWS_PER_CLASS * int(y.max() + 1))
    return stratified_sample(y, count, SEARCH_PARTS, seed)


def _shuffled_ranks(y: Indices, seed: int) -> Indices:
    """Each row's place in a shuffle of its class."""
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    places = np.empty_like(order)
    places[order] = np.arange(len(y)) - y[order].searchsorted(y[order])
    return places
