"""The reply of /live."""

from datetime import datetime

from pydantic import BaseModel, Field

from svmd.app.diagnostics.drift.schemas import Drift
from svmd.app.errors import Notice
from svmd.app.learning.validation.scores import ModelScores

WINDOW_COLUMNS = 5


class LiveFigures(BaseModel):
    n_predictions: int = Field(description="Logged rows. An id that was sent again counts once.")
    n_labelled: int = Field(description="Those whose true answer has come through /feedback.")
    n_scored: int = Field(
        description="The labelled rows behind `metrics`: all, or a sample spread over them if they are many."
    )
    metrics: dict[str, float] = Field(
        description="The scores of the answers as they were served, named as in an evaluation. Empty without "
        "labels. With over two classes, auc needs a model with probabilities."
    )
    baseline: dict[str, float] = Field(description="The same for the best constant answer on those rows.")
    drift: Drift | None = Field(
        description="Of the logged rows, labelled or not, or of a sample spread over them. Null if there are "
        "none, or if the model holds no training rows to compare them with."
    )
    warnings: list[Notice]


class LiveWindow(LiveFigures):
    __doc__ = (
        f"""The rows predicted in one stretch of time. Its drift lists the worst {WINDOW_COLUMNS} columns."""
    )

    start: datetime
    end: datetime = Field(description="The first moment after it.")


class Live(LiveFigures):
    """How one version has done in use, from the rows that were predicted with ids."""

    model_id: str
    training: ModelScores | None = Field(
        description="The model's cross-validated scores. Null unless it was trained with folds or tune."
    )
    window: str = Field(description="The length of the windows: minute, hour, day or week.")
    windows: list[LiveWindow] = Field(
        description="Oldest first, by when the rows were predicted, in UTC. Those without rows are left out."
    )
