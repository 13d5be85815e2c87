"""Finds the rows nearest to a model's boundary, whose labels would teach it most."""

import numpy as np

from svmd.app.errors import ProblemError
from svmd.app.learning.tasks.answers import Answerer, Answers
from svmd.app.models.schemas import Model
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_margins, row_batches


def check_has_boundary(model: Model, answerer: Answerer) -> None:
    if answerer.labels is None:
        detail = (
            f"This model's task is {model.task}, so it has no boundary for a row to be near, and its "
            "intervals are all of one width. Leave least_sure out, and label a random sample."
        )
        raise ProblemError("wrong_task", detail, field="least_sure")


def least_sure_rows(count: int, model: Model, answerer: Answerer, X: Matrix, answers: Answers) -> Indices:
    """The nearest first. Ties keep the order of the rows."""
    return np.argsort(_sureness(model, answerer, X, answers), kind="stable")[:count]


def _sureness(model: Model, answerer: Answerer, X: Matrix, answers: Answers) -> Floats:
    """The distance from the boundary or, for a model without ‖w‖, f against the closest rival."""
    if answers.decision_values is not None:
        cut = model.decision.decision_value if model.decision else 0.0
        gaps: Floats = np.abs(answers.decision_values - cut)
        return gaps
    assert answers.distances is not None
    if not np.isnan(answers.distances).any():
        return answers.distances
    n_classes, margins = len(model.classes or ()), np.empty(X.shape[0])
    for part in row_batches(len(margins), n_classes):
        pairs = answerer.answer(X[part], keep_pairs=True).pair_decision_values
        assert pairs is not None
        margins[part] = np.abs(class_margins(answers.predictions[part], pairs, n_classes).min(axis=1))
    return margins
