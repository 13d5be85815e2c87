"""What each possible cut on f would do: the points of the precision-recall and ROC curves."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats, Indices


@dataclass(frozen=True)
class Curve:
    """A point for each distinct f, the strictest first. A rate is NaN if its class has no rows.

    A point predicts the positive class from its value up, or from it down if that class is the earlier one.
    """

    decision_values: Floats
    hits: Indices
    false_alarms: Indices

    def __len__(self) -> int:
        return len(self.hits)

    @property
    def recall(self) -> Floats:
        return _share_of_last(self.hits)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def false_positive_rate(self) -> Floats:
        return _share_of_last(self.false_alarms)


def curve(y: Indices, values: Floats, positive: int) -> Curve:
    """`y` and `positive` are 0 or 1."""
    sign = 2 * positive - 1
    levels, places = np.unique(-sign * values, return_inverse=True)
    hits, false_alarms = (
        np.bincount(places[rows], minlength=len(levels)).cumsum() for rows in (y == positive, y != positive)
    )
    return Curve(-sign * levels + 0.0, hits, false_alarms)


def _share_of_last(counts: Indices) -> Floats:
    return counts / (float(counts[-1]) or np.nan)
