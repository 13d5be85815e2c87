"""The confusion matrix and the scores that validation and evaluation report."""

import numpy as np
from pydantic import BaseModel, Field

from svmd.app.data.tables.labels import Label
from svmd.app.learning.metrics.registry import METRICS
from svmd.app.learning.metrics.scored import Predictions
from svmd.solver.matrices import Indices


class ClassScores(BaseModel):
    label: Label
    n_rows: int
    recall: float | None = Field(description="The share of its rows that were found. Null if it has none.")
    precision: float | None = Field(
        description="The share of rows predicted as this class that are. Null if none was."
    )


class Scores(BaseModel):
    """Every row counts once, whatever its weight."""

    n_rows: int
    accuracy: float
    balanced_accuracy: float = Field(description="The mean recall of the classes that have rows.")
    baseline_accuracy: float = Field(description="Of always answering with the most frequent class.")
    per_class: list[ClassScores]
    confusion_matrix: list[list[int]] = Field(
        description="Rows are true classes and columns predicted ones, in the order of `classes`."
    )


class Validation(Scores):
    """Each row was predicted by a model that was prepared and fitted without it."""

    folds: int = Field(description="How many folds were scored.")
    fold_accuracies: list[float]


class ModelScores(BaseModel):
    """Cross-validated, for any task. Every row counts once, whatever its weight.

    With a decision rule, each fold is scored at a threshold that the other folds chose.

    Scores pool the held-out rows of all folds, so R² differs from the mean of each fold's own. AUC is
    averaged over the folds, unless no class occurs in all of them.
    """

    scheme: str = Field(description="How the rows were split: stratified, shuffled, grouped, time or given.")
    folds: int = Field(description="How many folds were scored.")
    nested: bool = Field(description="Whether the scores come from outer folds, which tuning never saw.")
    n_rows: int = Field(
        description="How many held-out rows were scored. In time order, the earliest never are."
    )
    metrics: dict[str, float] = Field(
        description="For classes: accuracy, balanced_accuracy, auc, and the f1, precision, recall and "
        "average_precision of the positive class. With over two classes these are means, and "
        "average_precision is given only if tuned. For regression: r2, rmse and mae, "
        "and coverage if there are intervals. For anomalies: flagged, the share of rows that were. "
        "One that the rows leave undefined is absent."
    )
    baseline: dict[str, float] = Field(
        description="The same for the best constant answer on those rows: the most frequent class, "
        "or the mean (for mae, the median). For anomalies, nu."
    )


def score(y: Indices, predicted: Indices, classes: list[Label]) -> Scores:
    count, predictions = len(classes), Predictions(y, predicted, len(classes))
    confusion = np.bincount(y * count + predicted, minlength=count * count).reshape(count, count)
    right, sizes, n_predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return Scores(
        n_rows=len(y),
        accuracy=METRICS["accuracy"].score(predictions),
        balanced_accuracy=METRICS["balanced_accuracy"].score(predictions),
        baseline_accuracy=sizes.max() / len(y),
        per_class=[
            ClassScores(
                label=label,
                n_rows=size,
                recall=hits / size if size else None,
                precision=hits / total if total else None,
            )
            for label, hits, size, total in zip(classes, right, sizes.tolist(), n_predicted, strict=True)
        ],
        confusion_matrix=confusion.tolist(),
    )
