"""A request to train."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from app.http.schemas import RequestBody, Rows
from app.models.schemas import NAME_PATTERN
from app.tables.labels import Label


def _expecting(description: str) -> WrapValidator:
    """One error for a union, where pydantic would give one for each member."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("union", "Input should be {what}", {"what": description}) from None

    return WrapValidator(validate)


Weight = Annotated[float, Field(ge=0)]
Gamma = Annotated[Weight | Literal["scale", "auto"], _expecting("'scale', 'auto' or a number from 0 up")]
ClassWeight = Annotated[
    Literal["balanced"] | dict[str, Weight] | None,
    _expecting("'balanced', or an object that gives labels a weight from 0 up"),
]


class TrainOptions(RequestBody):
    """How to train, whatever the source of the rows."""

    name: str | None = Field(
        default=None,
        pattern=f"^{NAME_PATTERN}$",
        description="Each training under a name is its next version.",
    )
    algorithm: Literal["svm"] = "svm"
    kernel: Literal["linear", "rbf", "poly", "sigmoid"] = "rbf"
    C: float = Field(default=1.0, gt=0, description="The price of slack.")
    gamma: Gamma = Field(default="scale", description="For the rbf, poly and sigmoid kernels.")
    degree: int = Field(default=3, ge=0, le=1000, description="For the poly kernel.")
    coef0: float = Field(default=0.0, description="For the poly and sigmoid kernels.")
    tol: float = Field(
        default=1e-3, gt=0, description="Bounds the KKT violation and the relative duality gap."
    )
    class_weight: ClassWeight = Field(default=None, description="Multiplies C. Keys are labels as text.")
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    hard_margin: bool = Field(default=False, description="No slack: the classes must be separable.")
    scale: Literal["auto", "standard", "minmax", "none"] = Field(
        default="auto", description="How features are scaled. For X, auto is none."
    )
    time_limit: float = Field(
        default=3600.0, gt=0, description="Seconds, then the best model so far is kept."
    )
    seed: int = Field(default=0, ge=0, lt=1 << 63, description="The same request gives the same model.")


class TrainRequest(TrainOptions):
    """Rows, their labels, and how to train on them."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "demo",
                    "X": [[0, 0], [1, 1], [2, 2], [3, 3]],
                    "y": ["low", "low", "high", "high"],
                    "kernel": "linear",
                    "C": 10,
                }
            ]
        }
    )

    X: Rows = Field(description="A list of rows, each with a finite number for every feature.")
    y: list[Label] = Field(description="A label for each row: all strings, all numbers or all booleans.")
    feature_names: Annotated[list[str], Field(fail_fast=True)] | None = None
    sample_weight: Annotated[list[Weight], Field(fail_fast=True)] | None = Field(
        default=None, description="Multiplies C, row by row."
    )
