"""A classifier, loaded for diagnostics."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from svmd.app.data.tables.labels import Label
from svmd.app.db.bundles import Bundle
from svmd.app.diagnostics.evaluation.overlap import dependence_caveat
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.diagnostics.verdict.classes import Recall, classifier_evidence
from svmd.app.diagnostics.verdict.evidence import Evidence
from svmd.app.learning.algorithms.registry import ALGORITHMS
from svmd.app.learning.tasks.answers import Answers
from svmd.app.models.schemas import Model
from svmd.solver.diagnostics.bounds.bound import Bound
from svmd.solver.diagnostics.geometry import ROLES
from svmd.solver.diagnostics.margins import margin_distribution, mean_losses
from svmd.solver.matrices import Floats, Matrix
from svmd.solver.one_vs_one import class_pairs

Pair = tuple[int | None, int]  # a machine's negative and positive class. None stands for all the others
MOVED = "It is about the boundary at f = 0, and not about the threshold that the rule chose."
ONE_OF_MANY = "It is about this machine, which tells its class from the rest, and not about the whole model."


class InspectedClassifier(InspectedModel):
    roles = ROLES

    def _load(self, predictor: Bundle, diagnostics: Bundle) -> None:
        self.classes = self.model.classes or []
        self.pairs = self._pairs()
        self.machines = ALGORITHMS[self.model.algorithm].load_machines(predictor, diagnostics)
        self.n_machines = len(self.pairs)

    @abstractmethod
    def _pairs(self) -> list[Pair]: ...

    @cached_property
    def pair_norms(self) -> Floats:
        """‖w‖ of the boundary between each pair of classes."""
        return ALGORITHMS[self.model.algorithm].load_predictor(self._stored_predictor).weight_norms

    def label_of(self, y: Any) -> Label:
        return self.classes[int(y)]

    def _alpha(self, machine: int, row: int, beta: float) -> float:
        """y·β, so that f is Σ y·α·K + b even where a landmark pushes against its own class."""
        return beta if self.y[row] == self.pairs[machine][1] else -beta

    def _evidence(self) -> Evidence:
        return classifier_evidence(self.model, self._training_recalls() if self.has_rows else [])

    def _training_recalls(self) -> list[Recall]:
        """Counts the rows that beat every rival. In a vote, a row that loses to one may still be right."""
        sizes = np.bincount(self.y)
        hits = np.bincount(self.y[self.machines.margins.min(axis=1) > 0], minlength=len(sizes))
        exact = bool(np.isclose(hits.sum() / len(self.y), self.model.training_accuracy or 0, 0, 1e-12))
        return [
            Recall(label, found / size, size, exact)
            for label, found, size in zip(self.classes, hits.tolist(), sizes.tolist(), strict=True)
        ]

    def _figures(self, machine: int, rho: float, delta: float) -> dict[str, Any]:
        negative, positive = self.pairs[machine]
        fields: dict[str, Any] = {
            "negative_class": None if negative is None else self.classes[negative],
            "positive_class": self.classes[positive],
            "bounds": self._bounds(machine, rho, delta),
        }
        if self.has_rows:
            margins = self.machines.rows(machine).functional_margin
            fields["losses"] = mean_losses(margins, rho)
            fields["margin_distribution"] = margin_distribution(margins)
        return fields

    def _bounds(self, machine: int, rho: float, delta: float) -> list[Bound]:
        bounds = self.machines.bounds(machine, rho, delta, self._data_dependent_steps)
        doubts = [caveat] if (caveat := dependence_caveat(self.model)) else []
        if self.model.boundary.cut:
            doubts.append(MOVED)
        if not doubts:
            return bounds
        return [replace(bound, kind="estimate", conditions=[*bound.conditions, *doubts]) for bound in bounds]

    @cached_property
    def _data_dependent_steps(self) -> list[str]:
        return data_dependent_steps(self.model)


class InspectedOneVsOne(InspectedClassifier):
    def _pairs(self) -> list[Pair]:
        return list(class_pairs(len(self.classes)))

    def machine_values(self, answers: Answers) -> Floats:
        assert answers.pair_decision_values is not None
        return answers.pair_decision_values


class InspectedOneVsRest(InspectedClassifier):
    def _pairs(self) -> list[Pair]:
        count = len(self.classes)
        return [(1 - own if count == 2 else None, own) for own in range(count)]

    def answer(self, X: Matrix) -> Answers:
        return self.answerer.answer(X)  # keeps no values for pairs, which far outnumber the machines

    def machine_values(self, answers: Answers) -> Floats:
        assert answers.class_scores is not None
        return answers.class_scores

    def _bounds(self, machine: int, rho: float, delta: float) -> list[Bound]:
        bounds = super()._bounds(machine, rho, delta)
        if len(self.classes) == 2:
            return bounds
        return [replace(bound, conditions=[*bound.conditions, ONE_OF_MANY]) for bound in bounds]


def data_dependent_steps(model: Model) -> list[str]:
    """What was fitted to the training rows before the learner ran. Any such step voids a guarantee."""
    kinds = {column.kind for column in model.columns or [] if column.role == "feature"}
    gammas = {cell.gamma for cell in model.tuning.cells} if model.tuning else set()
    steps = {
        "The scaling was fitted to these rows.": model.parameters.scale not in (None, "none"),
        "The categories were read from these rows.": "categorical" in kinds,
        "The date parts were read from these rows.": model.parameters.date_parts,
        "The vocabulary and its weights were fitted to these rows.": "text" in kinds,
        # Tuning C is harmless: the uniform bound holds for every w at once, given the kernel.
        "Tuning chose gamma on these rows.": len(gammas) > 1,
        "Gaps were filled from these rows.": "values_imputed" in {each.code for each in model.warnings},
    }
    return [sentence for sentence, happened in steps.items() if happened]
