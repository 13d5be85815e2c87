"""Adapts the solver's SVM to the `Algorithm` interface."""

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms import expansion_format, interface, one_vs_rest, svm_format
from svmd.app.learning.algorithms.expansion_format import extend, is_expansion
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Algorithm, Cell, Fitted, Results, boundary_of
from svmd.app.learning.algorithms.kernels import (
    KERNEL_OPTIONS,
    kernel_of,
    unused_kernel_options,
    with_numeric_gamma,
)
from svmd.app.learning.algorithms.landmarks import unused_landmarks
from svmd.app.learning.algorithms.machines import VectorMachines
from svmd.app.learning.algorithms.svm_findings import fit_warnings, svm_findings
from svmd.app.learning.algorithms.svm_imported import (
    BREAKS_TIES,
    CLASS_ORDER,
    IMPORTED,
    ImportedMachines,
    ImportedPredictor,
)
from svmd.app.learning.algorithms.svm_machines import SvmMachines
from svmd.app.learning.options import Options, override
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.kernel_range import measure_kernel_range
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import margin_tolerance
from svmd.solver.options import SvmOptions
from svmd.solver.svm import grid
from svmd.solver.svm.classification import fit_svm
from svmd.solver.svm.grid import FoldArrays
from svmd.solver.svm.predict import Predictor

SLACK_OPTIONS = ("C", "nu", "loss", "class_weight", "sample_weight")
LIBSVM_TOL = 1e-3  # its default, since a model file does not say


class Svm(Algorithm):
    name = "svm"
    options = (*KERNEL_OPTIONS, "C", "tol", "loss", "hard_margin", "nu", "multiclass", "landmarks")
    shares_work = True

    def unused_options(self, options: Options) -> dict[str, str]:
        unused = unused_kernel_options(options["kernel"]) | unused_landmarks(options)
        if options["hard_margin"]:
            unused |= dict.fromkeys(SLACK_OPTIONS, "a hard margin has no slack to put a price on")
        elif options["multiclass"] == "ovr":
            unused["nu"] = "it needs classes of like size, and multiclass=ovr sets one against all the rest"
        elif options["nu"]:
            unused |= {"C": "nu takes its place", "loss": "nu works only with the hinge"}
        return unused

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted:
        used = with_numeric_gamma(self.used_options(options), X)
        problem = _problem(override(options, used))
        gamma_from_rows = "gamma" in used and options["gamma"] == "scale"
        if options["multiclass"] == "ovr":
            return one_vs_rest.fit(X, y, weights, problem, control, used, gamma_from_rows)
        fit = fit_svm(X, y, problem, weights, control)
        kernel_range = measure_kernel_range(problem.kernel, X, fit.y, fit.model.n_classes)
        return Fitted(
            predictor=svm_format.pack_model(fit.model),
            diagnostics=svm_format.pack_fit(fit, kernel_range, gamma_from_rows),
            parameters=used,
            winners=fit.winners,
            margins=fit.margins,
            n_support=len(fit.model.support_rows),
            converged=fit.converged,
            warnings=fit_warnings(fit),
        )

    def try_cells(
        self, fold: FoldArrays, options: Options, cells: list[Cell], control: Control
    ) -> Results[grid.HeldOut]:
        # Cells share their work along C, which nu lacks. `one_vs_rest.solve_grid` fits each class apart, and
        # so would give each landmarks of its own.
        if options["nu"] or (options["landmarks"] and options["multiclass"] == "ovr"):
            return super().try_cells(fold, options, cells, control)
        # The solver's cells always have both options. It ignores the one that has no effect.
        named = {grid.Cell(dict(cell).get("C", 1.0), dict(cell).get("gamma", 1.0)): cell for cell in cells}
        problem = _problem(override(options, dict(cells[0])))
        solve = one_vs_rest.solve_grid if options["multiclass"] == "ovr" else grid.solve_grid
        return ((named[at], result) for at, result in solve(fold, problem, list(named), control))

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        if is_expansion(fitted.predictor):
            return one_vs_rest.findings(fitted, rows)
        model = svm_format.unpack_model(fitted.predictor)
        as_served = extend(fitted.diagnostics, winners=fitted.winners)  # a rule may have changed them
        return svm_findings(svm_format.unpack_fit(model, as_served), rows)

    def margin_tolerance(self, tol: float | None) -> float:
        return margin_tolerance(tol or LIBSVM_TOL)

    def load_predictor(
        self, predictor: Bundle, backend: BackendFactory = TiledBackend
    ) -> interface.Predictor:
        if is_expansion(predictor):
            return one_vs_rest.OneVsRestPredictor(predictor, backend)
        model, order = svm_format.unpack_model(predictor), predictor.facts.get(CLASS_ORDER)
        if order:
            break_ties = predictor.facts.get(BREAKS_TIES, False)
            return ImportedPredictor(model, np.array(order), boundary_of(predictor), backend, break_ties)
        return Predictor(model, backend, boundary_of(predictor))

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> VectorMachines:
        if IMPORTED in predictor.facts:
            return ImportedMachines(expansion_format.unpack_model(predictor))
        if is_expansion(predictor):
            return one_vs_rest.OneVsRestMachines(predictor, diagnostics)
        model = svm_format.unpack_model(predictor)
        if CLASS_ORDER in predictor.facts:
            return ImportedMachines(model)
        fit = svm_format.unpack_fit(model, diagnostics)
        return SvmMachines(
            fit, svm_format.unpack_kernel_range(diagnostics), diagnostics.facts["gamma_from_rows"]
        )


def _problem(options: Options) -> SvmOptions:
    """If the kernel has a gamma, `options` must give it as a number."""
    return SvmOptions(
        kernel_of(options),
        options["C"],
        options["tol"],
        options["loss"],
        options["hard_margin"],
        nu=options["nu"],
        landmarks=options["landmarks"],
    )
