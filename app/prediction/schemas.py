"""A request to predict, and its answer."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice
from svmd.app.http.schemas import Names, Records, RequestBody, RowIds, Rows
from svmd.app.http.uploads import FileForm
from svmd.app.http.validation import refuse_given
from svmd.app.models.schemas import REFERENCE_HELP
from svmd.app.prediction.output.formats import Output

MODEL_HEADER = "Svmd-Model-Id"
MAX_LEAST_SURE = 10_000


class PredictRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "demo", "X": [[0, 1], [2, 1.5]]}]})

    model_id: str = Field(description=REFERENCE_HELP)
    X: Rows | None = Field(
        default=None, description="Rows with the features of training, in the same order and units."
    )
    records: Records | None = Field(
        default=None, description="Rows as objects, in place of X. Columns are matched by name."
    )
    dataset_id: str | None = Field(
        default=None,
        description="A stored dataset, in place of X. A key that may only predict cannot send it.",
    )
    least_sure: int | None = Field(
        default=None,
        ge=1,
        le=MAX_LEAST_SURE,
        description="Also list this many rows that lie nearest the model's boundary, to label next. A "
        "regression has none. They are no fair sample, so score a model on other rows.",
    )
    include_pairs: bool = Field(default=False, description="Also give every machine's decision value.")
    feature_names: Names | None = Field(
        default=None,
        description="A name for each column of X. The columns may then come in any order, and those that "
        "the model does not use are ignored.",
    )
    ids: RowIds | None = Field(
        default=None,
        description="An id for each row. The rows are then logged with their answers, so that /feedback can "
        "label them. Without ids, nothing is logged. An id stands for one case: predicting it again with "
        "the same version replaces its row and answer, and keeps its label.",
    )


class PredictFileRequest(FileForm):
    model_id: str = Field(description=REFERENCE_HELP, examples=["demo"])
    keep: Names | None = Field(
        default=None, description="The file's columns to give back, in this order. By default all of them."
    )
    id_column: str | None = Field(
        default=None,
        description="A column of texts or whole numbers. A server then logs the rows under these ids, as "
        "with the ids of /predict.",
    )
    output: Output = Field(
        default="csv",
        description="csv puts an apostrophe before a cell that a spreadsheet would run as a formula. parquet "
        "and jsonl change no value: labels and the columns of Parquet and JSON files keep their types, and "
        "a text file's cells stay text. JSON has null for NaN and infinity, and seconds for a duration.",
    )
    same_dialect: bool = Field(
        default=False,
        description="Write the CSV with the file's separator, decimal mark and byte-order mark, so that it "
        "opens in the same spreadsheet. A file in a legacy encoding comes back as UTF-8 with that mark.",
    )

    @model_validator(mode="after")
    def _check_dialect(self) -> Self:
        if self.output != "csv":
            refuse_given(self, ["same_dialect"], "only output=csv has a separator and a decimal mark")
        return self


class UnsureRow(BaseModel):
    row: int = Field(description="Counted from 0.")
    prediction: Label
    distance: float | None = Field(description="As in distances. Where it is null, rows are ranked by f.")


class Prediction(BaseModel):
    """Each list but `least_sure` and `warnings` has one entry for each row."""

    model_id: str = Field(description="The id of the model that answered.")
    predictions: list[Label] = Field(description="Labels; numbers, for regression; or anomaly and normal.")
    decision_values: list[float] | None = Field(
        description="With two classes f(x), which is above 0 for classes[1], or above the model's "
        "decision.decision_value. "
        "For anomalies f(x), which is negative for one: that of scikit-learn's OneClassSVM, raised by at "
        "most tol so that rounding flags no row on the boundary. Otherwise null."
    )
    distances: list[float | None] | None = Field(
        description="From the boundary between the predicted class and its closest rival. "
        "Null for regression, and where ‖w‖ is zero or undefined."
    )
    inside_margin: list[bool] | None = Field(
        description="Whether −1 < f < 1 against that rival, for an SVM by more than its tol. "
        "Null unless the model classifies."
    )
    probabilities: list[list[float]] | None = Field(
        description="Of each class, in the order of `classes`. Null unless trained with probability."
    )
    pair_decision_values: list[list[float]] | None = Field(
        description="With include_pairs, f(x) of each machine: (0,1), (0,2), …, (1,2), … "
        "With multiclass=ovr, half the difference of the pair's class scores."
    )
    class_scores: list[list[float]] | None = Field(
        default=None, description="With multiclass=ovr, f(x) of each class, in the order of `classes`."
    )
    lower: list[float] | None = Field(default=None, description="Of the interval. Null without coverage.")
    upper: list[float] | None = Field(default=None, description="Of the interval. Null without coverage.")
    least_sure: list[UnsureRow] | None = Field(
        default=None, description="The least sure row first. Null unless it was asked for."
    )
    warnings: list[Notice]
