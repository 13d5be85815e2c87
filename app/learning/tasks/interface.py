"""The interface of a task: its target, its learners, its scores, its answers and what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar

from svmd.app.data.features.examples import Examples
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding, Notice, ProblemError
from svmd.app.learning.algorithms.findings import PreparedRows
from svmd.app.learning.algorithms.interface import Fit, Held, Learner
from svmd.app.learning.calibration.calibrated import Calibration
from svmd.app.learning.decisions.schemas import Decision
from svmd.app.learning.metrics.registry import defined
from svmd.app.learning.options import Options
from svmd.app.learning.tasks.answers import Answerer
from svmd.app.learning.validation.folds import Fold, scheme
from svmd.app.learning.validation.held_out import FoldEstimates, FoldPredictions, HeldOutRows
from svmd.app.learning.validation.scores import ModelScores, Validation
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats

if TYPE_CHECKING:
    from svmd.app.data.features.targets import TargetReader

Ability: TypeAlias = Literal["pairs", "margins", "bounds"]
ABILITIES: dict[Ability, str] = {
    "pairs": "pairs of classes",
    "margins": "margins between classes",
    "bounds": "bounds on the rate of errors",
}

FoldScored = TypeVar("FoldScored", bound=FoldPredictions | FoldEstimates)


@dataclass(frozen=True)
class Training(Generic[Fit, FoldScored]):
    """A job's work, once the model and its folds are fitted."""

    options: Options
    examples: Examples
    class_weights: Floats
    rows: PreparedRows
    fitted: Fit
    folds: list[FoldScored]  # with the model's own settings, so its probabilities and cut rest on these
    outer_folds: list[FoldScored]  # each with the settings of its own search
    cut_short: bool  # whether the time limit cost some of `folds`

    @property
    def scored_folds(self) -> list[FoldScored]:
        return self.outer_folds or self.folds

    def scores(self, metrics: dict[str, float], baseline: dict[str, float]) -> ModelScores:
        return ModelScores(
            scheme=scheme(self.examples),
            folds=len(self.scored_folds),
            nested=bool(self.outer_folds),
            n_rows=sum(map(len, self.scored_folds)),
            metrics={name: value for name, value in metrics.items() if defined(value) is not None},
            baseline={name: value for name, value in baseline.items() if defined(value) is not None},
        )

    @property
    def is_scored(self) -> bool:
        """Folds that served only probabilities or intervals are not reported."""
        return bool(self.options["folds"] and self.scored_folds)


@dataclass(frozen=True)
class Conclusion:
    """A task's result of a training: the bundles to store, and its part of the summary."""

    predictor: Bundle
    diagnostics: Bundle
    findings: list[Finding]
    scores: ModelScores | None
    warnings: list[Notice] = field(default_factory=list)
    validation: Validation | None = None
    training_accuracy: float | None = None
    calibration: Calibration | None = None
    decision: Decision | None = None
    held_out: HeldOutRows | None = None  # the rows that `scores` came from


class Task(ABC, Generic[Fit, Held, FoldScored]):
    name: str  # in requests and stored models
    learners: Mapping[str, Learner[Fit, Held]]  # by the option `algorithm`
    options: tuple[str, ...]  # the fields of a request that it takes and some other task does not
    metrics: tuple[str, ...]  # keys of METRICS. The first is the default for tuning
    abilities: frozenset[Ability]

    @abstractmethod
    def target_reader(self, max_classes: int) -> "TargetReader": ...

    def defaults(self, options: Options) -> dict[str, Any]:
        """The options whose default depends on the task, if the request left them."""
        return {}

    def apply_options(self, options: Options, examples: Examples) -> Examples:
        """The examples, with the options that concern their target, such as positive_class."""
        return examples

    def check_rows(self, options: Options, examples: Examples, weights: Floats) -> None:
        """Refuses options that these rows cannot satisfy, before a job is queued."""

    def needs_folds(self, options: Options) -> bool:
        """Whether the model itself needs held-out values, even if no scores are asked for."""
        return False

    @abstractmethod
    def score_cell(self, fold: Fold, examples: Examples, held: Held) -> FoldScored:
        """Puts a learner's held-out values in the form that the metrics take."""

    def score_fold(
        self, fold: Fold, examples: Examples, algorithm: str, fitted: Fit, backend: BackendFactory
    ) -> FoldScored:
        held = self.learners[algorithm].hold_out(fitted, fold.held_X, backend)
        return self.score_cell(fold, examples, held)

    @abstractmethod
    def conclude(self, training: Training[Fit, FoldScored]) -> Conclusion: ...

    @abstractmethod
    def load_answerer(
        self,
        algorithm: str,
        classes: list[Label] | None,
        predictor: Bundle,
        calibration: Calibration | None,
        backend: BackendFactory = TiledBackend,
    ) -> Answerer: ...

    def require(self, ability: Ability, field: str | None = None) -> None:
        """Every route or option that some task lacks refuses here."""
        if ability not in self.abilities:
            remedy = f"Leave {field} out." if field else "Ask for its diagnostics, or evaluate it."
            detail = f"This model's task is {self.name}, so it has no {ABILITIES[ability]}. {remedy}"
            raise ProblemError("wrong_task", detail, field=field)


AnyTask: TypeAlias = Task[Any, Any, Any]
