"""A request to look for drift, and its answer."""

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.errors import Notice
from svmd.app.http.schemas import Names, Records, RequestBody, Rows
from svmd.app.http.uploads import FileForm

LISTED_COLUMNS = 1000


class DriftRequest(RequestBody):
    """One of X, records and dataset_id. No labels are needed, nor columns that the model does not use."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"X": [[0, 1], [1, 1.5], [2, 3]]}]})

    X: Rows | None = Field(
        default=None, description="A list of rows, each with a finite number for every feature."
    )
    feature_names: Names | None = Field(
        default=None, description="A name for each column of X, which is then matched by name."
    )
    records: Records | None = Field(default=None, description="Rows as objects, in place of X.")
    dataset_id: str | None = Field(default=None, description="A stored dataset, in place of X.")


class DriftFileRequest(FileForm):
    """No labels are needed, nor columns that the model does not use."""


class Shift(BaseModel):
    distance: float = Field(
        description="From 0 to 1: the largest change in the share of rows that are under some value, in some "
        "set of categories, missing, or have some word. Few rows give a large distance by chance."
    )
    drifted: bool = Field(
        description="Whether the change is both significant, with p_value under 0.01, and large: a distance "
        "of 0.1. For gaps, unseen categories and predicted classes 0.02 is enough, if the share also tripled "
        "or fell to a third."
    )
    p_value: float = Field(
        description="The chance of such a change between two random samples, multiplied by the number of "
        "comparisons. It assumes independent rows, which one day of a seasonal series does not give."
    )
    summary: str = Field(description="The change in the column's own units, with the training figure first.")


class ColumnDrift(Shift):
    """A date or counter that has moved on past training is judged by how far that moves the predictions."""

    name: str
    kind: str = Field(
        description="numeric, categorical, date, text or vector; or constant, if it was so in training."
    )
    n_gaps: int = Field(description="New rows without a value.")
    n_unseen: int | None = Field(description="Of categories: new rows with one that training never saw.")
    n_unknown_words: int | None = Field(
        description="Of text: words, or runs of words or characters, that the model does not know. Each "
        "counts once for every row that has it."
    )


class PredictionDrift(Shift):
    """The shares of the predicted classes, or the predicted numbers, of at most 20,000 of the rows.

    Predicted numbers must also move by a tenth of the target's standard deviation.
    """

    reference: str = Field(
        description="held_out: they were compared with what cross-validation predicted. training: with the "
        "predictions for training rows, because there were no folds, or folds in time order."
    )
    conclusive: bool = Field(
        description="Whether held-out and training rows were predicted alike. An overfitted model treats any "
        "new rows differently, so otherwise predictions count as drifted only if a column has drifted too."
    )


class Drift(BaseModel):
    """How far new rows have moved from up to 10,000 training rows, each of which counts once."""

    model_id: str
    n_rows: int
    drifted: bool = Field(description="Whether any column, or the predictions, drifted.")
    n_columns: int = Field(description="How many columns were compared.")
    n_drifted: int = Field(description="How many of them drifted.")
    columns: list[ColumnDrift] = Field(
        description=f"Those that drifted and then the others, each by falling distance. "
        f"At most {LISTED_COLUMNS:,}."
    )
    predictions: PredictionDrift
    estimated_accuracy: float | None = Field(
        description="The mean probability of the predicted class. Null for a model without probabilities."
    )
    estimate_assumes: str | None = Field(description="What estimated_accuracy rests on.")
    warnings: list[Notice]
