"""The result of a comparison, as its job stores and returns it."""

from typing import Any

from pydantic import BaseModel, Field

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Notice


class FamilyScores(BaseModel):
    """Over the held-out rows of all the scored folds. Every row counts once, whatever its weight."""

    accuracy: float
    balanced_accuracy: float
    f1: float = Field(description="Of positive_class with two classes, otherwise the mean over classes.")
    auc: float = Field(description="The mean over pairs of classes.")
    log_loss: float


class FamilyResult(BaseModel):
    name: str
    served: bool = Field(description="Whether /train can make a model of this family.")
    status: str = Field(description="scored, failed or timed_out. Only a scored family is ranked.")
    reason: str | None = Field(default=None, description="Why it has no scores.")
    rank: int | None = Field(default=None, description="By the metric, from 1. Equal scores share a rank.")
    scores: FamilyScores | None = None
    rank_probabilities: list[float] | None = Field(
        default=None, description="Of ranking first, second and so on, among the scored families."
    )
    beats_svm: float | None = Field(
        default=None, description="The share of resamples in which it is ahead of the SVM. A tie counts half."
    )
    settings: dict[str, Any] | None = Field(default=None, description="Those that most folds chose.")
    seconds: float = Field(description="Spent on searching, fitting and predicting.")


class Comparison(BaseModel):
    """Families of classifiers, ranked on the same folds.

    To choose settings, the forests, boosted trees and neural network get a third of their trees or epochs;
    the model that is scored gets them all. A small table is searched on up to three splits, and the worse
    half of the settings is dropped after each. Families run side by side, a process for each core. A fit
    that outlasts `time_limit` is killed, and the folds that all families finished are kept.
    """

    verdict: str
    metric: str = Field(description="What the searches and the ranking went by.")
    families: list[FamilyResult] = Field(description="Best first, then those without scores.")
    train_request: dict[str, Any] | None = Field(
        description="The body of /train for the best family that is served. It is complete for a stored "
        "dataset; otherwise send the same rows or file with it. Null if no such family was scored."
    )
    classes: list[Label]
    n_rows: int = Field(description="How many held-out rows were scored.")
    scheme: str = Field(default="stratified", description="Of the folds: stratified, grouped, time or given.")
    folds: int = Field(description="How many folds were scored.")
    resamples: int
    baseline_accuracy: float = Field(description="Of always answering with the most frequent class.")
    warnings: list[Notice]
