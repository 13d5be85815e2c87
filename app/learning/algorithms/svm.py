"""Adapts the solver's SVM to the `Algorithm` interface."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms import svm_format
from svmd.app.learning.algorithms.findings import TrainingRows, convergence_warnings
from svmd.app.learning.algorithms.interface import Algorithm, Cell, Fitted, Results
from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.app.learning.algorithms.svm_findings import svm_findings
from svmd.app.learning.algorithms.svm_imported import CLASS_ORDER, ImportedMachines, ImportedPredictor
from svmd.app.learning.options import Options, override, pick
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.bounds.kernel_range import measure_kernel_range
from svmd.solver.diagnostics.bounds.svm import svm_bounds
from svmd.solver.diagnostics.geometry import MachineRows, machine_geometry, machine_rows
from svmd.solver.kernels.functions import KERNELS, Polynomial, make_kernel, resolve_gamma
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmModel
from svmd.solver.options import SvmOptions
from svmd.solver.svm import grid
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.grid import FoldArrays
from svmd.solver.svm.predict import Predictor

SLACK_OPTIONS = ("C", "loss", "class_weight", "sample_weight")
GAMMA_FROM_ROWS = "With gamma: scale, the kernel was fitted to these rows."


def unused_kernel_options(kernel: str) -> dict[str, str]:
    names = [name for name in Polynomial.parameters if name not in KERNELS[kernel].parameters]
    return dict.fromkeys(names, f"the {kernel} kernel does not use it")


class Svm(Algorithm):
    name = "svm"
    options = ("kernel", "C", "gamma", "degree", "coef0", "tol", "loss", "hard_margin")

    def unused_options(self, options: Options) -> dict[str, str]:
        unused = unused_kernel_options(options["kernel"])
        if options["hard_margin"]:
            unused |= dict.fromkeys(SLACK_OPTIONS, "a hard margin has no slack to put a price on")
        return unused

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted:
        used = self.used_options(options)
        if "gamma" in used:
            used["gamma"] = resolve_gamma(used["gamma"], X)
        problem = _problem(override(options, used))
        fit = fit_svm(X, y, problem, weights, control)
        kernel_range = measure_kernel_range(problem.kernel, X, fit.y, fit.model.n_classes)
        gamma_from_rows = "gamma" in used and options["gamma"] == "scale"
        return Fitted(
            predictor=svm_format.pack_model(fit.model),
            diagnostics=svm_format.pack_fit(fit, kernel_range, gamma_from_rows),
            parameters=used,
            winners=fit.winners,
            margins=fit.margins,
            n_support=len(fit.model.support_rows),
            converged=fit.converged,
            warnings=convergence_warnings(fit.certificates),
        )

    def try_cells(self, fold: FoldArrays, options: Options, cells: list[Cell], control: Control) -> Results:
        # The solver's cells always have both options. It ignores the one that has no effect.
        named = {grid.Cell(dict(cell).get("C", 1.0), dict(cell).get("gamma", 1.0)): cell for cell in cells}
        problem = _problem(override(options, dict(cells[0])))
        return ((named[at], result) for at, result in grid.solve_grid(fold, problem, list(named), control))

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        model = svm_format.unpack_model(fitted.predictor)
        return svm_findings(svm_format.unpack_fit(model, fitted.diagnostics), rows)

    def load_predictor(self, predictor: Bundle) -> Predictor | ImportedPredictor:
        model, order = svm_format.unpack_model(predictor), predictor.facts.get(CLASS_ORDER)
        return ImportedPredictor(model, np.array(order)) if order else Predictor(model)

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> VectorMachines:
        model = svm_format.unpack_model(predictor)
        return ImportedMachines(model) if CLASS_ORDER in predictor.facts else SvmMachines(model, diagnostics)


class SvmMachines(VectorMachines):
    def __init__(self, model: SvmModel, diagnostics: Bundle) -> None:
        super().__init__(model)
        fit = svm_format.unpack_fit(model, diagnostics)
        self._fit, self.margins = fit, fit.margins
        self._kernel_range = svm_format.unpack_kernel_range(diagnostics)
        self._data_dependent = [GAMMA_FROM_ROWS] if diagnostics.facts["gamma_from_rows"] else []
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


def _problem(options: Options) -> SvmOptions:
    """If the kernel has a gamma, `options` must give it as a number."""
    kernel = make_kernel(options["kernel"], **pick(options, KERNELS[options["kernel"]].parameters))
    return SvmOptions(kernel, options["C"], options["tol"], options["loss"], options["hard_margin"])
