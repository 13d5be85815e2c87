"""Checks the trees and diagnostics of a boosted model."""

from typing import Literal

import numpy as np
from pydantic import Field

from svmd.app.models.exchange.checks.contents import BundleChecker, Findings, Layout, StrictSchema
from svmd.solver.boosting.booster import LEVELS
from svmd.solver.boosting.options import MAX_DEPTH, MAX_LEAVES, MAX_ROUNDS
from svmd.solver.matrices import Indices

MAX_STATISTIC = 2  # errors, Z and normalised margins are at most 1, apart from rounding and smoothing


class _Predictor(StrictSchema):
    n_classes: int
    n_features: int


class _Fit(Findings):
    stop_reasons: list[Literal["rounds", "early_stopping", "perfect_tree", "no_edge", "time_limit"]] = Field(
        fail_fast=True
    )
    depth: int = Field(ge=1, le=MAX_DEPTH)


def check_adaboost(predictor: BundleChecker, diagnostics: BundleChecker, layout: Layout) -> Indices:
    facts, fit = predictor.facts(_Predictor), diagnostics.facts(_Fit)
    agrees = (facts.n_classes, facts.n_features) == (layout.n_classes, layout.width)
    predictor.require(agrees, "the classes or the features are not the summary's")
    diagnostics.require(len(fit.stop_reasons) == layout.n_pairs, "a machine has no stop_reason")
    n_trees = int(predictor.integers("rounds", (layout.n_pairs,), 1, MAX_ROUNDS).sum())
    _check_trees(predictor, n_trees, fit.depth, layout.width)
    diagnostics.floats("vote", (n_trees,), 0)
    for name in ("tree_error", "z", "training_error", "error_bound"):
        diagnostics.floats(name, (n_trees,), 0, MAX_STATISTIC)
    diagnostics.floats("normalised_margins", (n_trees, len(LEVELS)), -MAX_STATISTIC, MAX_STATISTIC)
    return layout.check_training_rows(diagnostics)


def _check_trees(predictor: BundleChecker, n_trees: int, depth: int, width: int) -> None:
    """The arrays must form trees of at most `depth` levels: every node but a root has exactly one parent."""
    sizes = predictor.integers("sizes", (n_trees,), 1, 2 << depth)
    n = int(sizes.sum())
    predictor.require(n <= 2 * MAX_LEAVES, "there are too many leaves")
    predictor.integers("features", (n,), high=width - 1)
    predictor.floats("values", (n,))
    thresholds = predictor.floats("thresholds", (n,), -np.inf, np.inf)
    steps = predictor.integers("steps", (n,), high=2 << depth)
    predictor.require((thresholds[steps == 0] == np.inf).all(), "a leaf has a threshold")

    ends, splits = np.cumsum(sizes), np.flatnonzero(steps)
    left_children, roots = splits + steps[splits], ends - sizes
    predictor.require((left_children + 1 < ends.repeat(sizes)[splits]).all(), "a branch leaves its tree")
    parents = np.bincount(np.concatenate([roots, left_children, left_children + 1]), minlength=n)
    predictor.require((parents == 1).all(), "a node has no parent, or two")
    level = roots
    for _ in range(depth):
        level = (level + steps[level])[steps[level] > 0]
        level = np.append(level, level + 1)
    predictor.require(not steps[level].any(), "a tree is too deep")
