"""A request to evaluate, and its answer."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.data.tables.labels import Label
from svmd.app.datasets.sources.schemas import FileSource, JsonSource, Names, Weight
from svmd.app.diagnostics.schemas import Bound
from svmd.app.errors import Notice
from svmd.app.http.schemas import RequestBody
from svmd.app.learning.validation.scores import Scores

TARGET_HELP = "The column that holds the labels. By default the model's own."


class EvaluationOptions(RequestBody):
    delta: float = Field(
        default=0.05, gt=0, lt=1, description="The chance that the bound is allowed to fail."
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
    """The rows whose prediction has a margin, |f|, of at least `lower` and under `upper`."""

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


class Evaluation(Scores):
    """Every labelled row counts once."""

    model_id: str
    classes: list[Label] = Field(description="The model's classes, then `unknown_labels`.")
    unknown_labels: list[Label] = Field(description="Labels that the model lacks. Their rows are errors.")
    n_skipped: int = Field(description="Rows without a label, which are in no figure.")
    auc: float | None = Field(
        description="The mean over machines of the AUC on the rows of its two classes. "
        "Null unless two of the model's classes have rows."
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
        description="Rows binned by the probability of classes[1] or, with more than two classes, "
        "of their most probable class.",
    )
    bounds: list[Bound]
    referral: Referral
    margin_bands: list[MarginBand]
    warnings: list[Notice]
