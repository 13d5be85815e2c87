"""Requests that change logged rows, and their replies."""

from pydantic import BaseModel, ConfigDict, Field

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice
from svmd.app.http.schemas import RequestBody, RowIds

COVERED_HELP = "A bare name covers all its versions. An id, name@3 or name@alias covers that version alone."


class FeedbackRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model_id": "demo", "ids": ["a1", "a2"], "labels": ["low", "high"]}]}
    )

    model_id: str = Field(description=COVERED_HELP)
    ids: RowIds = Field(min_length=1, description="As they were sent to /predict.")
    labels: list[Label] = Field(
        description="The true answer for each id, read as evaluate reads y. It replaces any earlier one. "
        "An id whose label is null is skipped."
    )
    anomaly_label: str | None = Field(
        default=None,
        description="For a model of anomalies: the label, as text, that means an anomaly. The default is "
        "that of evaluate.",
    )


class Feedback(BaseModel):
    matched: int = Field(description="How many distinct ids were found in the log, and labelled.")
    unmatched: int = Field(description="How many were not found.")
    warnings: list[Notice]


class EraseRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"model_id": "demo", "ids": ["a1"]}]})

    ids: RowIds = Field(min_length=1, description="As they were sent to /predict.")
    model_id: str | None = Field(default=None, description=f"By default every model. {COVERED_HELP}")


class Erasure(BaseModel):
    erased: int = Field(description="How many distinct ids were found in the log, and erased.")
    unmatched: int = Field(description="How many were not found.")
