"""Diagnostics of a stored model."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from svmd.app.diagnostics.inputs import list_inputs
from svmd.app.diagnostics.inspection import DELTA, RHO, InspectedModel
from svmd.app.diagnostics.schemas import (
    Diagnostics,
    FeatureWeightPage,
    ModelInputPage,
    RowMarginPage,
    SupportVectorPage,
)
from svmd.app.http.problems import problems
from svmd.app.http.routing import StrictRoute
from svmd.app.http.schemas import Paging
from svmd.app.models.routes import Cache, Reference

router = APIRouter(
    prefix="/models/{model_id}", tags=["diagnostics"], route_class=StrictRoute, responses=problems(404, 422)
)


async def _inspect(model_id: Reference, cache: Cache) -> InspectedModel:
    return await cache.get(model_id, InspectedModel)


Inspected = Annotated[InspectedModel, Depends(_inspect)]
MachineNumber = Annotated[int, Query(ge=0, description="Its place in the order (0,1), (0,2), …, (1,2), …")]
Rho = Annotated[
    float,
    Query(gt=0, allow_inf_nan=False, description="The y·f(x) below which the margin loss counts a row."),
]
Delta = Annotated[float, Query(gt=0, lt=1, description="The chance that a guarantee is allowed to fail.")]


@router.get(
    "/diagnostics", operation_id="get_diagnostics", summary="Get each machine's margins, losses and bounds"
)
def get_diagnostics(model: Inspected, window: Paging, rho: Rho = RHO, delta: Delta = DELTA) -> Diagnostics:
    return model.diagnostics(window.span, rho, delta)


@router.get(
    "/support-vectors", operation_id="list_support_vectors", summary="List a machine's support vectors"
)
def list_support_vectors(model: Inspected, window: Paging, machine: MachineNumber = 0) -> SupportVectorPage:
    return model.support_vectors(machine, window.span)


@router.get("/margins", operation_id="list_margins", summary="List a machine's training rows, worst first")
def list_margins(model: Inspected, window: Paging, machine: MachineNumber = 0) -> RowMarginPage:
    return model.margins(machine, window.span)


@router.get("/weights", operation_id="list_weights", summary="List a linear machine's weights, largest first")
def list_weights(model: Inspected, window: Paging, machine: MachineNumber = 0) -> FeatureWeightPage:
    return model.weights(machine, window.span)


@router.get(
    "/inputs", operation_id="list_inputs", summary="List a model's columns, with a typical value of each"
)
def list_model_inputs(model: Inspected, window: Paging) -> ModelInputPage:
    return list_inputs(model, window.span)
