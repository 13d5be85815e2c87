"""Chooses how a stored model is evaluated."""

from typing import Any

from sqlalchemy import Connection

from svmd.app.diagnostics.evaluation.classification import ClassEvaluator
from svmd.app.diagnostics.evaluation.evaluator import Evaluator
from svmd.app.diagnostics.evaluation.one_machine import AnomalyEvaluator, RegressionEvaluator
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

EVALUATORS: dict[str, type[Evaluator[Any]]] = {
    "classification": ClassEvaluator,
    "regression": RegressionEvaluator,
    "anomaly": AnomalyEvaluator,
}


def load_evaluator(connection: Connection, model: Model, settings: Settings) -> Evaluator[Any]:
    return EVALUATORS[model.task](connection, model, settings)
