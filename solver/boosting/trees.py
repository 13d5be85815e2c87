"""Trees as flat arrays, and growing one on weighted rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from svmd.solver.boosting.splits import Splits
from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices

# The impurity of one side of each split, from its two class weights. The least sum over both sides wins.
Impurity: TypeAlias = Callable[[Floats, Floats], Floats]

NEGLIGIBLE = 1e-11  # of a total weight of 1. A smaller weight may be rounding error of a cumulative sum


@dataclass(frozen=True)
class Trees:
    """From node i a row goes to node i + steps[i], or the one after it if x[features[i]] > thresholds[i].

    A leaf has step 0 and an infinite threshold, so a row stays there. Only leaves have values.
    """

    sizes: Indices  # each tree's number of nodes. Its root comes first
    features: Indices
    thresholds: Floats
    steps: Indices
    values: Floats

    @property
    def roots(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def part(self, span: slice) -> "Trees":
        start = int(self.sizes[: span.start].sum())
        nodes = slice(start, start + int(self.sizes[span].sum()))
        tests = self.features[nodes], self.thresholds[nodes]
        return Trees(self.sizes[span], *tests, self.steps[nodes], self.values[nodes])


def join(parts: Sequence[Trees]) -> Trees:
    return Trees(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def gini(negative: Floats, positive: Floats) -> Floats:
    return negative * positive / (negative + positive + NEGLIGIBLE**2)


def normaliser(negative: Floats, positive: Floats) -> Floats:
    """Half of what a confidence-rated leaf adds to Z (Schapire and Singer, 1999)."""
    return np.sqrt(negative * positive)


def grow(
    splits: Splits, weights: Floats, depth: int, impurity: Impurity, deadline: Deadline
) -> tuple[Trees, Indices]:
    """One tree whose values are still 0, and the leaf of each row. `weights` sum to 1.

    After the deadline it grows no deeper.
    """
    features, thresholds, steps = [0], [np.inf], [0]
    leaves = np.zeros(len(weights), np.intp)

    def split_node(node: int, rows: Indices | slice, tail: Floats, levels: int) -> None:
        split = _best(tail, np.bincount(splits.positive[rows], weights[rows], 2).astype(float), impurity)
        if split is None:
            return
        child, is_above = len(steps), splits.is_above(split)[rows]
        features[node], thresholds[node] = splits.features[split], splits.thresholds[split]
        steps[node], leaves[rows] = child - node, child + is_above
        features.extend((0, 0))
        thresholds.extend((np.inf, np.inf))
        steps.extend((0, 0))
        if levels > 1 and not deadline.passed:
            members = np.arange(len(weights))[rows]
            sides = members[~is_above], members[is_above]
            fewer = int(len(sides[1]) < len(sides[0]))  # the larger side follows by subtraction
            own = splits.weigh(weights, sides[fewer])
            split_node(child + fewer, sides[fewer], own, levels - 1)
            split_node(child + 1 - fewer, sides[1 - fewer], tail - own, levels - 1)

    if splits.count:
        split_node(0, slice(None), splits.weigh(weights), depth)
    nodes = np.array(features, np.int32), np.array(thresholds), np.array(steps, np.int16)
    return Trees(np.array([len(steps)]), *nodes, np.zeros(len(steps))), leaves


def _best(tail: Floats, totals: Floats, impurity: Impurity) -> int | None:
    """A split that gains nothing still counts, since the next level may gain from it, as with XOR."""
    if not totals.all():
        return None
    tail = np.maximum(tail, 0)
    rest = np.maximum(totals[:, None] - tail, 0)
    costs = impurity(tail[0], tail[1]) + impurity(rest[0], rest[1])
    costs[np.minimum(tail[0] + tail[1], rest[0] + rest[1]) < NEGLIGIBLE] = np.inf
    best = int(costs.argmin())
    return best if costs[best] < np.inf else None
