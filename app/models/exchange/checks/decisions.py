"""Checks a model's decision, and the held-out rows that its scores came from."""

import numpy as np
from numpy.typing import NDArray

from svmd.app.errors import quote
from svmd.app.learning.decisions.rules import RULES, Threshold
from svmd.app.learning.decisions.schemas import Decision
from svmd.app.models.exchange.checks.contents import MAX_MAGNITUDE, BundleChecker, Layout, StrictSchema
from svmd.app.models.exchange.errors import require
from svmd.app.models.schemas import ModelSummary


def check_decision(decision: Decision, model: ModelSummary) -> None:
    classes, label, rule = model.classes or [], decision.positive_class, decision.rule
    require(len(classes) == 2 and model.n_rows, "only a trained model of two classes has a decision")
    known = any(type(label) is type(each) and label == each for each in classes)
    require(known, "its positive_class is none of its classes")
    rates = (decision.recall or 0, decision.precision or 0)
    require(all(0 <= rate <= 1 for rate in rates), "a score of its decision is not from 0 to 1")
    if rule is None:
        require(decision.value is None and not decision.decision_value, "its decision has a cut but no rule")
        return
    require(rule in RULES, f"this svmd does not know the rule {quote(rule)}")
    require(0 < (decision.value or 0) <= RULES[rule].greatest, f"its {rule} is out of range")
    require(abs(decision.decision_value) <= MAX_MAGNITUDE, "its decision_value is out of range")
    require(rule != Threshold.name or model.parameters.probability, "it has a threshold but no probabilities")


def check_held_out(held_out: BundleChecker, layout: Layout, y: NDArray[np.generic]) -> None:
    """`y` holds the training rows' targets."""
    scores = layout.model.scores
    assert scores is not None
    held_out.facts(StrictSchema)  # it has none
    shape = held_out.ascending("rows", scores.n_rows, below=1 << 53).shape
    held_out.integers("folds", shape, high=scores.folds - 1)
    if y.dtype.kind == "f":
        held_out.floats("y", shape)
    else:
        held_out.integers("y", shape, high=max(layout.n_classes - 1, 0))
        held_out.integers("predictions", shape, high=max(layout.n_classes - 1, 1))
    if layout.n_classes <= 2:
        held_out.floats("values", shape)
