"""Shapley values by sampling permutations (Štrumbelj and Kononenko 2014), for machines with no gradient."""

from collections.abc import Callable

import numpy as np

from svmd.solver.matrices import Floats, Indices

MAX_PLAYERS = 64  # groups of features; each costs one evaluation of f for each permutation


def sampled_shapley(f: Callable[[Floats], Floats], baselines: Floats, x: Floats, groups: Indices) -> Floats:
    """A share for each feature. The shares sum to f(x) minus the mean f of `baselines`.

    Groups of features switch from each baseline to x in a random order, and again in the reverse order. A
    group's features split its share evenly.
    """
    random, shares = np.random.default_rng(0), np.zeros_like(x)
    for baseline in baselines:
        if not len(moved := np.flatnonzero(x != baseline)):
            continue
        players = np.unique(groups[moved], return_inverse=True)[1]
        ranks = np.argsort(np.argsort(-np.bincount(players, np.abs(x - baseline)[moved]), kind="stable"))
        players = ranks[players].clip(max=MAX_PLAYERS - 1)  # the groups that moved least are merged
        sizes = np.bincount(players)
        order, steps = random.permutation(len(sizes)), np.arange(len(sizes) + 1)[:, None]
        for permutation in (order, len(sizes) - 1 - order):
            path = np.tile(baseline, (len(steps), 1))
            path[:, moved] = np.where(permutation[players] < steps, x[moved], baseline[moved])
            shares[moved] += (np.diff(f(path))[permutation] / sizes)[players]
    return shares / (2 * len(baselines))
