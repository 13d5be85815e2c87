"""A model loaded for diagnostics. Everything comes from what training stored; nothing is refitted."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Connection

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.schemas import (
    Diagnostics,
    FeatureWeight,
    FeatureWeightPage,
    Machine,
    RowMargin,
    RowMarginPage,
    SupportVector,
    SupportVectorPage,
)
from svmd.app.diagnostics.verdict import write_verdict
from svmd.app.errors import Finding, Notice, ProblemError
from svmd.app.learning.algorithms.interface import Predictor
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.models import store
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.diagnostics.geometry import ROLES
from svmd.solver.diagnostics.margins import finite, margin_distribution, mean_losses
from svmd.solver.matrices import Floats, Indices, Matrix
from svmd.solver.one_vs_one import class_pairs

LARGEST_WEIGHTS = slice(100)  # those that a Machine lists; /weights pages through all
RHO, DELTA = 1.0, 0.05  # defaults: the margin of the margin loss, and the chance that a bound fails


@dataclass(frozen=True)
class Sample:
    rows: Indices  # positions in the model's `y`
    X: Matrix
    y: Indices


class InspectedModel:
    """`y` holds each training row's position in `classes`. `row_number` gives its position as sent.

    `pairs` gives each machine's negative and positive class. `sample` is a bounded number of prepared rows.
    A model from a LIBSVM file has no training rows: its support vectors stand for them in `y` and `sample`.
    """

    def __init__(self, connection: Connection, model: Model, settings: Settings) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_predictor(connection, model.id)
        diagnostics = store.read_part(connection, model.id, "diagnostics")
        sample = store.read_part(connection, model.id, "sample")
        self.model, self.classes, self.y = model, model.classes or [], diagnostics.arrays["y"]
        self.has_rows, self._row_numbers = model.n_rows is not None, diagnostics.arrays.get("row_numbers")
        self.pairs = class_pairs(len(self.classes))
        self.preparation = load_preparation(preparation, settings.max_prepared_cells)
        self.machines = ALGORITHMS[model.algorithm].load_machines(predictor, diagnostics)
        self.sample = Sample(**sample.arrays)
        self.findings = [Finding(**finding) for finding in diagnostics.facts["findings"]]
        self.verdict = write_verdict(model, self.findings)
        self._data_dependent_steps = data_dependent_steps(model)
        self._stored_predictor = predictor
        # The predictor's layout holds about two more copies of the support vectors.
        self.nbytes = preparation.nbytes + 3 * predictor.nbytes + diagnostics.nbytes + sample.nbytes

    @cached_property
    def predictor(self) -> Predictor:
        return ALGORITHMS[self.model.algorithm].load_predictor(self._stored_predictor)

    def diagnostics(self, span: slice, rho: float = RHO, delta: float = DELTA) -> Diagnostics:
        total = len(self.pairs)
        machines = [self.describe(machine, rho, delta) for machine in range(total)[span]]
        return Diagnostics(
            model_id=self.model.id,
            machines=machines,
            total=total,
            verdict=self.verdict,
            findings=self.findings,
        )

    def support_vectors(self, machine: int, span: slice) -> SupportVectorPage:
        total, rows, alphas, vectors = self.machines.support_vectors(self._check_machine(machine), span)
        items = [
            SupportVector(row=self.row_number(row), label=self._label(row), alpha=alpha, x=x, indices=indices)
            for row, alpha, (x, indices) in zip(
                rows.tolist(), alphas.tolist(), _values_and_indices(vectors), strict=True
            )
        ]
        message = f"Support vectors do not apply to {self.model.algorithm}. Its hardest rows are in margins."
        warnings = [Notice(code="no_support_vectors", message=message)] * (self.model.n_support is None)
        return SupportVectorPage(items=items, total=total, warnings=warnings)

    def margins(self, machine: int, span: slice) -> RowMarginPage:
        found = self.machines.rows(self._check_machine(machine))
        items = [
            RowMargin(
                row=self.row_number(found.rows[place]),
                label=self._label(found.rows[place]),
                alpha=found.alpha[place],
                functional_margin=found.functional_margin[place],
                distance=found.distance[place],
                slack=found.slack[place],
                role=ROLES[found.role[place]],
            )
            for place in range(len(found.rows))[span]
        ]
        return RowMarginPage(items=items, total=len(found.rows))

    def weights(self, machine: int, span: slice) -> FeatureWeightPage:
        if (linear := self.machines.weights(self._check_machine(machine))) is None:
            raise ProblemError(
                "not_linear",
                "Only a linear model has a weight for each feature. Train with kernel=linear or "
                "algorithm=logistic_regression, or ask explain what each column contributes.",
            )
        return FeatureWeightPage(items=self._largest_weights(*linear, span), total=len(linear[0]))

    def describe(self, machine: int, rho: float = RHO, delta: float = DELTA) -> Machine:
        negative, positive = self.pairs[machine]
        fields: dict[str, Any] = self.machines.figures(machine) | {
            "negative_class": self.classes[negative],
            "positive_class": self.classes[positive],
            "bounds": self.machines.bounds(machine, rho, delta, self._data_dependent_steps),
        }
        if self.has_rows:
            margins = self.machines.rows(machine).functional_margin
            fields["losses"] = mean_losses(margins, rho)
            fields["margin_distribution"] = margin_distribution(margins)
        if linear := self.machines.weights(machine):
            fields["weights"] = self._largest_weights(*linear, LARGEST_WEIGHTS)
            fields["intercept_in_original_units"] = self._original_intercept(*linear, fields["intercept"])
        return Machine.model_validate(fields, from_attributes=True)

    def row_number(self, row: int) -> int | None:
        return None if self._row_numbers is None else int(self._row_numbers[row])

    def _largest_weights(self, features: Indices, weights: Floats, span: slice) -> list[FeatureWeight]:
        shown = np.argsort(-np.abs(weights), kind="stable")[span]
        names, spread = self.preparation.features, self.preparation.spread
        return [
            FeatureWeight(
                feature=names[at], weight=weight, weight_in_original_units=finite(weight / float(spread[at]))
            )
            for at, weight in zip(features[shown].tolist(), weights[shown].tolist(), strict=True)
        ]

    def _original_intercept(self, features: Indices, weights: Floats, intercept: float) -> float | None:
        origin = self.preparation.shift[features] / self.preparation.spread[features]
        return finite(intercept - float(weights @ origin))

    def _label(self, row: int) -> Label:
        return self.classes[self.y[row]]

    def _check_machine(self, machine: int) -> int:
        if machine >= len(self.pairs):
            detail = f"machine is {machine}, but this model's machines are 0 to {len(self.pairs) - 1}."
            raise ProblemError("invalid_value", detail, field="machine")
        return machine


def _values_and_indices(vectors: Matrix) -> list[tuple[list[float], list[int] | None]]:
    if isinstance(vectors, np.ndarray):
        return [(x, None) for x in vectors.tolist()]
    spans = [slice(start, stop) for start, stop in pairwise(vectors.indptr)]
    return [(vectors.data[span].tolist(), vectors.indices[span].tolist()) for span in spans]


def data_dependent_steps(model: Model) -> list[str]:
    """What was fitted to the training rows before the learner ran. Any such step voids a guarantee."""
    kinds = {column.kind for column in model.columns or [] if column.role == "feature"}
    gammas = {cell.gamma for cell in model.tuning.cells} if model.tuning else set()
    steps = {
        "The scaling was fitted to these rows.": model.parameters.scale not in (None, "none"),
        "The categories were read from these rows.": "categorical" in kinds,
        "The vocabulary and its weights were fitted to these rows.": "text" in kinds,
        # Tuning C is harmless: the uniform bound holds for every w at once, given the kernel.
        "Tuning chose gamma on these rows.": len(gammas) > 1,
        "Gaps were filled from these rows.": "values_imputed" in {each.code for each in model.warnings},
    }
    return [sentence for sentence, happened in steps.items() if happened]
