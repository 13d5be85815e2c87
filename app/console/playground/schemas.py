"""The playground's request and reply."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.errors import Notice
from svmd.app.http.schemas import RequestBody

MAX_POINTS = 500
MAX_COORDINATE = 1e6

Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]
Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2, fail_fast=True)]
Side = Annotated[int, Field(ge=0, le=1)]


class PlaygroundRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"X": [[-0.5, 0], [0.5, 0]], "y": [0, 1], "C": 10, "resolution": 5}]}
    )

    X: list[Point] = Field(
        min_length=1, max_length=MAX_POINTS, fail_fast=True, description="Each point's two coordinates."
    )
    y: list[Side] = Field(
        default=[],
        max_length=MAX_POINTS,
        fail_fast=True,
        description="Each point's class, 0 or 1. Classification needs it, and no other task takes it.",
    )
    task: Literal["classification", "regression", "anomaly"] = Field(
        default="classification", description="Regression predicts the second coordinate from the first."
    )
    kernel: Literal["linear", "rbf", "poly", "sigmoid"] = Field(default="rbf", description="As in training.")
    C: float = Field(default=1.0, gt=0, description="The cost of slack. Not for anomaly.")
    epsilon: float = Field(
        default=0.1, ge=0, le=MAX_COORDINATE, description="For regression: the half-width of the tube."
    )
    nu: float = Field(
        default=0.1, gt=0, le=1, description="For anomaly: the greatest share of the points left outside."
    )
    gamma: float = Field(default=1.0, gt=0, description="For the rbf, poly and sigmoid kernels.")
    degree: int = Field(default=3, ge=0, le=10, description="For the poly kernel.")
    coef0: float = Field(default=0.0, description="For the poly and sigmoid kernels.")
    extent: float = Field(
        default=1.0, gt=0, le=MAX_COORDINATE, description="The grid runs from −extent to extent on both axes."
    )
    resolution: int = Field(default=65, ge=2, le=129, description="How many grid lines cross each axis.")


class PlaygroundFit(BaseModel):
    axis: list[float] = Field(description="Where the grid lines cross either axis, ascending.")
    grid: list[list[float]] = Field(
        description="grid[i][j] is f at (axis[j], axis[i]), positive for class 1, or inside the region of an "
        "anomaly fit. For regression it is the height above the curve, axis[i] − f(axis[j])."
    )
    support_vectors: list[int] = Field(description="Their positions in X, ascending.")
    functional_margins: list[float] = Field(
        description="y·f(x) of each point: below 0 it is misclassified. For anomaly it is f(x), and for "
        "regression epsilon − |error|: below 0, to within 0.001, the point is outside the region or the tube."
    )
    margin_width: float | None = Field(
        description="2/‖w‖, for classification. Null where ‖w‖ is zero or undefined."
    )
    converged: bool
    warnings: list[Notice]
