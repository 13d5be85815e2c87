"""The machines of a trained one-against-one SVM, for diagnostics."""

from functools import lru_cache, partial
from typing import Any

from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.bounds.kernel_range import KernelRange
from svmd.solver.diagnostics.bounds.svm import svm_bounds
from svmd.solver.diagnostics.geometry import MachineRows, machine_geometry, machine_rows
from svmd.solver.model import SvmFit

GAMMA_FROM_ROWS = "With gamma: scale, the kernel was fitted to these rows."


class SvmMachines(VectorMachines):
    def __init__(self, fit: SvmFit, kernel_range: KernelRange, gamma_from_rows: bool) -> None:
        super().__init__(fit.model)
        self._fit, self.margins, self._kernel_range = fit, fit.margins, kernel_range
        self._data_dependent = [GAMMA_FROM_ROWS] if gamma_from_rows else []
        self._rows = lru_cache(maxsize=1)(partial(machine_rows, fit))

    def figures(self, machine: int) -> dict[str, Any]:
        return (
            {"intercept": float(self._model.intercepts[machine])}
            | vars(machine_geometry(self._fit, machine, self.rows(machine)))
            | vars(self._fit.certificates[machine])
        )

    def rows(self, machine: int) -> MachineRows:
        return self._rows(machine)

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        violations = self._data_dependent + data_dependent
        return svm_bounds(self._fit, self._kernel_range, machine, self.rows(machine), rho, delta, violations)
