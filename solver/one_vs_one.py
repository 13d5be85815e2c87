"""One-against-one classification (Knerr et al., 1990): the order of the machines, and their votes."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask, slices

BATCH_VALUES = 1 << 22
BATCH_ROWS = 1 << 16  # with few machines, the work arrays of a row outweigh its values


class Boundary(NamedTuple):
    """How f is read."""

    cut: float = 0.0  # with two classes, the later one wins above this
    edge: float = 1.0  # a row is inside the margin if |f| is below this


PLAIN = Boundary()


def margin_tolerance(tol: float) -> float:
    """A row on an SVM's margin has |f| = 1 only to within this, given the solver's `tol`."""
    return min(tol, 0.1)


@dataclass(frozen=True)
class Votes:
    winners: Indices
    distances: Floats  # from the boundary against the closest rival; NaN where ‖w‖ is undefined or zero
    inside_margin: Mask
    pair_values: Floats | None  # (rows, machines)

    @classmethod
    def blank(cls, n_rows: int, n_machines: int, keep_pairs: bool) -> "Votes":
        """To be filled by `put`. A lone machine's values are always kept."""
        pairs = np.empty((n_rows, n_machines)) if keep_pairs or n_machines == 1 else None
        return cls(np.empty(n_rows, np.intp), np.empty(n_rows), np.empty(n_rows, bool), pairs)

    def put(self, part: slice, found: tuple[Indices, Floats, Mask], values: Floats) -> None:
        """`found` is what `vote` gives."""
        self.winners[part], self.distances[part], self.inside_margin[part] = found
        if self.pair_values is not None:
            self.pair_values[part] = values

    @property
    def kept_values(self) -> Floats:
        """`pair_values`, for a caller that asked to keep them."""
        assert self.pair_values is not None
        return self.pair_values


def row_batches(n_rows: int, n_classes: int) -> list[slice]:
    """Runs of rows that are short enough to hold every machine's value."""
    return slices(n_rows, min(BATCH_VALUES // math.comb(n_classes, 2) + 1, BATCH_ROWS))


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    """Each machine's (negative, positive) class."""
    return list(combinations(range(n_classes), 2))


def class_pair(n_classes: int, machine: int) -> tuple[int, int]:
    """One of `class_pairs`, without listing the others."""
    negative = 0
    while machine >= (later := n_classes - 1 - negative) > 0:
        negative, machine = negative + 1, machine - later
    return negative, negative + 1 + machine


@lru_cache(maxsize=32)
def machines_by_class(n_classes: int) -> tuple[Indices, Floats]:
    """For each class and each of its rivals in class order: their machine, and the class's sign in it."""
    machines = np.zeros((n_classes, n_classes), np.intp)
    machines[np.triu_indices(n_classes, 1)] = np.arange(n_classes * (n_classes - 1) // 2)
    signs = np.sign(np.subtract.outer(range(n_classes), range(n_classes))).astype(float)
    rivals, shape = signs != 0, (n_classes, n_classes - 1)
    return (machines + machines.T)[rivals].reshape(shape), signs[rivals].reshape(shape)


def class_margins(classes: Indices, pair_values: Floats, n_classes: int) -> Floats:
    """f against each rival, signed for the row's class: (rows, classes − 1), from f as (rows, machines)."""
    machines, signs = machines_by_class(n_classes)
    margins: Floats = np.take_along_axis(pair_values, machines[classes], axis=1) * signs[classes]
    return margins


def rival_column(own: int, rival: int) -> int:
    """Where `rival` stands among the classes other than `own`."""
    return rival - (rival > own)


def vote_scores(pair_values: Floats, n_classes: int) -> Floats:
    """Each class's votes, plus its summed f(x) squeezed into (−⅓, ⅓) so that it can only break ties."""
    scores = np.empty((len(pair_values), n_classes))
    for own, (machines, signs) in enumerate(zip(*machines_by_class(n_classes), strict=True)):
        values = pair_values[:, machines]
        total = (values * signs).sum(axis=1)
        scores[:, own] = ((values > 0) == (signs > 0)).sum(axis=1) + total / (3 * (np.abs(total) + 1))
    return scores


def vote_once(value: Floats, weight_norms: Floats, boundary: Boundary = PLAIN) -> Votes:
    """`vote` for one row and one machine, in Python's numbers, which are quicker than arrays of one."""
    f, norm, (cut, edge) = value.item(), weight_norms.item(), boundary
    distance = abs(f - cut) / norm if norm > 0 else np.nan
    return Votes(np.array([f > cut], np.intp), np.array([distance]), np.array([abs(f) < edge]), value[None])


def vote(
    values: Floats, n_classes: int, weight_norms: Floats, boundary: Boundary = PLAIN, break_ties: bool = False
) -> tuple[Indices, Floats, Mask]:
    """Winners, distances and whether inside the margin, from f(x) of shape (rows, machines).

    A machine with f = 0 votes for its earlier class, and a tie in votes goes to the earliest class or,
    with `break_ties`, by `vote_scores`.
    """
    norms = np.where(weight_norms > 0, weight_norms, np.nan)
    if n_classes == 2:
        f, (cut, edge) = values[:, 0], boundary
        sizes = np.abs(f)
        return (f > cut).astype(np.intp), (np.abs(f - cut) if cut else sizes) / norms[0], sizes < edge
    machines, signs = machines_by_class(n_classes)
    if break_ties:
        winners = vote_scores(values, n_classes).argmax(axis=1)
    else:
        winners = ((values > 0)[:, machines] == (signs > 0)).sum(axis=2).argmax(axis=1)
    own, rows = machines[winners], np.arange(len(values))
    margins = values[rows[:, None], own] * signs[winners]
    distances = margins / norms[own]
    closest = np.where(np.isnan(distances), margins, distances).argmin(axis=1)
    return winners, np.abs(distances[rows, closest]), np.abs(margins[rows, closest]) < boundary.edge
