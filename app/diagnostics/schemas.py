"""Machines, and the rows and weights within them. Geometry is measured on the prepared features."""

from typing import Any

from pydantic import BaseModel, Field

from svmd.app.data.tables.labels import Label
from svmd.app.errors import Finding, Notice
from svmd.app.http.schemas import Page


class FeatureWeight(BaseModel):
    feature: str
    weight: float = Field(description="On the prepared feature.")
    weight_in_original_units: float | None = Field(description="The change in f for one unit as sent.")


class Losses(BaseModel):
    """Unweighted means over the machine's training rows, with t = y·f(x). One that overflows is null."""

    zero_one: float = Field(description="The share of rows with t ≤ 0.")
    hinge: float | None = Field(description="max(0, 1 − t)")
    squared_hinge: float | None = Field(description="max(0, 1 − t)²")
    margin: float = Field(description="1 for t ≤ 0, 1 − t/ρ up to ρ, and 0 beyond.")
    log: float | None = Field(description="ln(1 + exp(−t))")
    exponential: float | None = Field(description="exp(−t)")


class Quantile(BaseModel):
    level: float = Field(description="0 is the least value, 0.5 the median and 1 the greatest.")
    value: float


class Histogram(BaseModel):
    """The first or last bin is wider than the others if it holds a far tail."""

    edges: list[float]
    counts: list[int] = Field(description="Bin i counts the values above edges[i] and up to edges[i + 1].")


class MarginDistribution(BaseModel):
    """Of a margin, a residual or a score, over the machine's training rows."""

    mean: float
    quantiles: list[Quantile]
    histogram: Histogram


class Bound(BaseModel):
    """A limit on the unweighted error rate. It is never clipped, so it may be far above 1.

    All but `held_out` are for one machine, with m training rows:

    - `support_vector_fraction` is the share of rows that are support vectors. At best it is `leave_one_out`.
    - `xi_alpha` is the share with 2·α·R_Δ² + ξ ≥ 1 (Joachims), where R_Δ² is the range of kernel values. At
      best it is `leave_one_out`.
    - `span` is the share with α·S² ≥ y·f(x) (Vapnik and Chapelle), where S is a support vector's distance
      from the affine hull of the other free ones. It is an `estimate`, and is skipped for large models.
    - `margin` is L_ρ + 2R‖w‖/(ρ√m) + 3√(ln(2/δ)/(2m)), where L_ρ is the margin loss and R² the largest
      K(x, x). It is an `estimate`.
    - `uniform_margin` holds for every ρ at once. It is a `guarantee` only for the RBF kernel on unscaled
      numbers, with a gamma that was chosen before seeing the rows.
    - `held_out` is a Clopper–Pearson limit for the whole model, from an evaluation. It can be a `guarantee`.

    With `nu`, the leave-one-out bounds are only estimates, and a model with `landmarks` has none. With a
    decision rule, all but `held_out` are estimates, since they describe the boundary at f = 0.
    """

    name: str = Field(
        description="support_vector_fraction, xi_alpha, span, margin, uniform_margin or held_out"
    )
    value: float | None = Field(description="Null where it does not apply; `conditions` then says why.")
    kind: str = Field(description="guarantee, leave_one_out or estimate")
    vacuous: bool = Field(description="Whether the value reaches 1, and so says nothing.")
    terms: dict[str, float] = Field(description="The quantities that the value was computed from.")
    conditions: list[str] = Field(description="What it rests on, and what this model breaks of that.")


class QuantileByRound(BaseModel):
    level: float = Field(description="0 is the least margin and 0.5 the median.")
    values: list[float]


class History(BaseModel):
    """A boosted machine after each round, on its rows of positive weight. Each list has an entry a round."""

    training_error: list[float] = Field(description="The share of the rows' weight with y·f(x) ≤ 0.")
    error_bound: list[float] = Field(description="∏Zₜ, which the training error never exceeds.")
    z: list[float] = Field(description="Zₜ: the factor by which the round lowered the exponential loss.")
    tree_error: list[float] = Field(description="The round's tree alone, under that round's weights.")
    vote: list[float] = Field(description="αₜ: the most that the round's tree adds to f or takes from it.")
    margin_quantiles: list[QuantileByRound] = Field(
        description="Of y·f(x) over the sum of the votes so far, which lies between −1 and 1."
    )
    zero_error_round: int | None = Field(description="The first with no training error, counted from 1.")


class Machine(BaseModel):
    """One decision function f. An undefined figure is null. A regression's are in the target's units."""

    negative_class: Label = Field(default=None, description="With ovr, null stands for all other classes.")
    positive_class: Label = None
    n_rows: int | None = None
    intercept: float | None = Field(default=None, description="b")
    intercept_in_original_units: float | None = Field(
        default=None, description="If linear, f is this plus each weight_in_original_units times its value."
    )
    weight_norm: float | None = Field(default=None, description="‖w‖")
    margin: float | None = Field(default=None, description="1/‖w‖")
    margin_width: float | None = Field(default=None, description="2/‖w‖")
    weights: list[FeatureWeight] | None = Field(default=None, description="If linear, the 100 largest.")
    telling_words: list[str] | None = Field(
        default=None, description="If linear and of text, the 20 words that raise f most."
    )
    n_support: int | None = Field(default=None, description="Its support vectors, or its landmarks.")
    landmarks: int | None = Field(
        default=None,
        description="If given, the objectives, the gap and converged are of the problem restricted to this "
        "many landmarks. They do not say how near the machine is to an exact fit.",
    )
    n_free: int | None = Field(default=None, description="Support vectors whose α is below its bound.")
    n_bounded: int | None = Field(default=None, description="Support vectors whose α is at its bound.")
    n_misclassified: int | None = Field(default=None, description="Training rows with y·f(x) ≤ 0.")
    slack_sum: float | None = Field(default=None, description="The sum of the rows' slack.")
    primal_objective: float | None = None
    dual_objective: float | None = None
    duality_gap: float | None = Field(
        default=None, description="The optimum lies between the two objectives."
    )
    kkt_violation: float | None = Field(
        default=None,
        description="The worst breach of the conditions for an optimum. Like tol, it is in standardised "
        "units if a regression's target was scaled.",
    )
    converged: bool | None = None
    stop_reason: str | None = Field(
        default=None,
        description="optimal, time_limit or precision; if boosted, rounds, early_stopping, perfect_tree, "
        "no_edge or time_limit",
    )
    iterations: int | None = Field(default=None, description="The solver's steps, or boosting's rounds.")
    history: History | None = Field(default=None, description="If boosted, its rounds.")
    losses: Losses | None = None
    margin_distribution: MarginDistribution | None = Field(default=None, description="Of y·f(x).")
    epsilon: float | None = Field(default=None, description="Regression: the half-width of the tube.")
    share_in_tube: float | None = Field(
        default=None, description="Regression: the share of training rows inside the tube or on it."
    )
    residual_distribution: MarginDistribution | None = Field(
        default=None, description="Regression: of the target minus f(x)."
    )
    share_flagged: float | None = Field(
        default=None, description="Anomaly: the share of training rows with f(x) < 0."
    )
    score_distribution: MarginDistribution | None = Field(default=None, description="Anomaly: of f(x).")
    bounds: list[Bound] = Field(default=[], description="Only a classifier has any.")


class Assessment(BaseModel):
    """A verdict in its parts.

    The level is `alarm` if the folds were shown to flatter the model, it barely beats the baseline, or a
    finding is an alarm. It is `caution` if a warning such as `possible_leak` puts the score in doubt, a
    class's recall is under two thirds, R² is under 0.5, or it was scored on no folds or under 100 rows. An
    anomaly detector gets no better than `caution`.
    """

    level: str = Field(
        description="good: it was tested in folds, and nothing is in doubt; caution: it is untested or weak, "
        "or a warning puts its score in doubt; alarm: do not rely on it or on its score"
    )
    headline: str = Field(description="What matters most, in a sentence.")
    evidence: str = Field(description="The folds, the scores and the weakest class.")
    advice: str = Field(description="The first thing to try.")

    @property
    def paragraph(self) -> str:
        return f"{self.headline} {self.evidence} First thing to try: {self.advice}"


class Diagnostics(BaseModel):
    model_id: str
    verdict: str = Field(description="How far to trust the model, in a paragraph.")
    assessment: Assessment
    machines: list[Machine] = Field(
        description="In the order (0,1), (0,2), …, (1,2), … With ovr, one a class."
    )
    total: int = Field(description="How many machines the model has.")
    findings: list[Finding] = Field(description="Alarms first.")


class SupportVector(BaseModel):
    row: int | None = Field(
        description="Its position among the training rows as sent, from 0. Null if it was fitted elsewhere."
    )
    label: Label
    alpha: float = Field(description="y·β for a classifier, otherwise |β|. A landmark's may be negative.")
    coefficient: float = Field(description="β, where f(x) = Σ β·K(support vector, x) + b.")
    x: list[float] = Field(description="The prepared row.")
    indices: list[int] | None = Field(description="If the row is sparse, the feature of each value in x.")


class RowMargin(BaseModel):
    row: int = Field(description="Its position among the training rows as sent, from 0.")
    label: Label = Field(description="Its class or target. Null for anomaly.")
    alpha: float | None = Field(description="Its dual variable, also with landmarks.")
    functional_margin: float = Field(description="y·f(x). For regression ε − |residual|; for anomaly f(x).")
    distance: float | None = Field(description="functional_margin/‖w‖. Null for regression.")
    slack: float = Field(description="How far functional_margin is below 1; without classes, below 0.")
    role: str = Field(
        description="outside_margin, on_margin, inside_margin or misclassified; for regression inside_tube, "
        "on_tube or outside_tube; for anomaly normal, on_boundary or anomaly"
    )
    prediction: float | None = Field(default=None, description="Regression: f(x).")
    residual: float | None = Field(default=None, description="Regression: the target minus f(x).")


class SupportVectorPage(Page[SupportVector]):
    warnings: list[Notice] = Field(description="Says so if there are none, or if these are landmarks.")


class RowMarginPage(Page[RowMargin]):
    pass


class FeatureWeightPage(Page[FeatureWeight]):
    pass


class HeldOutRow(BaseModel):
    """A training row, as a model that was fitted without it predicted it."""

    row: int = Field(description="Its position among the training rows as sent, from 0.")
    fold: int = Field(description="The fold that held it out, from 0.")
    label: Label = Field(description="Its class or target. Null for anomaly.")
    prediction: Label = Field(description="With a rule, by the threshold that the other folds chose.")
    decision_value: float | None = Field(description="f(x). Null with more than two classes.")


class HeldOutPage(Page[HeldOutRow]):
    pass


class CurvePoint(BaseModel):
    """What a threshold does on the held-out rows. Each row counts once, whatever its weight."""

    decision_value: float = Field(
        description="The positive class is predicted from this f up, or from it down if that is classes[0]."
    )
    recall: float
    precision: float
    false_positive_rate: float


class CurvePage(Page[CurvePoint]):
    """A point for each distinct f, in order of rising recall.

    If a tenth of the held-out values lie on the margin, to within the solver's tolerance, they count as
    exactly ±1, here and in /held-out.
    """

    positive_class: Label


class ModelInput(BaseModel):
    """A column that a row to predict must have."""

    name: str
    kind: str = Field(description="numeric, categorical, date, text or vector")
    typical: Any = Field(description="A cell to start from, as `records` takes it.")
    low: Any = Field(default=None, description="Of a number or a date, the least that training saw.")
    high: Any = Field(default=None, description="Of a number or a date, the greatest that training saw.")
    categories: list[str] | None = Field(default=None, description="Those that are not pooled as rare.")
    length: int | None = Field(default=None, description="Of a vector, how many numbers it has.")


class ModelInputPage(Page[ModelInput]):
    sparse: bool = Field(description="Whether the names are a LIBSVM file's numbers, and most values 0.")
