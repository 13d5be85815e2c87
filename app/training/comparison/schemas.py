"""A request to compare classifiers."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from svmd.app.datasets.sources.schemas import ColumnOptions, FileSource, GroupedJsonSource
from svmd.app.http.nulls import documenting_nulls, null_as_default
from svmd.app.http.schemas import RequestBody
from svmd.app.learning.options import Scale
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.validation.comparison import FamilyScores
from svmd.app.learning.validation.folds import MAX_FOLDS
from svmd.app.training.schemas import LabelText
from svmd.solver.probability.calibration import FOLDS

# In the order that Caruana and Niculescu-Mizil found, best first.
FamilyName = Literal[
    "boosted_trees",
    "random_forest",
    "bagged_trees",
    "svm",
    "neural_network",
    "nearest_neighbours",
    "boosted_stumps",
    "decision_tree",
    "logistic_regression",
    "naive_bayes",
]
EXAMPLE: dict[str, Any] = {
    "X": [[0, 1], [1, 0], [1, 2], [2, 1], [4, 5], [5, 4], [5, 6], [6, 5]],
    "y": ["low", "low", "low", "low", "high", "high", "high", "high"],
    "folds": 2,
}


class CompareOptions(RequestBody):
    task: Literal[*TASKS] = Field(  # type: ignore[valid-type]
        default="classification", description="Only classification can be compared."
    )
    families: Annotated[list[FamilyName], Field(fail_fast=True)] | None = Field(
        default=None, description="Those to compare; all unless given."
    )
    folds: int = Field(
        default=FOLDS,
        ge=2,
        le=MAX_FOLDS,
        description="Every family is scored on the same ones. fold_column sets its own.",
    )
    metric: Literal[*FamilyScores.model_fields] = Field(  # type: ignore[valid-type]
        default="accuracy", description="What the searches and the ranking go by."
    )
    positive_class: LabelText = Field(
        default=None,
        description="Of two classes, the label (as text) that f1 is about: classes[1] unless given.",
    )
    scale: Scale = Field(
        default="auto",
        description="How features are scaled. auto is none for LIBSVM, and otherwise standard.",
    )
    time_limit: float = Field(
        default=3600.0, gt=0, description="Seconds, then the folds that all families finished are kept."
    )
    seed: int = Field(default=0, ge=0, lt=1 << 63, description="The same request gives the same scores.")


class CompareRequest(CompareOptions, ColumnOptions, GroupedJsonSource):
    """How to compare, and on what: X and y, records and target, or dataset_id and target."""

    model_config = ConfigDict(
        json_schema_extra=documenting_nulls(CompareOptions, ColumnOptions, example=EXAMPLE)
    )
    _nulls = null_as_default(CompareOptions, ColumnOptions)


class CompareFileRequest(CompareOptions, ColumnOptions, FileSource):
    """A file, its column of labels, and how to compare on it. A list is a repeated field."""
