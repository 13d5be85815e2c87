"""The interface of a learner. Every learner is one-vs-one: k classes make k(k−1)/2 machines."""

from dataclasses import dataclass
from typing import Any, Protocol

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding, Notice
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.options import Options
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.errors import KernelOverflowError
from svmd.solver.explain.expansion import Expansion
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import Votes


@dataclass(frozen=True)
class Fitted:
    predictor: Bundle  # all that prediction needs
    diagnostics: Bundle  # data on each machine and training row. Its array `y` holds the rows' classes
    parameters: dict[str, Any]  # the options that applied, with `gamma` as a number
    winners: Indices  # the predicted class of each training row
    margins: Floats  # (rows, classes − 1): y·f(x) against each other class; 1 is a confident answer
    n_support: int | None
    converged: bool | None
    warnings: list[Notice]


class Predictor(Protocol):
    nbytes: int
    cost_per_row: int  # multiply-adds
    weight_norms: Floats  # ‖w‖ of each machine; NaN where there is none

    def predict(self, X: Matrix, keep_pairs: bool = False) -> Votes: ...


class Machines(Protocol):
    margins: Floats  # as in Fitted

    def figures(self, machine: int) -> dict[str, Any]:
        """The fields of the `Machine` schema that this learner can fill."""

    def rows(self, machine: int) -> MachineRows: ...

    def decision_values(self, machine: int, X: Floats) -> Floats:
        """f(x) of one machine. A `Predictor` would compute every machine's."""

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        """`data_dependent` lists what was fitted to the rows beforehand, which voids a guarantee."""

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        """The number of support vectors, then the row numbers, α and vectors of those in `span`."""

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        """Features and their weights, if the machine is linear."""

    def expansion(self, machine: int) -> Expansion | None:
        """The machine as a sum over support vectors, if it is one."""


class Algorithm(Protocol):
    name: str  # in requests and stored models

    @property
    def options(self) -> tuple[str, ...]:
        """The options that it takes and some other learner does not."""

    def unused_options(self, options: Options) -> dict[str, str]:
        """The options that have no effect, given the others, each with the reason."""

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted: ...

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        """The findings that are particular to this learner."""

    def load_predictor(self, predictor: Bundle) -> Predictor: ...

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> Machines: ...


def vote_on_part(predictor: Predictor, X: Matrix, part: slice | Indices) -> Votes:
    """Predicts a batch of X, with every machine's value. An overflow error numbers its row within all X."""
    try:
        return predictor.predict(X[part], keep_pairs=True)
    except KernelOverflowError:
        predictor.predict(X)  # fails too, and numbers the row as it was sent
        raise
