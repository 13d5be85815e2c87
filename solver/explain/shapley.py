"""Shares of a change in f from values of f alone, for machines that have no gradient."""

from collections.abc import Callable

import numpy as np

from svmd.solver.matrices import Floats, Indices

MOST_PLAYERS = 64


def sampled_shapley(f: Callable[[Floats], Floats], starts: Floats, x: Floats, groups: Indices) -> Floats:
    """A share for each feature. They sum to f(x) less the mean f of `starts`.

    Groups of features go from each start to x in a random order, and again in its reverse.
    A group's features split its share evenly.
    """
    random, shares = np.random.default_rng(0), np.zeros_like(x)
    for start in starts:
        if not len(moved := np.flatnonzero(x != start)):
            continue
        players = np.unique(groups[moved], return_inverse=True)[1]
        ranks = np.argsort(np.argsort(-np.bincount(players, np.abs(x - start)[moved]), kind="stable"))
        players = ranks[players].clip(max=MOST_PLAYERS - 1)  # those that moved least play as one
        sizes = np.bincount(players)
        order, steps = random.permutation(len(sizes)), np.arange(len(sizes) + 1)[:, None]
        for turns in (order, len(sizes) - 1 - order):
            path = np.tile(start, (len(steps), 1))
            path[:, moved] = np.where(turns[players] < steps, x[moved], start[moved])
            shares[moved] += (np.diff(f(path))[turns] / sizes)[players]
    return shares / (2 * len(starts))
