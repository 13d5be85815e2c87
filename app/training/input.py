"""The input of a training job: checked rows and options, ready to be stored and fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.features.examples import Examples
from svmd.app.data.features.loading import load_examples
from svmd.app.db.bundles import Bundle
from svmd.app.learning.algorithms.interface import Learner
from svmd.app.learning.options import ADDED_OPTIONS, Options
from svmd.app.learning.tasks.interface import AnyTask
from svmd.app.learning.tasks.registry import TASKS
from svmd.app.learning.validation.folds import last_fold
from svmd.solver.control import Control
from svmd.solver.matrices import Floats, Indices, Matrix


@dataclass(frozen=True)
class TrainingInput:
    options: Options
    examples: Examples
    class_weights: Floats  # of each of the examples' strata
    max_prepared_cells: int
    request: dict[str, Any] | None = None  # as sent, for the model's record. `options` has resolved values
    dataset_ids: list[str] | None = None
    like: str | None = None

    @property
    def task(self) -> AnyTask:
        return TASKS[self.options["task"]]

    @property
    def learner(self) -> Learner[Any, Any]:
        return self.task.learners[self.options["algorithm"]]

    @cached_property
    def weights(self) -> Floats:
        """Each row's multiplier of C: its sample weight times its class weight."""
        if (self.class_weights == 1).all():
            return self.examples.sample_weights
        with np.errstate(over="ignore"):  # the solver refuses an infinite weight
            return self.examples.sample_weights * self.class_weights[self.examples.strata]

    def fit(self, X: Matrix, y: NDArray[Any], rows: Indices | None, control: Control) -> Any:
        """Fits these rows of the examples, or all of them. X and y are theirs, prepared."""
        learner = self.learner
        if self.examples.fold_keys:
            numbers = np.arange(len(y)) if rows is None else rows
            learner = learner.holding_out(lambda: last_fold(self.examples, numbers, self.options["seed"]))
        return learner.fit(X, y, self.weights if rows is None else self.weights[rows], self.options, control)

    def to_bundle(self) -> Bundle:
        examples = self.examples.to_bundle()
        facts = {
            "options": self.options,
            "examples": examples.facts,
            "max_prepared_cells": self.max_prepared_cells,
            "request": self.request,
            "dataset_ids": self.dataset_ids,
            "like": self.like,
        }
        return replace(examples, facts=facts, arrays=examples.arrays | {"class_weights": self.class_weights})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "TrainingInput":
        facts, arrays = bundle.facts, dict(bundle.arrays)
        class_weights = arrays.pop("class_weights")
        examples = load_examples(replace(bundle, facts=facts["examples"], arrays=arrays))
        return cls(
            cast(Options, ADDED_OPTIONS | facts["options"]),
            examples,
            class_weights,
            facts["max_prepared_cells"],
            facts.get("request"),  # 0.1.0 stored none of these
            facts.get("dataset_ids"),
            facts.get("like"),
        )
