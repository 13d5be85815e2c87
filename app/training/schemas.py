"""A request to train."""

from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    field_validator,
)
from pydantic_core import PydanticCustomError, PydanticUseDefault, from_json

from svmd.app.data.tables.labels import label_text
from svmd.app.datasets.sources.schemas import ColumnOptions, FileSource, GroupedJsonSource, Weight
from svmd.app.http.nulls import documenting_nulls, null_as_default
from svmd.app.http.schemas import RequestBody
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.options import Scale
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.validation.folds import MAX_FOLDS
from svmd.app.models.schemas import NAME_PATTERN, Parameters
from svmd.solver.boosting.options import MAX_DEPTH, MAX_ROUNDS


def _expecting(description: str) -> WrapValidator:
    """One error for a union, where pydantic would give one for each member."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("union", "Input should be {what}", {"what": description}) from None

    return WrapValidator(validate)


def _from_json_text(text: Any) -> Any:
    try:
        return from_json(text) if isinstance(text, str) else text
    except ValueError:  # "balanced", or a bad value that the field's validator will report
        return text


def _as_text(label: Any) -> Any:
    return label_text(label) if isinstance(label, bool | int | float) else label


LabelText = Annotated[str | None, BeforeValidator(_as_text)]
TUNING_METRICS = [name for name, metric in METRICS.items() if metric.row_losses]
AS_TEXT = WithJsonSchema({"type": "string"})
UNTYPED = WithJsonSchema({})  # from a union, openapi-generator writes Java that does not compile
EXAMPLE: dict[str, Any] = {
    "name": "demo",
    "X": [[0, 0], [1, 1], [2, 2], [3, 3]],
    "y": ["low", "low", "high", "high"],
    "kernel": "linear",
    "C": 10,
    "folds": 2,
}

Gamma = Annotated[Weight | Literal["scale", "auto"], _expecting("'scale', 'auto' or a number from 0 up")]
GridValues = Annotated[list[Annotated[float, Field(gt=0)]], Field(fail_fast=True)]
ClassWeight = Annotated[
    Literal["balanced"] | Annotated[dict[str, Weight], Field(fail_fast=True)] | None,
    _expecting("'balanced', or a JSON object that gives labels a weight from 0 up"),
]


class TrainOptions(RequestBody):
    """How to train, whatever the source of the rows."""

    name: str | None = Field(
        default=None,
        pattern=f"^{NAME_PATTERN}$",
        description="Each training under a name is its next version.",
    )
    task: Literal[*TASKS] = Field(  # type: ignore[valid-type]
        default="classification",
        description="What to predict: a class, a number, or whether a row is an anomaly (with no target).",
    )
    algorithm: Literal[*ALGORITHMS] = Field(  # type: ignore[valid-type]
        default="svm", description="The learner. Only svm has tasks other than classification."
    )
    kernel: Literal["linear", "rbf", "poly", "sigmoid"] = Field(
        default="rbf", description="For svm: the measure of similarity between rows."
    )
    C: float = Field(
        default=1.0, gt=0, description="The cost of slack, or of log loss. Lower values regularise more."
    )
    gamma: Annotated[Gamma, UNTYPED] = Field(
        default="scale",
        description="For the rbf, poly and sigmoid kernels: a number, scale (the default, 1 / (features × "
        "variance)) or auto (1 / features).",
    )
    degree: int = Field(default=3, ge=0, le=1000, description="For the poly kernel.")
    coef0: float = Field(default=0.0, description="For the poly and sigmoid kernels.")
    tol: float = Field(
        default=1e-3, gt=0, description="Bounds the KKT violation and the relative duality gap."
    )
    class_weight: Annotated[ClassWeight, UNTYPED] = Field(
        default=None, description='Multiplies C: balanced, or weights by label, as in {"yes": 5}.'
    )
    loss: Literal["hinge", "squared_hinge"] = Field(
        default="hinge", description="For svm: minimise ½‖w‖² + CΣξ, or ½‖w‖² + CΣξ²."
    )
    hard_margin: bool = Field(default=False, description="No slack: the classes must be separable.")
    multiclass: Literal["ovo", "ovr"] = Field(
        default="ovo",
        description="For svm: a machine for each pair of classes, or for each class against the rest.",
    )
    nu: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="The greatest share of training rows with slack. It takes the place of C in "
        "classification, and of epsilon in regression. For anomaly, the share that may be flagged: "
        "0.05 unless given.",
    )
    landmarks: int | None = Field(
        default=None,
        ge=1,
        lt=1 << 31,
        description="For large data, with the rbf or poly kernel: learn from every row, but build the model "
        "on at most this many of them. It fits and predicts faster, and is optimal only among such models.",
    )
    epsilon: float = Field(
        default=0.1,
        ge=0,
        description="For regression: the half-width of the tube, within which an error costs nothing. "
        "Unless scale is none, it and C apply to the standardised target.",
    )
    coverage: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="For regression: also give intervals that hold this share of new targets.",
    )
    rounds: int = Field(default=200, ge=1, le=MAX_ROUNDS, description="For adaboost: trees in a machine.")
    depth: int = Field(default=1, ge=1, le=MAX_DEPTH, description="For adaboost: of a tree. 1 is a stump.")
    learning_rate: float = Field(default=1.0, gt=0, le=1, description="For adaboost: shrinks every vote.")
    confidence_rated: bool = Field(
        default=False,
        description="For adaboost: each leaf votes ½ ln(W₊/W₋), in place of one vote for a tree.",
    )
    early_stopping: bool = Field(
        default=False, description="For adaboost: keep only as many rounds as help on held-out rows."
    )
    patience: int = Field(
        default=50, ge=1, le=MAX_ROUNDS, description="Rounds without a gain that early_stopping waits for."
    )
    scale: Scale = Field(
        default="auto",
        description="How numbers and dates are scaled. auto is standard for a table, and none for X and "
        "LIBSVM. LIBSVM rows are not shifted, so they stay sparse.",
    )
    folds: int | None = Field(
        default=None,
        ge=2,
        le=MAX_FOLDS,
        description="Also report scores cross-validated over this many folds. With tune, groups or "
        "time_column, 5 unless given. As many as there are rows, or groups, leaves out one at a time.",
    )
    outer_folds: int | None = Field(
        default=None,
        ge=2,
        le=MAX_FOLDS,
        description="With tune: repeat the search within each of this many folds (nested cross-validation), "
        "so that tuning does not inflate the scores.",
    )
    tune: bool = Field(
        default=False,
        description="Choose C, gamma and epsilon by cross-validation. A linear model has no gamma to tune, a "
        "classifier with hard_margin or nu has no C, and AdaBoost has neither. The search may use two "
        "thirds of time_limit.",
    )
    C_grid: GridValues | None = Field(
        default=None, description="The values of C to try. Without it, tune searches around 1."
    )
    gamma_grid: GridValues | None = Field(
        default=None, description="The values of gamma to try. Without it, tune searches around scale."
    )
    epsilon_grid: Annotated[list[Weight], Field(fail_fast=True)] | None = Field(
        default=None, description="The values of epsilon to try. Without it, tune searches around 0.1."
    )
    metric: Literal[*TUNING_METRICS] = Field(  # type: ignore[valid-type]
        default="accuracy",
        description="What tune optimises. f1 is of positive_class; with more classes, f1 and auc are means. "
        "Regression has r2, which is its default, rmse and mae.",
    )
    probability: bool = Field(
        default=False, description="Also fit probabilities, on held-out rows. This never changes a label."
    )
    positive_class: LabelText = Field(
        default=None,
        description="Of two classes, the label (as text) that f1, precision, recall and the four rules "
        "below are about: classes[1] unless given. The sign of f does not change.",
    )
    threshold: float | None = Field(
        default=None, gt=0, lt=1, description="Predict the positive class from this probability up."
    )
    min_recall: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Use the threshold with the best precision that has this recall on held-out rows.",
    )
    min_precision: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Use the threshold with the best recall that has this precision on held-out rows.",
    )
    miss_cost: float | None = Field(
        default=None,
        gt=0,
        le=1e12,
        description="Use the threshold of least cost on held-out rows, where a missed positive costs this "
        "and a false alarm 1.",
    )
    time_limit: float = Field(
        default=3600.0, gt=0, description="Seconds, then the best model so far is kept."
    )
    seed: int = Field(
        default=0, ge=0, lt=1 << 63, description="Picks the folds and the stored sample of training rows."
    )


class LikeOption(RequestBody):
    like: str | None = Field(
        default=None,
        description="A model, by id, name, name@version or name@alias, that supplies its name and every "
        "option not given. So balanced and scale are worked out for the new rows, and a tuned model is tuned "
        "again, unless C, gamma or epsilon is given. An option that no longer applies is dropped with a "
        "warning, and null resets one. A file's format is not inherited. If the request spells out most "
        "defaults, as generated clients do, those count as not given.",
    )


class TrainRequest(LikeOption, TrainOptions, ColumnOptions, GroupedJsonSource):
    """How to train, and on what: X and y, records and target, or datasets and target.

    An option that is null takes its default.
    """

    model_config = ConfigDict(
        json_schema_extra=documenting_nulls(TrainOptions, ColumnOptions, example=EXAMPLE)
    )
    _nulls = null_as_default(TrainOptions, ColumnOptions)


class TrainFileRequest(LikeOption, TrainOptions, ColumnOptions, FileSource):
    """A file, its column of labels, and how to train on it. A list is a,b,c or a repeated field.

    One of a model's parameters takes its default if it is blank or null.
    """

    gamma: Annotated[Gamma, AS_TEXT] = Field(
        default="scale", description="scale, auto or a number. For the rbf, poly and sigmoid kernels."
    )
    class_weight: Annotated[ClassWeight, BeforeValidator(_from_json_text), AS_TEXT] = Field(
        default=None, description='balanced, or weights by label as JSON text: {"yes": 5}.'
    )
    _nulls = null_as_default(TrainOptions, ColumnOptions)

    @field_validator(*Parameters.model_fields, mode="before")
    @classmethod
    def _null_as_text(cls, value: Any) -> Any:
        """jq and FormData write a null parameter as this word, which in a file is a gap, not a label."""
        if value == "null":
            raise PydanticUseDefault
        return value
