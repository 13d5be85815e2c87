"""Measures whether some pairs of rows are more alike than others. It fits nothing, so it is cheap."""

from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmd.solver.matrices import Floats, Indices, Mask, Matrix, dense

Pairs: TypeAlias = Indices  # shape (2, pairs)

MAX_PAIRS, MAX_FEATURES = 500, 200
MIN_PAIRS = 20
MANY_VALUES = 10
MIN_SHARE, MIN_STANDARD_ERRORS = 0.05, 4
MAX_UNSORTED_SHARE = 0.05  # of a sorted feature's steps may go the other way. A single one always may


class Likeness(NamedTuple):
    share: float  # 1 − the near pairs' mean distance / the far pairs'
    is_clear: bool


def likeness(near: Floats, far: Floats) -> Likeness:
    """From the distances within two sets of pairs."""
    if not len(near) or not len(far) or not far.mean() > 0:
        return Likeness(0.0, False)
    near, far = near / far.mean(), far / far.mean()
    share, error = 1 - float(near.mean()), np.sqrt(near.var() / len(near) + far.var() / len(far))
    enough = min(len(near), len(far)) >= MIN_PAIRS
    return Likeness(share, enough and bool(share >= max(MIN_SHARE, MIN_STANDARD_ERRORS * error)))


def neighbours(order: Indices, lag: int = 1) -> Pairs:
    return np.array([order[:-lag], order[lag:]])


def sample_pairs(pairs: Pairs) -> Pairs:
    """At most MAX_PAIRS, evenly spaced."""
    return pairs[:, np.linspace(0, pairs.shape[1] - 1, min(pairs.shape[1], MAX_PAIRS)).astype(np.intp)]


class PairComparer:
    """Compares pairs of rows by their prepared features, or by their targets."""

    def __init__(self, X: Matrix, y: NDArray[Any], has_classes: bool, random_pairs: Pairs) -> None:
        self._width, self._features = X.shape[1], np.arange(X.shape[1])
        if X.shape[1] > MAX_FEATURES:
            filled = np.asarray((X != 0).sum(axis=0)).ravel()
            self._features = np.sort(np.argsort(-filled, kind="stable")[:MAX_FEATURES])
            X = X[:, self._features]
        self._X, self._y, self._has_classes = X, y, has_classes
        self._random_pairs = sample_pairs(random_pairs)
        self._random_gaps = np.abs(self._steps(self._random_pairs))

    @cached_property
    def measurements(self) -> Mask:
        """The features that have many values, unlike a category's."""
        ordered = np.sort(dense(self._X[self._random_pairs[0]]), axis=0)
        return self._widen(np.count_nonzero(np.diff(ordered, axis=0), axis=0) + 1 >= MANY_VALUES)

    def features(self, near: Pairs, used: Mask, far: Pairs | None = None) -> Likeness:
        """Over the features in `used`, and against random pairs unless `far` is given."""
        gaps = self._random_gaps if far is None else np.abs(self._steps(far))
        used = used[self._features]
        return likeness(np.abs(self._steps(near))[:, used].sum(axis=1), gaps[:, used].sum(axis=1))

    def targets(self, near: Pairs) -> Likeness:
        return likeness(self._target_gaps(sample_pairs(near)), self._target_gaps(self._random_pairs))

    def sorted_by(self, order: Indices) -> Mask:
        """The features that the rows are sorted by, in which neighbours are bound to be alike."""
        steps = np.diff(dense(self._X[sample_pairs(order[None])[0]]), axis=0)
        ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        return self._widen(np.minimum(ups, downs) <= np.maximum(1, MAX_UNSORTED_SHARE * (ups + downs)))

    def _widen(self, measured: Mask) -> Mask:
        found = np.zeros(self._width, bool)
        found[self._features] = measured
        return found

    def _steps(self, pairs: Pairs) -> Floats:
        first, second = sample_pairs(pairs)
        return dense(self._X[second] - self._X[first])

    def _target_gaps(self, pairs: Pairs) -> Floats:
        first, second = self._y[pairs]
        return np.asarray(first != second if self._has_classes else np.abs(first - second), float)
