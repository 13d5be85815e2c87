"""Early stopping: boosts on most rows to find how many rounds help on the rest. The caller then refits."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from svmd.solver.boosting.booster import Booster
from svmd.solver.boosting.forest import Forest
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.matrices import Floats, Mask, Matrix

HELD_OUT_ONE_IN = 5  # rows of each class. A pair with a smaller class is fitted without early stopping


def can_hold_out(positive: Mask) -> bool:
    return bool(np.bincount(positive, minlength=2).min() >= HELD_OUT_ONE_IN)


def best_rounds(
    X: Matrix,
    positive: Mask,
    weights: Floats,
    options: BoostOptions,
    seconds: float,
    keep_going: Callable[[int], bool],
) -> int:
    """The number of rounds with the least held-out log loss, or all of them if boosting stopped by itself.

    The error rate is too coarse on few rows, and the exponential loss is dominated by the worst label.
    `keep_going` is called after each round, and ends the search by returning False.
    """
    held = _held_out(positive, np.random.default_rng(options.seed))
    booster = Booster(X[~held], positive[~held], weights[~held], options, seconds)
    X, signs, weights = X[held], np.where(positive[held], 1.0, -1.0), weights[held]
    margins, least, best = np.zeros(len(signs)), np.inf, 1
    for done, found in enumerate(islice(booster, options.rounds), 1):
        margins += signs * Forest(found.tree, np.ones(1, np.intp)).values(X)[:, 0]
        if (loss := float(weights @ np.logaddexp(0, -2 * margins))) < least:  # f is half the log odds
            least, best = loss, done
        if not keep_going(done) or done - best >= options.patience:
            return best
    return options.rounds if booster.stop_reason else best


def _held_out(positive: Mask, random: np.random.Generator) -> Mask:
    held = np.zeros(len(positive), bool)
    for members in (np.flatnonzero(~positive), np.flatnonzero(positive)):
        held[random.choice(members, len(members) // HELD_OUT_ONE_IN, replace=False)] = True
    return held
