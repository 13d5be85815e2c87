"""The options of a training job, after the request has been checked."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NotRequired, TypedDict, cast

Scale = Literal["auto", "standard", "minmax", "none"]
# The defaults of the options that a job queued by 0.1.0 lacks.
ADDED_OPTIONS = {
    "task": "classification",
    "multiclass": "ovo",
    "nu": None,
    "landmarks": None,
    "epsilon": 0.1,
    "epsilon_grid": None,
    "coverage": None,
    "outer_folds": None,
    "positive_class": None,
    "threshold": None,
    "min_recall": None,
    "min_precision": None,
    "miss_cost": None,
}


class Options(TypedDict):
    """The fields of `TrainOptions`, which documents them.

    A queued job stores this dictionary, so a key that 0.1.0 did not write needs a value in `ADDED_OPTIONS`.
    """

    name: str | None
    task: str
    algorithm: str
    kernel: Literal["linear", "rbf", "poly", "sigmoid"]
    C: float
    gamma: float | Literal["scale", "auto"]
    degree: int
    coef0: float
    tol: float
    class_weight: Literal["balanced"] | dict[str, float] | None
    loss: Literal["hinge", "squared_hinge"]
    hard_margin: bool
    multiclass: Literal["ovo", "ovr"]
    nu: float | None
    landmarks: int | None
    epsilon: float
    coverage: float | None
    rounds: int
    depth: int
    learning_rate: float
    confidence_rated: bool
    early_stopping: bool
    patience: int
    scale: Scale
    folds: int | None
    outer_folds: int | None
    tune: bool
    C_grid: list[float] | None
    gamma_grid: list[float] | None
    epsilon_grid: list[float] | None
    metric: str
    probability: bool
    positive_class: str | None
    threshold: float | None
    min_recall: float | None
    min_precision: float | None
    miss_cost: float | None
    time_limit: float
    seed: int
    max_grid_cells: NotRequired[int]  # the server's setting, present with `tune`


def pick(options: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names}


def override(options: Options, values: Mapping[str, Any]) -> Options:
    return cast(Options, {**options, **values})
