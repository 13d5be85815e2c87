"""Early stopping: boosts on most rows to find how many rounds help on the rest. The caller then refits."""

from collections.abc import Callable
from itertools import islice
from typing import TypeAlias

import numpy as np

from svmd.solver.boosting.booster import Booster
from svmd.solver.boosting.forest import Forest
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.matrices import Floats, Mask, Matrix

StoppingSplit: TypeAlias = tuple[Mask, Mask]  # the rows to boost on, and those to hold out
HELD_OUT_ONE_IN = 5  # rows of each class. A pair with a smaller class is fitted without early stopping


def stopping_split(positive: Mask, seed: int, given: StoppingSplit | None = None) -> StoppingSplit | None:
    """The given split, or a random one. None if a class has too few rows for it."""
    if given:
        return given if all(len(np.unique(positive[side])) == 2 for side in given) else None
    if np.bincount(positive, minlength=2).min() < HELD_OUT_ONE_IN:
        return None
    held, random = np.zeros(len(positive), bool), np.random.default_rng(seed)
    for members in (np.flatnonzero(~positive), np.flatnonzero(positive)):
        held[random.choice(members, len(members) // HELD_OUT_ONE_IN, replace=False)] = True
    return ~held, held


def best_rounds(
    X: Matrix,
    positive: Mask,
    weights: Floats,
    split: StoppingSplit,
    options: BoostOptions,
    seconds: float,
    keep_going: Callable[[int], bool],
) -> int:
    """The number of rounds with the least held-out log loss, or all of them if boosting stopped by itself.

    The error rate is too coarse on few rows, and the exponential loss is dominated by the worst label.
    `keep_going` is called after each round, and ends the search by returning False.
    """
    kept, held = split
    booster = Booster(X[kept], positive[kept], weights[kept], options, seconds)
    X, signs, weights = X[held], np.where(positive[held], 1.0, -1.0), weights[held]
    margins, least, best = np.zeros(len(signs)), np.inf, 1
    for done, found in enumerate(islice(booster, options.rounds), 1):
        margins += signs * Forest(found.tree, np.ones(1, np.intp)).values(X)[:, 0]
        if (loss := float(weights @ np.logaddexp(0, -2 * margins))) < least:  # f is half the log odds
            least, best = loss, done
        if not keep_going(done) or done - best >= options.patience:
            return best
    return options.rounds if booster.stop_reason else best
