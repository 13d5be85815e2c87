"""Adapts the solver's AdaBoost to the `Algorithm` interface."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

import numpy as np

from svmd.app.db.bundles import Bundle
from svmd.app.errors import Finding
from svmd.app.learning.algorithms import adaboost_format
from svmd.app.learning.algorithms.adaboost_findings import (
    adaboost_findings,
    out_of_time_warnings,
    stopping_skipped,
)
from svmd.app.learning.algorithms.findings import TrainingRows
from svmd.app.learning.algorithms.interface import Algorithm, Fitted, boundary_of
from svmd.app.learning.algorithms.machines import MarginMachines
from svmd.app.learning.options import Options
from svmd.solver.boosting.booster import LEVELS
from svmd.solver.boosting.bound import ensemble_margin_bound
from svmd.solver.boosting.fit import fit_boosting
from svmd.solver.boosting.model import BoostPredictor
from svmd.solver.boosting.options import BoostOptions
from svmd.solver.boosting.stopping import StoppingSplit
from svmd.solver.control import Control
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.kernels.backend import BackendFactory
from svmd.solver.kernels.tiled import TiledBackend
from svmd.solver.matrices import Floats, Indices, Matrix


class AdaBoost(Algorithm):
    name = "adaboost"
    options = ("rounds", "depth", "learning_rate", "confidence_rated", "early_stopping", "patience")

    def __init__(self, split: Callable[[], StoppingSplit] | None = None) -> None:
        self._split = split

    def holding_out(self, split: Callable[[], StoppingSplit]) -> Self:
        return type(self)(split)

    def unused_options(self, options: Options) -> dict[str, str]:
        return {} if options["early_stopping"] else {"patience": "only early_stopping uses it"}

    def fit(self, X: Matrix, y: Indices, weights: Floats, options: Options, control: Control) -> Fitted:
        used = self.used_options(options)
        problem = BoostOptions(**used, seed=options["seed"])
        split = self._split() if self._split and problem.early_stopping else None
        fit = fit_boosting(X, y, problem, weights, control, split)
        skipped = stopping_skipped(y, weights, split) if problem.early_stopping else []
        return Fitted(
            predictor=adaboost_format.pack_model(fit.model),
            diagnostics=adaboost_format.pack_fit(fit, y, problem.depth),
            parameters=used,
            winners=fit.winners,
            margins=fit.margins,
            n_support=None,
            converged=False if "time_limit" in fit.stop_reasons else None,  # boosting has no certificate
            warnings=out_of_time_warnings(fit) + skipped,
        )

    def findings(self, fitted: Fitted, rows: TrainingRows) -> list[Finding]:
        return adaboost_findings(fitted, rows)

    def load_predictor(self, predictor: Bundle, backend: BackendFactory = TiledBackend) -> BoostPredictor:
        return BoostPredictor(adaboost_format.unpack_model(predictor), boundary_of(predictor))

    def load_machines(self, predictor: Bundle, diagnostics: Bundle) -> "BoostedMachines":
        return BoostedMachines(predictor, diagnostics)


class BoostedMachines(MarginMachines):
    def __init__(self, predictor: Bundle, diagnostics: Bundle) -> None:
        self._model, self._stored = adaboost_format.unpack_model(predictor), diagnostics
        super().__init__(diagnostics, np.full(len(self._model.rounds), np.nan))
        self._forest = lru_cache(maxsize=1)(self._model.machine)

    def figures(self, machine: int) -> dict[str, Any]:
        span, reason = self._model.span(machine), self._stored.facts["stop_reasons"][machine]
        history = {name: self._stored.arrays[name][span].T.tolist() for name in adaboost_format.HISTORY}
        quantiles = zip(LEVELS, history.pop("normalised_margins"), strict=True)
        history["margin_quantiles"] = [{"level": level, "values": values} for level, values in quantiles]
        errors = history["training_error"]
        history["zero_error_round"] = errors.index(0) + 1 if 0 in errors else None
        return super().figures(machine) | {
            "history": history,
            "iterations": len(errors),
            "stop_reason": reason,
            "converged": False if reason == "time_limit" else None,
        }

    def decision_values(self, machine: int, X: Floats) -> Floats:
        return self._forest(machine).values(X)[:, 0]

    def bounds(self, machine: int, rho: float, delta: float, data_dependent: list[str]) -> list[Bound]:
        votes = float(self._stored.arrays["vote"][self._model.span(machine)].sum())
        margins, depth = self.rows(machine).functional_margin, self._stored.facts["depth"]
        return [ensemble_margin_bound(margins, votes, depth, self._model.n_features, rho, delta)]
