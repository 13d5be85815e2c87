"""The learners that have one machine and no classes: support vector regression, and the one-class SVM."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmd.app.errors import Finding
from svmd.app.learning.algorithms import expansion_format
from svmd.app.learning.algorithms.findings import ValueRows
from svmd.app.learning.algorithms.interface import Cell, FittedModel, Learner, Results
from svmd.app.learning.algorithms.kernels import (
    KERNEL_OPTIONS,
    kernel_of,
    unused_kernel_options,
    with_numeric_gamma,
)
from svmd.app.learning.algorithms.landmarks import unused_landmarks
from svmd.app.learning.algorithms.one_class_findings import one_class_findings
from svmd.app.learning.algorithms.svm_findings import fit_warnings
from svmd.app.learning.algorithms.svr_findings import svr_findings
from svmd.app.learning.options import Options, override, pick
from svmd.solver.certificate import Certificate
from svmd.solver.control import Control
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.model import ExpansionFit
from svmd.solver.options import SvmOptions
from svmd.solver.svm.grid import FoldArrays
from svmd.solver.svm.one_machine import fit_one_class, fit_svr
from svmd.solver.svm.predict import DecisionFunction

SEARCH_TOL = 0.01  # a cell is only scored, and a tighter fit moves R² by about 0.0001
ROUNDING = 1e-10  # relative to the intercept: more than two ways of summing f can differ by


@dataclass(frozen=True)
class FittedMachine(FittedModel):
    fit: ExpansionFit


class OneMachine(Learner[FittedMachine, Floats]):
    name = "svm"

    @abstractmethod
    def solve(
        self, X: Matrix, y: Floats, weights: Floats, options: Options, control: Control
    ) -> tuple[ExpansionFit, dict[str, Any]]:
        """The fit, and facts to store with its diagnostics. `options` gives gamma as a number."""

    @abstractmethod
    def findings(self, fit: ExpansionFit, rows: ValueRows) -> list[Finding]: ...

    def unused_options(self, options: Options) -> dict[str, str]:
        return unused_kernel_options(options["kernel"])

    def fit(
        self, X: Matrix, y: NDArray[Any], weights: Floats, options: Options, control: Control
    ) -> FittedMachine:
        used = with_numeric_gamma(self.used_options(options), X)
        fit, facts = self.solve(X, y, weights, override(options, used), control)
        return FittedMachine(
            predictor=expansion_format.pack_model(fit.model),
            diagnostics=expansion_format.extend(expansion_format.pack_fit(fit, y), facts),
            parameters=used,
            n_support=len(fit.model.support_rows),
            converged=fit.converged,
            warnings=fit_warnings(fit),
            fit=fit,
        )

    def hold_out(self, fitted: FittedMachine, X: Matrix, backend: BackendFactory) -> Floats:
        return DecisionFunction(fitted.fit.model, backend).values(X)[:, 0]


class Svr(OneMachine):
    """Where the features are scaled the target is standardised, and C and epsilon apply to that."""

    options = (*KERNEL_OPTIONS, "C", "tol", "nu", "epsilon", "landmarks")

    def unused_options(self, options: Options) -> dict[str, str]:
        unused = super().unused_options(options) | unused_landmarks(options)
        return unused | {"epsilon": "nu sets the width of the tube"} if options["nu"] else unused

    def target_unit(self, y: NDArray[Any], options: Options) -> float:
        return (float(y.std()) or 1.0) if options["scale"] == "none" else 1.0  # a fold's y may be constant

    def try_cells(
        self, fold: FoldArrays, options: Options, cells: list[Cell], control: Control
    ) -> Results[Floats]:
        return super().try_cells(
            fold, override(options, {"tol": max(options["tol"], SEARCH_TOL)}), cells, control
        )

    def solve(
        self, X: Matrix, y: Floats, weights: Floats, options: Options, control: Control
    ) -> tuple[ExpansionFit, dict[str, Any]]:
        shift, spread = (0.0, 1.0) if options["scale"] == "none" else _moments(y, weights)
        problem = SvmOptions(kernel_of(options), **pick(options, ("C", "tol", "epsilon", "nu", "landmarks")))
        standardised = np.where(weights > 0, y - shift, 0) / spread
        fit = fit_svr(X, standardised, problem, weights, control)
        return _in_target_units(fit, shift, spread), {"target_spread": spread}

    def findings(self, fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
        return svr_findings(fit, rows)


class OneClass(OneMachine):
    options = (*KERNEL_OPTIONS, "tol", "nu")

    def solve(
        self, X: Matrix, y: Floats, weights: Floats, options: Options, control: Control
    ) -> tuple[ExpansionFit, dict[str, Any]]:
        problem = SvmOptions(kernel_of(options), tol=options["tol"], nu=options["nu"])
        return _admit_boundary(fit_one_class(X, problem, weights, control)), {}

    def findings(self, fit: ExpansionFit, rows: ValueRows) -> list[Finding]:
        return one_class_findings(fit, rows)


@np.errstate(invalid="ignore")  # the solver refuses an infinite weight
def _moments(y: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted mean and standard deviation. A fold's target may be constant, and is then only shifted."""
    shares = weights / weights.max()
    mean = float(np.average(y, weights=shares))
    spread = float(np.sqrt(np.average((y - mean) ** 2, weights=shares)))
    return mean, spread if spread > 0 and np.ptp(y[weights > 0]) else 1.0


def _in_target_units(fit: ExpansionFit, shift: float, spread: float) -> ExpansionFit:
    """Multiplying the target, C and epsilon by one number multiplies the solution by it."""
    model, w = fit.model, fit.model.linear_weights
    model = replace(
        model,
        betas=model.betas * spread,
        intercepts=model.intercepts * spread + shift,
        weight_norms=model.weight_norms * spread,
        linear_weights=None if w is None else w * spread,
    )
    options = replace(fit.options, C=fit.options.C * spread, epsilon=fit.options.epsilon * spread)
    certificates = [_scaled(certificate, spread) for certificate in fit.certificates]
    row_betas = None if fit.row_betas is None else fit.row_betas * spread
    return ExpansionFit(model, options, fit.weights, fit.values * spread + shift, certificates, row_betas)


def _scaled(certificate: Certificate, spread: float) -> Certificate:
    """The KKT violation is left as it is, to be compared with tol."""
    powers = {"weight_norm": 1, "primal_objective": 2, "dual_objective": 2, "duality_gap": 2}
    known = {name: value for name in powers if (value := getattr(certificate, name)) is not None}
    return replace(certificate, **{name: value * spread ** powers[name] for name, value in known.items()})


def _admit_boundary(fit: ExpansionFit) -> ExpansionFit:
    """Raises f by up to tol, so that the rows on the boundary are normal.

    They have f = 0 only to within tol. About half would be flagged, and with them far more than nu.
    """
    model, alphas = fit.model, np.zeros(len(fit.weights))
    alphas[model.support_rows] = model.betas[:, 0]
    lowest = float(fit.values[alphas < fit.weights].min(initial=0))
    lift = min(-lowest, fit.options.tol) + ROUNDING * abs(float(model.intercepts[0]))
    return replace(fit, model=replace(model, intercepts=model.intercepts + lift), values=fit.values + lift)
