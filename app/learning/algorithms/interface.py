"""The interface of a learner. Every classifier answers with a value for each pair of classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeAlias, TypeVar

from numpy.typing import NDArray

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding, Notice
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.machines import Machines
from svmd.app.learning.options import Options, override, pick
from svmd.solver.control import Budget, Control, OutOfTimeError, all_or_nothing
from svmd.solver.errors import KernelOverflowError, SolverError
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Indices, Mask, Matrix
from svmd.solver.one_vs_one import Boundary, Votes
from svmd.solver.svm.grid import FoldArrays, HeldOut

TUNABLE = ("C", "gamma", "epsilon")  # each has an option <name>_grid, and a field in TuningCell
BOUNDARY = "boundary"  # a key of a loaded predictor's facts. It comes from the summary, and is never stored

Fit = TypeVar("Fit", bound="FittedModel")
Held = TypeVar("Held")
Cell: TypeAlias = tuple[tuple[str, float], ...]  # a point of the grid: each tuned option's name and value
Results: TypeAlias = Iterator[tuple[Cell, Held | SolverError]]


@dataclass(frozen=True)
class FittedModel:
    predictor: Bundle  # all that prediction needs
    diagnostics: Bundle  # data on each machine and training row. Its array `y` holds the rows' targets
    parameters: dict[str, Any]  # the options that applied, with `gamma` as a number
    n_support: int | None
    converged: bool | None
    warnings: list[Notice]


@dataclass(frozen=True)
class Fitted(FittedModel):
    """A classifier."""

    winners: Indices  # the predicted class of each training row
    margins: Floats  # (rows, classes − 1): y·f(x) against each other class; 1 is a confident answer


class Predictor(Protocol):
    nbytes: int
    cost_per_row: int  # multiply-adds
    weight_norms: Floats  # ‖w‖ of each machine; NaN where there is none

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Votes: ...


class Learner(ABC, Generic[Fit, Held]):
    """Fits one task. `Fit` is what a fit gives, and `Held` its values for held-out rows."""

    name: str  # in requests and stored models
    options: tuple[str, ...]  # those that it takes and some other learner does not
    shares_work = False  # whether `try_cells` reuses the distances between rows, from cell to cell

    @abstractmethod
    def fit(self, X: Matrix, y: NDArray[Any], weights: Floats, options: Options, control: Control) -> Fit: ...

    @abstractmethod
    def hold_out(self, fitted: Fit, X: Matrix, backend: BackendFactory) -> Held: ...

    def holding_out(self, split: Callable[[], tuple[Mask, Mask]]) -> Self:
        """The learner for rows that must not be shuffled.

        If it holds rows out for itself, `split` gives those to learn from and those to hold out.
        """
        return self

    def unused_options(self, options: Options) -> dict[str, str]:
        """The options that have no effect, given the others, each with the reason."""
        return {}

    def used_options(self, options: Options) -> dict[str, Any]:
        unused = self.unused_options(options)
        return {name: value for name, value in pick(options, self.options).items() if name not in unused}

    def tunable(self, options: Options) -> tuple[str, ...]:
        """The tunable options that have an effect on this request."""
        used = self.used_options(options)
        return tuple(name for name in TUNABLE if name in used)

    def target_unit(self, y: NDArray[Any], options: Options) -> float:
        """The size of the target as the fit sees it, which sets where to look for C and epsilon."""
        return 1.0

    def try_cells(
        self, fold: FoldArrays, options: Options, cells: list[Cell], control: Control
    ) -> Results[Held]:
        """Yields each cell's held-out values or error, in any order. Those out of time are left out.

        This fits one cell at a time. A learner that can share work between cells overrides it.
        """
        assert fold.weights is not None
        budget = Budget(control)
        for cell in cells:
            chosen, part = override(options, dict(cell)), all_or_nothing(budget.part(1 / len(cells)))
            try:
                budget.check()
                fitted = self.fit(fold.X, fold.y, fold.weights, chosen, part)
                budget.check()
                held = self.hold_out(fitted, fold.held_out, part.backend)
            except OutOfTimeError:
                return
            except SolverError as error:
                yield cell, error
                continue
            yield cell, held


class Algorithm(Learner[Fitted, HeldOut]):
    """A learner of classes."""

    @abstractmethod
    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        """The findings that are particular to this learner."""

    @abstractmethod
    def load_predictor(self, predictor: Bundle, backend: BackendFactory = TiledBackend) -> Predictor: ...

    @abstractmethod
    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> Machines: ...

    def margin_tolerance(self, tol: float | None) -> float:
        """How far from 1 the |f| of a row on the margin may be. 0 if the learner puts no rows there."""
        return 0.0

    def hold_out(self, fitted: Fitted, X: Matrix, backend: BackendFactory) -> HeldOut:
        votes = self.load_predictor(fitted.predictor, backend).predict(X, keep_pairs=True)
        return HeldOut(votes.kept_values, votes.winners)


def boundary_of(predictor: Bundle) -> Boundary:
    return Boundary(*predictor.facts.get(BOUNDARY, ()))


def vote_on_part(predictor: Predictor, X: Matrix, part: slice | Indices) -> Votes:
    """Predicts a batch of X, with every machine's value. An overflow error numbers its row within all X."""
    try:
        return predictor.predict(X[part], keep_pairs=True)
    except KernelOverflowError:
        predictor.predict(X)  # fails too, and numbers the row as it was sent
        raise
