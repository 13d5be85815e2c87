"""A job, as users see it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeAlias

from pydantic import BaseModel, Field

from svmd.app.errors import Notice, Problem
from svmd.app.learning.validation.comparison import Comparison
from svmd.app.models.schemas import Model

UNFINISHED = ("queued", "running")


@dataclass(frozen=True)
class Subject:
    """The fields of a request that identify its job in a list. Each is a column of the `jobs` table."""

    kind: str
    name: str | None = None
    dataset_id: str | None = None
    target: str | None = None
    request: dict[str, Any] | None = None
    dataset_ids: list[str] | None = None


@dataclass(frozen=True)
class Forecast:
    """How long a job expects to take, announced before its main fit."""

    seconds: float
    warnings: list[Notice]


Announce: TypeAlias = Callable[[Forecast], None]


class Job(BaseModel):
    id: str
    kind: str = Field(description="train or compare")
    name: str | None = Field(description="The name that the request gave its model.")
    dataset_id: str | None = Field(
        description="The dataset that the request named, even once it is deleted. Of several, the first."
    )
    dataset_ids: list[str] | None = Field(
        default=None,
        description="Every dataset that the request named. Null if it named none, or if 0.1.0 queued it.",
    )
    target: str | None = Field(description="The column of labels that the request named.")
    request: dict[str, Any] | None = Field(
        default=None, description="Its options, as a model's request holds them. Null if 0.1.0 queued it."
    )
    status: str = Field(description="queued, running, succeeded, failed or cancelled")
    progress: float = Field(description="From 0 to 1, as the work reports it.")
    expected_seconds: float | None = Field(
        description="How long a large exact fit and its folds should take, from a trial on a few of its "
        "rows. It does not allow for a cluster."
    )
    model_id: str | None
    model: Model | None = Field(description="Null until the job succeeds, and once the model is deleted.")
    comparison: Comparison | None = Field(description="Null until a job of the kind compare succeeds.")
    error: Problem | None
    warnings: list[Notice] = Field(description="long_fit, or no_live_worker while nothing could run the job.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
