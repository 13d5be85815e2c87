"""A model loaded for diagnostics. Everything comes from what training stored; nothing is refitted."""

from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from app.algorithms.registry import ALGORITHMS
from app.diagnostics.schemas import (
    Diagnostics,
    FeatureWeight,
    FeatureWeightPage,
    Machine,
    RowMargin,
    RowMarginPage,
    SupportVector,
    SupportVectorPage,
)
from app.errors import ProblemError
from app.models import store
from app.models.schemas import Model
from app.preparation.fitting import load_preparation
from app.tables.labels import Label
from solver.geometry import ROLES
from solver.matrices import Matrix
from solver.voting import class_pairs

LARGEST_WEIGHTS = slice(100)


class InspectedModel:
    def __init__(self, connection: Connection, model: Model) -> None:
        preparation = store.read_part(connection, model.id, "preparation")
        predictor = store.read_part(connection, model.id, "predictor")
        diagnostics = store.read_part(connection, model.id, "diagnostics")
        self._model, self._classes, self._y = model, model.classes or [], diagnostics.arrays["y"]
        self._row_numbers = diagnostics.arrays["row_numbers"]
        self._pairs = class_pairs(len(self._classes))
        self._preparation = load_preparation(preparation)
        self._machines = ALGORITHMS[model.algorithm].load_machines(predictor, diagnostics)
        self.nbytes = preparation.nbytes + predictor.nbytes + diagnostics.nbytes

    def diagnostics(self, span: slice) -> Diagnostics:
        total = len(self._pairs)
        machines = [self._describe(machine) for machine in range(total)[span]]
        return Diagnostics(
            model_id=self._model.id, machines=machines, total=total, findings=[]
        )

    def support_vectors(self, machine: int, span: slice) -> SupportVectorPage:
        total, rows, alphas, vectors = self._machines.support_vectors(self._checked(machine), span)
        items = [
            SupportVector(
                row=self._row_numbers[row], label=self._label(row), alpha=alpha, x=x, indices=indices
            )
            for row, alpha, (x, indices) in zip(rows.tolist(), alphas.tolist(), _listed(vectors), strict=True)
        ]
        return SupportVectorPage(items=items, total=total)

    def margins(self, machine: int, span: slice) -> RowMarginPage:
        found = self._machines.rows(self._checked(machine))
        items = [
            RowMargin(
                row=self._row_numbers[found.rows[place]],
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
        if (page := self._weights(self._checked(machine), span)) is None:
            raise ProblemError(
                "not_linear",
                "Only a linear model has a weight for each feature. Train with the linear kernel, "
                "or read this model's support-vectors.",
            )
        return page

    def _describe(self, machine: int) -> Machine:
        negative, positive = self._pairs[machine]
        weights = self._weights(machine, LARGEST_WEIGHTS)
        return Machine(
            negative_class=self._classes[negative],
            positive_class=self._classes[positive],
            weights=None if weights is None else weights.items,
            **self._machines.figures(machine),
        )

    def _weights(self, machine: int, span: slice) -> FeatureWeightPage | None:
        if (found := self._machines.weights(machine)) is None:
            return None
        features, weights = found
        shown = np.argsort(-np.abs(weights), kind="stable")[span]
        names, spread = self._preparation.features, self._preparation.spread
        items = [
            FeatureWeight(
                feature=names[at], weight=weight, weight_in_original_units=weight / float(spread[at])
            )
            for at, weight in zip(features[shown].tolist(), weights[shown].tolist(), strict=True)
        ]
        return FeatureWeightPage(items=items, total=len(features))

    def _label(self, row: int) -> Label:
        return self._classes[self._y[row]]

    def _checked(self, machine: int) -> int:
        if machine >= len(self._pairs):
            detail = f"machine is {machine}, but this model's machines are 0 to {len(self._pairs) - 1}."
            raise ProblemError("invalid_value", detail, field="machine")
        return machine


def _listed(vectors: Matrix) -> list[tuple[list[float], list[int] | None]]:
    if isinstance(vectors, np.ndarray):
        return [(x, None) for x in vectors.tolist()]
    spans = [slice(start, stop) for start, stop in pairwise(vectors.indptr)]
    return [(vectors.data[span].tolist(), vectors.indices[span].tolist()) for span in spans]
