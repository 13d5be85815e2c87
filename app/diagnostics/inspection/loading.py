"""Chooses how a stored model is inspected."""

from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import InspectedOneVsOne, InspectedOneVsRest
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings

FORMS: dict[str, type[InspectedModel]] = {
    "classification": InspectedOneVsOne,
    "ovr": InspectedOneVsRest,
    "regression": InspectedRegression,
    "anomaly": InspectedAnomaly,
}


def inspect_model(parts: ModelParts, settings: Settings) -> InspectedModel:
    model = parts.model
    return FORMS["ovr" if model.parameters.multiclass == "ovr" else model.task](parts, settings)
