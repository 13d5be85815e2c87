"""Puts rows into folds, with scikit-learn's splitters. Slow to import."""

import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, TimeSeriesSplit

from svmd.solver.matrices import Indices

MAX_PLACEMENTS = 20_000  # groups × folds. StratifiedGroupKFold tries each in Python
SMALL_CLASSES = "The least populated class|The number of unique classes"


def shuffled_folds(n_rows: int, folds: int, seed: int) -> Indices:
    """Each row's fold, as the other functions give too."""
    return _numbered(KFold(folds, shuffle=True, random_state=seed).split(np.arange(n_rows)), n_rows)


def stratified_folds(y: Indices, folds: int, seed: int) -> Indices:
    if folds > np.bincount(y).max():  # StratifiedKFold refuses, so deal the rows out, class after class
        random, dealt = np.random.default_rng(seed), np.empty_like(y)
        # The folds are shuffled too, so that those before a time limit are a fair sample.
        dealt[np.lexsort((random.random(len(y)), y))] = np.resize(random.permutation(folds), len(y))
        return dealt
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", SMALL_CLASSES)
        return _numbered(StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y), len(y))


def grouped_folds(groups: Indices, strata: Indices, folds: int, seed: int) -> Indices:
    """`groups` are numbered from 0. Classes are kept in proportion, as far as the groups allow."""
    n_groups = int(groups.max()) + 1
    if folds == n_groups:
        return np.random.default_rng(seed).permutation(folds)[groups]
    if np.ptp(strata) and folds <= np.bincount(strata).max() and n_groups * folds <= MAX_PLACEMENTS:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", SMALL_CLASSES)
            found = _numbered(splitter.split(groups, strata, groups), len(groups))
        if len(np.unique(found)) == folds:  # it can leave a fold empty
            return found
    return _numbered(GroupKFold(folds).split(groups, groups=groups), len(groups))


def time_folds(times: Indices, folds: int, gap: int) -> tuple[Indices, Indices]:
    """Each row's fold (−1 for the earliest), and the first fold that may learn from it.

    A time is the number of rows before it, as in `FoldKeys`.
    """
    starts, distinct = _time_starts(times, folds), np.unique(times)
    # A fold learns up to the time that holds the first row of its gap, and not from that time.
    ends = distinct[np.maximum(distinct.searchsorted(starts - gap, "right") - 1, 0)]
    return starts.searchsorted(times, "right") - 1, ends.searchsorted(times, "right")


def _time_starts(times: Indices, folds: int) -> Indices:
    """The earliest time of each fold. A cut that would part equal times moves back to before them."""

    def starts(ordered: Indices) -> Indices:
        return ordered[[held[0] for _, held in TimeSeriesSplit(folds).split(ordered)]]

    if folds == 1:  # TimeSeriesSplit refuses
        return np.unique(times)[-1:]
    by_rows = starts(np.sort(times))
    # If one time has so many rows that two cuts meet, the folds get equal numbers of times instead.
    return by_rows if np.diff(by_rows, prepend=times.min()).all() else starts(np.unique(times))


def _numbered(splits: Iterable[tuple[Indices, Indices]], n_rows: int) -> Indices:
    folds = np.empty(n_rows, np.intp)
    for fold, (_, held) in enumerate(splits):
        folds[held] = fold
    return folds
