"""Chooses how a stored model is evaluated."""

from typing import Any

from svmd.app.diagnostics.evaluation.classification import ClassEvaluator
from svmd.app.diagnostics.evaluation.evaluator import Evaluator
from svmd.app.diagnostics.evaluation.one_machine import AnomalyEvaluator, RegressionEvaluator
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings

EVALUATORS: dict[str, type[Evaluator[Any]]] = {
    "classification": ClassEvaluator,
    "regression": RegressionEvaluator,
    "anomaly": AnomalyEvaluator,
}


def load_evaluator(parts: ModelParts, settings: Settings) -> Evaluator[Any]:
    return EVALUATORS[parts.model.task](parts, settings)
