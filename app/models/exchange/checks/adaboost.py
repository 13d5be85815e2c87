"""Checks the trees and diagnostics of a boosted model."""

from typing import Literal

import numpy as np
from pydantic import Field

from svmd.app.models.exchange.checks.contents import Contents, Exact
from svmd.app.models.exchange.checks.rows import Findings, Layout, check_training_rows
from svmd.solver.boosting.booster import LEVELS
from svmd.solver.boosting.options import MOST_DEPTH, MOST_LEAVES, MOST_ROUNDS
from svmd.solver.matrices import Indices

MOST_FIGURE = 2  # errors, Z and normalised margins are at most 1, but for rounding and smoothing


class _Predictor(Exact):
    n_classes: int
    n_features: int


class _Fit(Findings):
    stop_reasons: list[Literal["rounds", "early_stopping", "perfect_tree", "no_edge", "time_limit"]] = Field(
        fail_fast=True
    )
    depth: int = Field(ge=1, le=MOST_DEPTH)


def check_adaboost(predictor: Contents, diagnostics: Contents, layout: Layout) -> Indices:
    facts, fit = predictor.facts(_Predictor), diagnostics.facts(_Fit)
    agrees = (facts.n_classes, facts.n_features) == (layout.n_classes, layout.width)
    predictor.require(agrees, "the classes or the features are not the summary's")
    diagnostics.require(len(fit.stop_reasons) == layout.n_machines, "a machine has no stop_reason")
    n_trees = int(predictor.integers("rounds", (layout.n_machines,), 1, MOST_ROUNDS).sum())
    _check_trees(predictor, n_trees, fit.depth, layout.width)
    diagnostics.floats("vote", (n_trees,), 0)
    for name in ("tree_error", "z", "training_error", "error_bound"):
        diagnostics.floats(name, (n_trees,), 0, MOST_FIGURE)
    diagnostics.floats("normalised_margins", (n_trees, len(LEVELS)), -MOST_FIGURE, MOST_FIGURE)
    return check_training_rows(diagnostics, layout)


def _check_trees(predictor: Contents, n_trees: int, depth: int, width: int) -> None:
    """Every path must stay in its tree and end soon, and no two may meet."""
    sizes = predictor.integers("sizes", (n_trees,), 1, 2 << depth)
    n = int(sizes.sum())
    predictor.require(n <= 2 * MOST_LEAVES, "there are too many leaves")
    predictor.integers("features", (n,), most=width - 1)
    predictor.floats("values", (n,))
    thresholds = predictor.floats("thresholds", (n,), -np.inf, np.inf)
    steps = predictor.integers("steps", (n,), most=2 << depth)
    predictor.require((thresholds[steps == 0] == np.inf).all(), "a leaf has a threshold")

    ends, forks = np.cumsum(sizes), np.flatnonzero(steps)
    firsts, roots = forks + steps[forks], ends - sizes
    predictor.require((firsts + 1 < ends.repeat(sizes)[forks]).all(), "a branch leaves its tree")
    ways_in = np.bincount(np.concatenate([roots, firsts, firsts + 1]), minlength=n)
    predictor.require((ways_in == 1).all(), "a node has no parent, or two")
    level = roots
    for _ in range(depth):
        level = (level + steps[level])[steps[level] > 0]
        level = np.append(level, level + 1)
    predictor.require(not steps[level].any(), "a tree is too deep")
