"""All that the service knows of a learner. k classes make k(k−1)/2 machines, whatever the algorithm."""

from dataclasses import dataclass
from typing import Any, Protocol

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding, Notice
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.options import Options
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.explain.expansion import Expansion
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import Votes


@dataclass(frozen=True)
class Fitted:
    predictor: Bundle  # all that prediction needs
    diagnostics: Bundle  # what is known of each machine and training row; its array `y` holds their classes
    parameters: dict[str, Any]  # the values that were used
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
        """Those fields of a Machine that this algorithm has."""

    def rows(self, machine: int) -> MachineRows: ...

    def decision_values(self, machine: int, X: Floats) -> Floats:
        """f(x) of this machine alone, where a Predictor would compute every machine's."""

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        """`data_dependent` lists what was fitted to the rows beforehand, which voids a guarantee."""

    def support_vectors(self, machine: int, span: slice) -> tuple[int, Indices, Floats, Matrix]:
        """How many there are, then the training rows, α and vectors of those in `span`."""

    def weights(self, machine: int) -> tuple[Indices, Floats] | None:
        """Features and their weights, if the machine is linear."""

    def expansion(self, machine: int) -> Expansion | None:
        """The machine as a sum over support vectors, if it is one."""


class Algorithm(Protocol):
    name: str  # in requests and stored models

    @property
    def options(self) -> tuple[str, ...]:
        """Those that it takes and some other learner does not."""

    def unused_options(self, options: Options) -> dict[str, str]:
        """Those of its options that have no effect beside the others, each with the reason."""

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted: ...

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        """Those that are particular to this learner."""

    def load_predictor(self, predictor: Bundle) -> Predictor: ...

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> Machines: ...
