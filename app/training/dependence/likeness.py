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
AGAINST_THE_RUN = 0.05  # a sorted feature has at most this share of its steps in the other direction, or one


class Likeness(NamedTuple):
    share: float  # by which the near pairs are closer than the far ones: 1 if they are identical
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


def thin(pairs: Pairs) -> Pairs:
    return pairs[:, np.linspace(0, pairs.shape[1] - 1, min(pairs.shape[1], MAX_PAIRS)).astype(np.intp)]


class Ruler:
    """Compares pairs of rows by their prepared features, or by their targets."""

    def __init__(self, X: Matrix, y: NDArray[Any], has_classes: bool, strangers: Pairs) -> None:
        """`strangers` are pairs drawn at random."""
        self._width, self._features = X.shape[1], np.arange(X.shape[1])
        if X.shape[1] > MAX_FEATURES:
            filled = np.asarray((X != 0).sum(axis=0)).ravel()
            self._features = np.sort(np.argsort(-filled, kind="stable")[:MAX_FEATURES])
            X = X[:, self._features]
        self._X, self._y, self._has_classes = X, y, has_classes
        self._strangers = thin(strangers)
        self._strangers_gaps = np.abs(self._steps(self._strangers))

    @cached_property
    def measurements(self) -> Mask:
        """The features that have many values, unlike a category's."""
        ordered = np.sort(dense(self._X[self._strangers[0]]), axis=0)
        return self._widen(np.count_nonzero(np.diff(ordered, axis=0), axis=0) + 1 >= MANY_VALUES)

    def features(self, near: Pairs, used: Mask, far: Pairs | None = None) -> Likeness:
        """Over the features in `used`, and against random pairs unless `far` is given."""
        gaps = self._strangers_gaps if far is None else np.abs(self._steps(far))
        used = used[self._features]
        return likeness(np.abs(self._steps(near))[:, used].sum(axis=1), gaps[:, used].sum(axis=1))

    def targets(self, near: Pairs) -> Likeness:
        return likeness(self._target_gaps(thin(near)), self._target_gaps(self._strangers))

    def sorted_by(self, order: Indices) -> Mask:
        """The features that the rows are sorted by, in which neighbours are bound to be alike."""
        steps = np.diff(dense(self._X[thin(order[None])[0]]), axis=0)
        ups, downs = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        return self._widen(np.minimum(ups, downs) <= np.maximum(1, AGAINST_THE_RUN * (ups + downs)))

    def _widen(self, measured: Mask) -> Mask:
        found = np.zeros(self._width, bool)
        found[self._features] = measured
        return found

    def _steps(self, pairs: Pairs) -> Floats:
        first, second = thin(pairs)
        return dense(self._X[second] - self._X[first])

    def _target_gaps(self, pairs: Pairs) -> Floats:
        first, second = self._y[pairs]
        return np.asarray(first != second if self._has_classes else np.abs(first - second), float)
