"""A request to evaluate, and its answer."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.data.tables.labels import Label
from svmd.app.datasets.sources.schemas import FileSource, JsonSource, Weight
from svmd.app.diagnostics.schemas import Bound
from svmd.app.errors import Notice
from svmd.app.http.schemas import Names, RequestBody
from svmd.app.learning.validation.scores import ClassScores

TARGET_HELP = "The column that holds the labels, or marks the anomalies. By default the model's own target."
METRIC_HELP = (
    "What to compare the two models by: a key of `metrics`, other than coverage and flagged. By default the "
    "one they were tuned for, or else accuracy, r2, or for anomalies auc."
)
WORST_ROWS = 20


class EvaluationOptions(RequestBody):
    delta: float = Field(
        default=0.05, gt=0, lt=1, description="The chance that the bound is allowed to fail."
    )
    anomaly_label: str | None = Field(
        default=None,
        description="For a model of anomalies: the mark, as text, that means an anomaly. Every other means "
        "normal. By default anomaly, any word beside normal, true, yes, 1 beside 0, −1 beside 1 (as in "
        "scikit-learn), or else the rarer of two.",
    )


class EvaluateRequest(EvaluationOptions, JsonSource):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"X": [[0, 1], [1, 1.5], [2, 3]], "y": ["low", "high", "high"]}]}
    )

    feature_names: Names | None = Field(
        default=None, description="A name for each column of X, which is then matched by name."
    )
    sample_weight: Annotated[list[Weight], Field(fail_fast=True)] | None = Field(
        default=None, description="Does not apply: every row counts once."
    )
    target: str | None = Field(default=None, description=TARGET_HELP)


class EvaluateFileRequest(EvaluationOptions, FileSource):
    target: str | None = Field(
        default=None, description=f"{TARGET_HELP} A LIBSVM file needs none.", examples=["level"]
    )


class MarginBand(BaseModel):
    """The rows whose prediction has a margin, |f|, of at least `lower` and under `upper`.

    A margin within the solver's tolerance of 1 counts as 1.
    """

    lower: float
    upper: float | None = Field(description="Null in the last band.")
    n_rows: int
    n_errors: int
    error_rate: float | None = Field(description="Within the band. Null if it is empty.")
    coverage: float = Field(description="The share of all rows that are in this band or a higher one.")
    covered_accuracy: float | None = Field(description="On those rows. Null if there are none.")


class Referral(BaseModel):
    """What happens if the rows that /predict marks `inside_margin` are sent to a person."""

    n_referred: int
    coverage: float = Field(description="The share of rows that the model still answers.")
    covered_accuracy: float | None = Field(description="On those rows. Null if there are none.")
    referred_accuracy: float | None = Field(description="What the model gets on the referred rows.")
    errors_referred: float | None = Field(description="The share of all errors that the person sees.")


class ReliabilityBin(BaseModel):
    """The rows whose probability is at least `lower` and under `upper`. The last bin includes 1."""

    lower: float
    upper: float
    n_rows: int
    mean_probability: float | None = Field(description="What the model said. Null if the bin is empty.")
    frequency: float | None = Field(description="How often the class was the true one. Null if it is empty.")


class EvaluatedRow(BaseModel):
    row: int = Field(description="Its position among the rows as sent, from 0.")
    label: Label = Field(description="Its target; or its mark, as anomaly or normal. Null if it has none.")
    prediction: Label
    residual: float | None = Field(default=None, description="Regression: label minus prediction.")
    decision_value: float | None = Field(default=None, description="Anomaly: its score.")


class Against(BaseModel):
    """The evaluated model beside another, on the same rows. Each row counts once, whatever its weight."""

    model_id: str = Field(description="Of the other model.")
    metrics: dict[str, float] = Field(description="The other model's, on all labelled rows.")
    metric: str = Field(description="The one that is compared.")
    n_rows: int = Field(
        description="The rows that are compared. Those that either model was trained on are left out, with "
        "a warning. If too few remain, all are compared, and the verdict cannot favour such a model."
    )
    difference: float | None = Field(
        description="How much better the evaluated model is, so above 0 is always good: its score minus the "
        "other's, or for rmse, mae and log_loss the other's minus its own. Null if the metric is undefined."
    )
    low: float | None = Field(
        description="The lower end of a 95% interval for the difference, from a paired bootstrap. Where the "
        "rows are under 20, or flatter the model that is ahead, the interval is stretched to reach 0. For "
        "r2 and rmse it can be too short if errors are sometimes far larger than usual; mae suffers less."
    )
    high: float | None = Field(description="Its upper end.")
    verdict: str = Field(
        description="Of the evaluated model: better (low is above 0), worse (high is below 0) or undecided"
    )


class Evaluation(BaseModel):
    """Every labelled row counts once. Figures about classes are null or empty for the other tasks."""

    n_rows: int
    metrics: dict[str, float] = Field(
        description="For classes: accuracy, balanced_accuracy, auc, and the precision, recall, f1 and "
        "average_precision of the positive class, or their means over more than two classes; log_loss with "
        "probabilities. For regression: r2, rmse and mae; coverage with intervals. For anomalies: flagged, "
        "the share of rows that were; with marks also auc, average_precision, precision, recall and f1. "
        "One that the rows leave undefined is absent."
    )
    baseline: dict[str, float] = Field(
        description="The same for always answering with these rows' most frequent class, or their mean "
        "(for mae, their median), or for flagging at random."
    )
    accuracy: float | None
    balanced_accuracy: float | None = Field(description="The mean recall of the classes that have rows.")
    baseline_accuracy: float | None = Field(description="Of always answering with the most frequent class.")
    per_class: list[ClassScores] | None
    confusion_matrix: list[list[int]] | None = Field(
        description="Rows are true classes and columns predicted ones, in the order of `classes`."
    )
    model_id: str
    classes: list[Label] | None = Field(description="The model's classes, then `unknown_labels`.")
    unknown_labels: list[Label] = Field(description="Labels that the model lacks. Their rows are errors.")
    n_skipped: int = Field(description="Rows without a label, which are in no figure.")
    auc: float | None = Field(
        description="The mean over pairs of classes of the AUC on their rows, or that of anomaly scores "
        "against the marks. Null unless two classes, or both marks, have rows."
    )
    log_loss: float | None = Field(
        default=None,
        description="The mean of −ln(probability of the true class), without rows of unknown labels. "
        "Null unless trained with probability, as are calibration_error and reliability.",
    )
    calibration_error: float | None = Field(
        default=None, description="The mean over rows of their bin's |mean_probability − frequency|."
    )
    reliability: list[ReliabilityBin] | None = Field(
        default=None,
        description="Rows binned by the probability of the positive class or, with more than two classes, "
        "of their most probable class.",
    )
    bounds: list[Bound]
    referral: Referral | None
    margin_bands: list[MarginBand]
    worst_rows: list[EvaluatedRow] | None = Field(
        default=None,
        description=f"The {WORST_ROWS} rows with the largest residuals, or the lowest anomaly scores.",
    )
    against: Against | None = Field(default=None, description="Null unless against names another model.")
    warnings: list[Notice]


# 0.1.0 promised these fields in every reply, so they have no default in the schema.
NO_FIGURES: dict[str, Any] = {"bounds": [], "margin_bands": []} | dict.fromkeys(
    (
        "accuracy",
        "balanced_accuracy",
        "baseline_accuracy",
        "per_class",
        "confusion_matrix",
        "classes",
        "auc",
        "referral",
    )
)
