"""What diagnostics can ask of any model. Each task has a subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from svmd.app.data.features.preparation import load_preparation
from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.diagnostics.schemas import (
    Assessment,
    Diagnostics,
    FeatureWeight,
    FeatureWeightPage,
    Machine,
    RowMargin,
    RowMarginPage,
    SupportVector,
    SupportVectorPage,
)
from svmd.app.diagnostics.verdict.assessment import assess
from svmd.app.diagnostics.verdict.evidence import Evidence
from svmd.app.errors import Finding, Notice, ProblemError
from svmd.app.learning.algorithms.machines import Machines
from svmd.app.learning.tasks.answers import Answerer, Answers
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.models.parts import ModelParts
from svmd.app.settings import Settings
from svmd.solver.diagnostics.margins import finite
from svmd.solver.matrices import Floats, Indices, Matrix

LARGEST_WEIGHTS = slice(100)  # those that a Machine lists; /weights pages through all
TELLING_WORDS = 20
RHO, DELTA = 1.0, 0.05  # defaults: the margin of the margin loss, and the chance that a bound fails
LANDMARKS_LISTED = Notice(
    code="landmarks_listed",
    message="These are the model's landmarks. They need not lie near the margin, and their coefficients may "
    "have any sign and size. Its hardest rows are in margins.",
)


@dataclass(frozen=True)
class Sample:
    rows: Indices  # positions in the model's `y`
    X: Matrix
    y: Indices


class InspectedModel(ABC):
    """`y` holds each training row's target or class number. `row_number` gives its position as sent.

    `sample` is a bounded number of prepared rows. An imported model has no training rows: its support
    vectors, or one typical row if it has none, stand for them in `y` and `sample`.
    """

    roles: tuple[str, ...]  # the names of `MachineRows.role`
    machines: Machines
    n_machines: int

    def __init__(self, parts: ModelParts, settings: Settings) -> None:
        model, preparation = parts.model, parts.bundle("preparation")
        predictor = parts.predictor()
        diagnostics = parts.bundle("diagnostics")
        sample = parts.bundle("sample")
        self.model, self.y = model, diagnostics.arrays["y"]
        self.has_rows, self.row_numbers = model.n_rows is not None, diagnostics.arrays.get("row_numbers")
        self.preparation = load_preparation(preparation, settings.max_prepared_cells)
        self.sample = Sample(**sample.arrays)
        self.findings = [Finding(**finding) for finding in diagnostics.facts["findings"]]
        self._stored_predictor = predictor
        # The predictor's layout holds about two more copies of the support vectors.
        self.nbytes = preparation.nbytes + 3 * predictor.nbytes + diagnostics.nbytes + sample.nbytes
        self.held_out_rows = parts.held_out()
        self.nbytes += self.held_out_rows.nbytes if self.held_out_rows else 0
        self.calibration = parts.calibration()
        self._load(predictor, diagnostics)

    @abstractmethod
    def _load(self, predictor: Bundle, diagnostics: Bundle) -> None:
        """Sets `machines` and `n_machines`."""

    @abstractmethod
    def _figures(self, machine: int, rho: float, delta: float) -> dict[str, Any]:
        """The fields of `Machine` that depend on the task."""

    @abstractmethod
    def _evidence(self) -> Evidence: ...

    @abstractmethod
    def label_of(self, y: Any) -> Label:
        """The true answer that an entry of `y` stands for, if there is one."""

    @abstractmethod
    def machine_values(self, answers: Answers) -> Floats:
        """f(x) of shape (rows, machines), from what `answer` gave."""

    @cached_property
    def answerer(self) -> Answerer:
        model = self.model
        return TASKS[model.task].load_answerer(model.algorithm, model.classes, self._stored_predictor, None)

    def answer(self, X: Matrix) -> Answers:
        return self.answerer.answer(X, keep_pairs=True)

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.model, self.findings, self._evidence())

    def diagnostics(self, span: slice, rho: float = RHO, delta: float = DELTA) -> Diagnostics:
        task = TASKS[self.model.task]
        if rho != RHO:
            task.require("margins", "rho")
        if delta != DELTA:
            task.require("bounds", "delta")
        total = self.n_machines
        machines = [self.describe(machine, rho, delta) for machine in range(total)[span]]
        return Diagnostics(
            model_id=self.model.id,
            machines=machines,
            total=total,
            verdict=self.assessment.paragraph,
            assessment=self.assessment,
            findings=self.findings,
        )

    def support_vectors(self, machine: int, span: slice) -> SupportVectorPage:
        total, rows, betas, vectors = self.machines.support_vectors(self._check_machine(machine), span)
        items = [
            SupportVector(
                row=self.row_number(row),
                label=self.label(row),
                alpha=self._alpha(machine, row, beta),
                coefficient=beta,
                x=x,
                indices=indices,
            )
            for row, beta, (x, indices) in zip(
                rows.tolist(), betas.tolist(), _values_and_indices(vectors), strict=True
            )
        ]
        warnings = [LANDMARKS_LISTED] if self.model.parameters.landmarks else []
        if self.model.n_support is None:
            message = (
                f"Support vectors do not apply to {self.model.algorithm}. Its hardest rows are in margins."
                if self.has_rows
                else "An uploaded linear estimator keeps no support vectors. Ask for its weights."
            )
            warnings.append(Notice(code="no_support_vectors", message=message))
        return SupportVectorPage(items=items, total=total, warnings=warnings)

    def margins(self, machine: int, span: slice) -> RowMarginPage:
        found = self.machines.rows(self._check_machine(machine))

        def describe(place: int) -> RowMargin:
            row = found.rows[place]
            fields = {
                "row": self.row_number(row),
                "label": self.label(row),
                "alpha": found.alpha[place],
                "functional_margin": found.functional_margin[place],
                "distance": found.distance[place],
                "slack": found.slack[place],
                "role": self.roles[found.role[place]],
            }
            return RowMargin.model_validate(fields | self._row_fields(row))

        items = list(map(describe, range(len(found.rows))[span]))
        return RowMarginPage(items=items, total=len(found.rows))

    def weights(self, machine: int, span: slice) -> FeatureWeightPage:
        if (linear := self.machines.weights(self._check_machine(machine))) is None:
            raise ProblemError(
                "not_linear",
                "Only a linear model has a weight for each feature. Train with kernel=linear, or ask "
                "explain what each column contributes.",
            )
        return FeatureWeightPage(items=self._largest_weights(*linear, span), total=len(linear[0]))

    def describe(self, machine: int, rho: float = RHO, delta: float = DELTA) -> Machine:
        fields = self.machines.figures(machine) | self._figures(machine, rho, delta)
        if linear := self.machines.weights(machine):
            fields["weights"] = self._largest_weights(*linear, LARGEST_WEIGHTS)
            fields["intercept_in_original_units"] = self._original_intercept(*linear, fields["intercept"])
            fields["telling_words"] = self.telling_words(*linear)
        return Machine.model_validate(fields, from_attributes=True)

    def telling_words(self, features: Indices, weights: Floats) -> list[str] | None:
        encoding = self.preparation.encoding
        if not encoding.words:
            return None
        first = encoding.spans[encoding.words[0].name].start  # words are the last features
        raising = np.flatnonzero((features >= first) & (weights > 0))
        strongest = raising[np.argsort(-weights[raising], kind="stable")[:TELLING_WORDS]]
        vocabulary = [word for part in encoding.words for word in part.vocabulary]
        return list(dict.fromkeys(vocabulary[at - first] for at in features[strongest]))

    def label(self, row: int) -> Label:
        return self.label_of(self.y[row])

    def row_number(self, row: int) -> int | None:
        return None if self.row_numbers is None else int(self.row_numbers[row])

    def _alpha(self, machine: int, row: int, beta: float) -> float:
        return abs(beta)

    def _row_fields(self, row: int) -> dict[str, Any]:
        """The fields of `RowMargin` that depend on the task."""
        return {}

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

    def _check_machine(self, machine: int) -> int:
        if machine >= self.n_machines:
            own = f"machines are 0 to {self.n_machines - 1}" if self.n_machines > 1 else "only machine is 0"
            detail = f"machine is {machine}, but this model's {own}."
            raise ProblemError("invalid_value", detail, field="machine")
        return machine


def _values_and_indices(vectors: Matrix) -> list[tuple[list[float], list[int] | None]]:
    if isinstance(vectors, np.ndarray):
        return [(x, None) for x in vectors.tolist()]
    spans = [slice(start, stop) for start, stop in pairwise(vectors.indptr)]
    return [(vectors.data[span].tolist(), vectors.indices[span].tolist()) for span in spans]
