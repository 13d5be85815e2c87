"""A request to explain predictions, and its answer."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice
from svmd.app.http.schemas import Names, Records, RequestBody, Rows

MAX_ROWS = 100


class ExplainRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"X": [[0, 1]]}]})

    X: Rows | None = Field(default=None, description=f"Up to {MAX_ROWS} rows, as /predict takes them.")
    records: Records | None = Field(default=None, description="Rows as objects, in place of X.")
    feature_names: Names | None = Field(
        default=None, description="A name for each column of X, which is then read as records are."
    )


class Push(BaseModel):
    row: int | None = Field(
        description="Its position among the training rows as sent, from 0. Null if it was fitted elsewhere."
    )
    label: Label = Field(description="Its class or target, if the model has one for it.")
    push: float = Field(description="Its term β·K(support vector, x) in f.")


class Pushes(BaseModel):
    """The support vectors that push hardest each way. For regression, those for the prediction raise it.

    Landmarks' terms can be large and cancel, so one may push against its own class.
    """

    for_prediction: list[Push]
    for_rival: list[Push]


class WordContribution(BaseModel):
    word: str
    contribution: float


class Contribution(BaseModel):
    column: str
    value: Any = Field(description="As sent.")
    contribution: float = Field(description="Its share of decision_value − baseline.")
    favours: Label = Field(
        description="An answer; for regression, higher or lower. Null if the contribution is zero, or with "
        "ovr if it favours the rest of the classes."
    )
    words: list[WordContribution] | None = Field(
        description="Of a text, the words, or runs of words or characters, that count most."
    )


class Change(BaseModel):
    column: str
    before: Any = Field(description="As sent.")
    after: Any
    by: float | None = Field(
        default=None,
        description="Of a number, in days of a date, or the distance that a vector moves. "
        "For a gap, from the value that fills it.",
    )
    words_removed: list[str] | None = None
    words_added: list[str] | None = None


class Flip(BaseModel):
    """A changed row that was prepared and predicted as /predict would, and got another class."""

    prediction: Label
    method: str = Field(description="projection: the closest point, along w. search: the closest one found.")
    distance: float = Field(description="Between the two rows, in prepared features.")
    changes: list[Change] = Field(description="Largest first.")
    x: list[float] | None = Field(description="The changed row, if X was sent without feature_names.")
    record: dict[str, Any] | None = Field(description="The changed row, if its columns were sent with names.")


class Explanation(BaseModel):
    summary: str
    prediction: Label
    rival: Label = Field(description="The closest other class. Null for regression.")
    machine: int = Field(
        description="The one that the figures describe: between prediction and rival, or with ovr the "
        "predicted class's own."
    )
    positive_class: Label = Field(
        description="The class that positive values favour. The model's decision does not change it."
    )
    decision_value: float = Field(description="f(x). For regression, the prediction.")
    distance: float | None = Field(description="From the nearest boundary, as /predict gives it.")
    inside_margin: bool = Field(description="False unless the model is a classifier.")
    class_scores: list[float] | None = Field(description="With ovr, each class's f.")
    lower: float | None = Field(description="With coverage, the interval's lower end.")
    upper: float | None = Field(description="With coverage, the interval's upper end.")
    support_vectors: Pushes | None = Field(description="Null if the algorithm has none.")
    baseline: float = Field(description="The mean f of some training rows, with any text empty.")
    contribution_method: str = Field(
        description="exact, for a linear model; integrated_gradients, for other kernels; or "
        "sampled_shapley, for AdaBoost."
    )
    contributions: list[Contribution] = Field(description="Largest first. With baseline they sum to f.")
    flip: Flip | None = Field(description="Null if none was found, and for regression.")


class Explanations(BaseModel):
    model_id: str = Field(description="The id of the model that answered.")
    explanations: list[Explanation] = Field(description="One for each row.")
    warnings: list[Notice]
