"""Adapts logistic regression to the `Algorithm` interface. Its predictor is stored as a linear SVM's."""

from typing import Any

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms import svm_format
from svmd.app.learning.algorithms.findings import (
    TrainingRows,
    convergence_warnings,
    predicts_one_class,
    stopped_early,
    uneven_scales,
)
from svmd.app.learning.algorithms.interface import Algorithm, Fitted, boundary_of
from svmd.app.learning.algorithms.machines import MarginMachines
from svmd.app.learning.options import Options
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.bounds.kernel_range import measure_kernel_range
from svmd.solver.diagnostics.bounds.margin import margin_bound, uniform_margin_bound
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.logistic.fit import LINEAR, fit_logistic
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.model import SvmModel
from svmd.solver.svm.predict import Predictor

RADIUS_FROM_ROWS = "A linear model's rows have no limit of their own, so R was read from these rows."


class Logistic(Algorithm):
    name = "logistic_regression"
    options = ("C", "tol")

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted:
        used = self.used_options(options)
        fit = fit_logistic(X, y, weights=weights, control=control, **used)
        kernel_range = measure_kernel_range(LINEAR, X, fit.y, fit.model.n_classes)
        rows = {"y": fit.y, "weights": weights, "margins": fit.margins}
        return Fitted(
            predictor=svm_format.pack_model(fit.model),
            diagnostics=svm_format.pack_shared(fit.certificates, kernel_range, rows),
            parameters=used,
            winners=fit.winners,
            margins=fit.margins,
            n_support=None,
            converged=all(certificate.converged for certificate in fit.certificates),
            warnings=convergence_warnings(fit.certificates),
        )

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        C, tol = fitted.parameters["C"], fitted.parameters["tol"]
        typical_cost = C * np.median(fitted.diagnostics.arrays["weights"][rows.counted])
        return [
            *stopped_early(svm_format.unpack_certificates(fitted.diagnostics), tol),
            *uneven_scales(rows, "note" if fitted.converged else "alarm"),
            *predicts_one_class(fitted.winners, rows, C, bool(fitted.converged and typical_cost < 1)),
        ]

    def load_predictor(self, predictor: Bundle, backend: BackendFactory = TiledBackend) -> Predictor:
        return Predictor(svm_format.unpack_model(predictor), boundary=boundary_of(predictor))

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> "LogisticMachines":
        return LogisticMachines(svm_format.unpack_model(predictor), diagnostics)


class LogisticMachines(MarginMachines):
    def __init__(self, model: SvmModel, diagnostics: Bundle) -> None:
        super().__init__(diagnostics, model.weight_norms)
        self._model, self._kernel_range = model, svm_format.unpack_kernel_range(diagnostics)
        self._certificates = diagnostics.facts["certificates"]

    def figures(self, machine: int) -> dict[str, Any]:
        intercept = {"intercept": float(self._model.intercepts[machine])}
        return super().figures(machine) | intercept | dict(self._certificates[machine])

    def decision_values(self, machine: int, X: Floats) -> Floats:
        features, w = self.weights(machine)
        return np.asarray(X[:, features] @ w + self._model.intercepts[machine])

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        margins, norm = self.rows(machine).functional_margin, float(self.weight_norms[machine])
        intercept, violations = float(self._model.intercepts[machine]), [*data_dependent, RADIUS_FROM_ROWS]
        squared_radius = self._kernel_range.squared_radius(self.pair(machine))
        return [
            margin_bound(margins, norm, squared_radius, rho, delta),
            uniform_margin_bound(margins, norm, intercept, squared_radius, delta, violations),
        ]

    def weights(self, machine: int) -> tuple[Indices, Floats]:
        return self._model.weights(machine)
