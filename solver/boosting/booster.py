"""The rounds of AdaBoost on two classes.

f is the sum of the trees hₜ, each with its vote and shrinkage folded into its leaves. Round t weighs a row by
its own weight times exp(−y·f(x)), and Zₜ is the factor by which hₜ lowers the sum of those. So ∏Zₜ is the
mean exponential loss, which is never below the training error.

A discrete tree splits by Gini impurity and votes ±½ ln((1 − ε)/ε), where ε is its weighted error. A
confidence-rated tree minimises Z, and each leaf votes ½ ln(W₊/W₋) (Schapire and Singer, 1999).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svmd.solver.boosting.options import BoostOptions
from svmd.solver.boosting.splits import Splits
from svmd.solver.boosting.trees import NEGLIGIBLE, Trees, gini, grow, normaliser
from svmd.solver.control import Deadline
from svmd.solver.matrices import Floats, Indices, Mask, Matrix

LEVELS = (0.0, 0.05, 0.25, 0.5, 0.75)  # the quantiles of the margins that each round records
BINNING_SHARE = 0.7  # of the time. Indexing the bins then takes about a third as long again
MIN_EDGE = 1e-9  # a tree's weighted error must be at least this far under ½

# One round's history. Normalised margins are y·f(x) over the sum of the votes so far, from −1 to 1.
RECORD = np.dtype(
    [
        ("tree_error", float),
        ("vote", float),  # the largest absolute value of a leaf
        ("z", float),
        ("training_error", float),
        ("error_bound", float),
        ("normalised_margins", float, len(LEVELS)),
    ]
)


@dataclass(frozen=True)
class Round:
    tree: Trees
    record: tuple[float, float, float, float, float, Floats]  # as RECORD


class Booster:
    """Yields rounds until another would change nothing, then sets `stop_reason`. `weights` are positive.

    Binning and a deep tree keep to `seconds`, and set `cut_short` if that leaves out features or nodes.
    """

    def __init__(
        self, X: Matrix, positive: Mask, weights: Floats, options: BoostOptions, seconds: float
    ) -> None:
        self._deadline, self._options = Deadline(seconds), options
        self._splits = Splits(X, positive, Deadline(BINNING_SHARE * seconds))
        self.cut_short = self._splits.cut_short
        self._classes, self._given = positive.astype(np.intp), weights / weights.sum()
        self._margins = np.zeros(len(weights))
        self.stop_reason: str | None = None

    def __iter__(self) -> Iterator[Round]:
        options, given, margins = self._options, self._given, self._margins
        impurity = normaliser if options.confidence_rated else gini
        places = np.round(np.multiply(LEVELS, len(margins) - 1)).astype(np.intp)
        weights, log_given, log_bound, votes = given, np.log(given), 0.0, 0.0
        while not self.stop_reason:
            tree, leaves = grow(self._splits, weights, options.depth, impurity, self._deadline)
            self.cut_short |= options.depth > 1 and self._deadline.passed
            cells = 2 * leaves + self._classes
            negative, positive = (
                np.bincount(cells, weights, 2 * len(tree.values)).astype(float).reshape(-1, 2).T
            )
            error = float(np.minimum(negative, positive).sum())
            if error > 0.5 - MIN_EDGE:
                self.stop_reason = "no_edge"
                if votes:
                    return
            elif error < NEGLIGIBLE and self._is_perfect(positive > negative, leaves):
                # The optimal vote is infinite. Use a finite one that puts every row outside the margin.
                self.stop_reason = "perfect_tree"
                enough = math.log(2 * len(leaves)) - min(margins.min(), 0)
                tree.values[:] = np.sign(positive - negative) * enough
            else:
                tree.values[:] = options.learning_rate * self._leaf_values(negative, positive, error)
            margins += np.multiply.outer(tree.values, (-1, 1)).take(cells)

            # Weights are recomputed from the margins, so that one that has underflowed can recover.
            exponents = log_given - margins
            largest = float(exponents.max())
            weights = np.exp(exponents - largest)
            total = float(weights.sum())
            weights /= total
            log_z = largest + math.log(total) - log_bound
            vote = float(np.abs(tree.values).max())
            log_bound, votes = log_bound + log_z, votes + vote

            bound = math.exp(log_bound) if votes else 1.0
            wrong = min(float(given @ (margins <= 0)), 1.0)
            quantiles = np.sort(margins)[places] / (votes or 1)
            yield Round(tree, (error, vote, math.exp(log_z), wrong, bound, quantiles))

    def _is_perfect(self, predicts_positive: Mask, leaves: Indices) -> bool:
        return np.array_equal(predicts_positive[leaves], self._splits.positive)

    def _leaf_values(self, negative: Floats, positive: Floats, error: float) -> Floats:
        if self._options.confidence_rated:
            smoothing = 1 / len(self._margins)  # keeps a pure leaf finite
            return np.log((positive + smoothing) / (negative + smoothing)) / 2
        signs: Floats = np.where(positive > negative, 1.0, -1.0) * (negative + positive > 0)
        return signs * math.log((1 - error) / max(error, NEGLIGIBLE)) / 2


def constant_rounds(totals: Floats, sizes: Indices, learning_rate: float) -> tuple[Trees, NDArray[np.void]]:
    """One discrete round for each of many machines, with a lone leaf that predicts its heavier class.

    `totals` and `sizes` are (2, machines): the weight and the number of rows of each class, negative first.
    """
    count, error = totals.shape[1], totals.min(axis=0) / totals.sum(axis=0)
    vote = learning_rate * np.log((1 - error) / np.maximum(error, NEGLIGIBLE)) / 2 * (error <= 0.5 - MIN_EDGE)
    history = np.zeros(count, RECORD)
    history["tree_error"], history["vote"] = error, vote
    history["z"] = history["error_bound"] = error * np.exp(vote) + (1 - error) * np.exp(-vote)
    history["training_error"] = np.where(vote > 0, error, 1)
    places, n_wrong = np.outer(sizes.sum(axis=0) - 1, LEVELS).round(), totals.argmin(axis=0).choose(sizes)
    history["normalised_margins"] = np.where(places < n_wrong[:, None], -1, 1) * (vote > 0)[:, None]
    leaves = np.zeros(count, np.int32), np.full(count, np.inf), np.zeros(count, np.int16)
    return Trees(np.ones(count, np.intp), *leaves, vote * np.sign(totals[1] - totals[0])), history
