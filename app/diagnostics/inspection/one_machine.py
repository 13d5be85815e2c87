"""What regression and anomaly detection share: one machine, and no classes."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

from svmd.app.db.bundles import Bundle
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.learning.algorithms import expansion_format
from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.app.learning.algorithms.svm_imported import ImportedMachines
from svmd.solver.diagnostics.clearance import bounded_rows
from svmd.solver.diagnostics.geometry import MachineRows
from svmd.solver.model import ExpansionFit


class InspectedOneMachine(InspectedModel):
    n_machines = 1
    fit: ExpansionFit  # only if `has_rows`

    def _load(self, predictor: Bundle, diagnostics: Bundle) -> None:
        model = expansion_format.unpack_model(predictor)
        if self.has_rows:
            self.fit = expansion_format.unpack_fit(model, diagnostics)
            self.machines = _FittedMachine(self.fit, self._rank_rows)
        else:
            self.machines = ImportedMachines(model)

    @abstractmethod
    def _rank_rows(self) -> MachineRows: ...

    @abstractmethod
    def _training_figures(self) -> dict[str, Any]: ...

    def _figures(self, machine: int, rho: float, delta: float) -> dict[str, Any]:
        return self._training_figures() if self.has_rows else {"margin": None, "margin_width": None}


class _FittedMachine(VectorMachines):
    def __init__(self, fit: ExpansionFit, rank_rows: Callable[[], MachineRows]) -> None:
        super().__init__(fit.model)
        self._fit, self._rows = fit, cache(rank_rows)

    def figures(self, machine: int) -> dict[str, Any]:
        fit = self._fit
        n_support = len(fit.model.support_rows)
        n_bounded = None if fit.options.landmarks else int(bounded_rows(fit).sum())
        return vars(fit.certificates[machine]) | {
            "n_rows": len(fit.weights),
            "intercept": float(fit.model.intercepts[machine]),
            "n_support": n_support,
            "n_free": None if n_bounded is None else n_support - n_bounded,
            "n_bounded": n_bounded,
            "slack_sum": float(self._rows().slack.sum()),
        }

    def rows(self, machine: int) -> MachineRows:
        return self._rows()
