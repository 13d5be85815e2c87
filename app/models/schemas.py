"""A model, as users see it."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from svmd.app.data.columns.schemas import ColumnDecision
from svmd.app.data.tables.labels import Label, label_text
from svmd.app.errors import Notice
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.decisions.rules import RULES
from svmd.app.learning.decisions.schemas import Decision
from svmd.app.learning.tuning.schemas import Tuning
from svmd.app.learning.validation.scores import ModelScores, Validation
from svmd.solver.one_vs_one import Boundary

NAME_PATTERN = "[A-Za-z][A-Za-z0-9._-]{0,63}"
REFERENCE_HELP = "A model's id, a name (its newest version), name@version or name@alias."


class Parameters(BaseModel):
    """The values that training used. One that had no part in it is null.

    Post them to /train as they are, with the same rows and column options, to fit the same machines. With
    `gamma` now fixed, what is fitted on folds (probabilities, a threshold, intervals) may differ a little.
    """

    task: str | None = None
    algorithm: str | None = None
    kernel: str | None = Field(default=None, description="linear, rbf, poly or sigmoid")
    C: float | None = None
    gamma: float | None = None
    degree: int | None = None
    coef0: float | None = None
    tol: float | None = None
    loss: str | None = Field(default=None, description="hinge or squared_hinge")
    hard_margin: bool | None = None
    multiclass: str | None = Field(default=None, description="ovo or ovr")
    nu: float | None = None
    landmarks: int | None = Field(
        default=None, description="As asked; n_support gives how many it uses. Null if the fit is exact."
    )
    epsilon: float | None = Field(
        default=None, description="Of the standardised target unless scale is none, as C is."
    )
    coverage: float | None = None
    rounds: int | None = Field(default=None, description="As asked. A machine's iterations may be fewer.")
    depth: int | None = None
    learning_rate: float | None = None
    confidence_rated: bool | None = None
    early_stopping: bool | None = None
    patience: int | None = None
    class_weight: dict[str, float] | None = None
    scale: str | None = Field(default=None, description="standard, minmax or none")
    ngrams: int | None = Field(default=None, description="The most words or characters in a term of a text.")
    analyzer: str | None = Field(default=None, description="word or char")
    date_parts: bool | None = None
    probability: bool | None = None
    positive_class: str | None = Field(default=None, description="The label, as text.")
    threshold: float | None = None
    min_recall: float | None = None
    min_precision: float | None = None
    miss_cost: float | None = None
    folds: int | None = Field(
        default=None,
        description="Null unless folds were asked for, and gave probabilities, a threshold or intervals.",
    )
    time_limit: float | None = None
    seed: int | None = None


class ModelSummary(BaseModel):
    """What is known of a model before it is stored and named."""

    task: str = Field(description="classification, regression or anomaly")
    algorithm: str = Field(description="svm, adaboost or logistic_regression")
    classes: list[Label] | None = Field(
        description="The labels, sorted, each as it was sent. Null unless it classifies."
    )
    target: str | None = Field(description="The column that held the labels. Null unless from a table.")
    features: list[str] = Field(description="The columns that a row to predict must have.")
    columns: list[ColumnDecision] | None = Field(description="What became of each column of the table.")
    parameters: Parameters
    request: dict[str, Any] | None = Field(
        default=None,
        description="The training, column and file options as they were asked for, with the defaults of "
        "those left out, and no nulls. Post it with the rows to repeat the training. It holds no rows, name "
        "or datasets, and in place of like, what that supplied. Null if 0.1.0 or another library trained the "
        "model.",
    )
    dataset_ids: list[str] | None = Field(
        default=None,
        description="The datasets that it was trained on, even once they are deleted. Null if the rows came "
        "with the request, or if 0.1.0 trained it.",
    )
    like: str | None = Field(
        default=None, description="The id of the model that supplied its options, even once that is deleted."
    )
    n_rows: int | None
    n_support: int | None = Field(
        description="Rows that are a support vector, or a landmark, of any machine."
    )
    training_accuracy: float | None
    converged: bool | None = Field(
        description="Whether every machine is proved optimal to within tol. With landmarks, that is the "
        "optimum of the problem restricted to them."
    )
    fit_seconds: float | None = Field(description="The time in the solver and its certificate.")
    computed_on: str | None = Field(
        default=None, description="Where it was fitted: cpu, cuda or dask. Null if it was fitted elsewhere."
    )
    validation: Validation | None = Field(description="Null unless it classifies, and had folds or tune.")
    scores: ModelScores | None = Field(default=None, description="Null unless trained with folds or tune.")
    tuning: Tuning | None = Field(default=None, description="Null unless trained with tune.")
    decision: Decision | None = Field(
        default=None, description="Null unless trained with positive_class, or with a rule for the threshold."
    )
    data_hash: str | None = Field(description="SHA-256 of the rows, labels and sample weights.")
    warnings: list[Notice]

    @model_validator(mode="after")
    def _fill_computed_on(self) -> Self:
        if self.computed_on is None and self.n_rows is not None:  # 0.1.0 had only the CPU, and did not say
            self.computed_on = "cpu"
        return self

    @model_validator(mode="after")
    def _complete_parameters(self) -> Self:
        """Copies in what is stored elsewhere, so that the parameters of any release's model can be posted."""
        used, decision = self.parameters, self.decision
        used.task, used.algorithm = self.task, self.algorithm
        used.positive_class = label_text(decision.positive_class) if decision else None
        for rule in RULES:
            setattr(used, rule, decision.value if decision and decision.rule == rule else None)
        if used.folds is None and used.probability and self.validation:
            used.folds = self.validation.folds
        return self

    @property
    def positive(self) -> int:
        """With two classes, the position of the one that F1, precision and recall are about."""
        return self.classes.index(self.decision.positive_class) if self.classes and self.decision else 1

    @property
    def has_rule(self) -> bool:
        return bool(self.decision and self.decision.rule)

    @property
    def boundary(self) -> Boundary:
        tolerance = ALGORITHMS[self.algorithm].margin_tolerance(self.parameters.tol)
        return Boundary(self.decision.decision_value if self.decision else 0.0, 1 - tolerance)


class ModelIdentity(BaseModel):
    id: str
    name: str | None
    version: int | None = Field(description="Counts the trainings under this name. Never reused.")
    aliases: list[str] = Field(description="Those that point at this version now, sorted.")
    created_at: datetime


class Model(ModelSummary, ModelIdentity):
    """A trained model. Nothing of it changes but its aliases."""

    @property
    def title(self) -> str:
        """How a message names it."""
        return f"{self.name}@{self.version}" if self.version else f"model {self.id}"


class Alias(BaseModel):
    """A movable word for one version of a name, used as name@alias."""

    name: str
    alias: str
    version: int
    model_id: str
    previous_version: int | None = Field(
        description="Where it pointed before its last move, if it has moved."
    )
    updated_at: datetime
