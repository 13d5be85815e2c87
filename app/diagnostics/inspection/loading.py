"""Chooses how a stored model is inspected."""

from sqlalchemy import Connection

from svmd.app.diagnostics.inspection.anomaly import InspectedAnomaly
from svmd.app.diagnostics.inspection.classifier import InspectedOneVsOne, InspectedOneVsRest
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.inspection.regression import InspectedRegression
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings

FORMS: dict[str, type[InspectedModel]] = {
    "classification": InspectedOneVsOne,
    "ovr": InspectedOneVsRest,
    "regression": InspectedRegression,
    "anomaly": InspectedAnomaly,
}


def inspect_model(connection: Connection, model: Model, settings: Settings) -> InspectedModel:
    return FORMS["ovr" if model.parameters.multiclass == "ovr" else model.task](connection, model, settings)
