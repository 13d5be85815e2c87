"""Finds a row's nearest counterfactual, and verifies it by the same path as a prediction."""

from functools import cached_property

import numpy as np

from svmd.app.diagnostics.explanation.class_pair import PairMachine, predict_dense
from svmd.app.diagnostics.explanation.editing import Editor, SentRow
from svmd.app.diagnostics.explanation.schemas import Flip
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.explain.counterfactual import CounterfactualSearch, project
from svmd.solver.explain.neighbourhood import Neighbourhood
from svmd.solver.matrices import Floats, Indices, Mask, dense, squared_norms

BATCH_WORK = 500_000_000  # multiply-adds between checks of the deadline
MAX_SEARCH_FEATURES = 250_000  # the search holds hundreds of dense rows; wider models get only the projection
START_ROWS = 12  # the search also starts from this many nearest sample rows that are predicted otherwise
MAX_CHECKS = 4  # candidates to verify, nearest first


class CounterfactualFinder:
    def __init__(self, model: InspectedModel) -> None:
        self.model, self._editor = model, Editor(model)

    def find(
        self, row: SentRow, x: Floats, pairs: list[PairMachine], deadline: float
    ) -> tuple[Flip | None, bool]:
        """The counterfactual, and whether the search was cut short. `pairs` are in order of closeness."""
        model, cells, closest = self.model, row.cells, pairs[0]
        alone = row.independent_of_batch(model.preparation, x)

        def verify(point: Floats, method: str) -> Flip | None:
            changes = self._editor.changes(x, point, cells, rounded=method == "search")
            changed = alone.changed(changes)
            prepared = changed.prepare(model.preparation)
            if (winner := model.predictor.predict(prepared).winners[0]) == closest.winner:
                return None
            return Flip(
                prediction=model.classes[winner],
                method=method,
                distance=float(np.linalg.norm(dense(prepared)[0] - x)),
                changes=changes,
                x=list(changed.record.values()) if row.from_matrix else None,
                record=None if row.from_matrix else changed.record,
            )

        if self._editor.is_continuous and closest.weights is not None:
            point = project(x, closest.weights, closest.value)
            # With many classes, crossing one pair's boundary need not change the vote.
            if np.isfinite(point).all() and (verified := verify(point, "projection")):
                return verified, False
        if len(x) > MAX_SEARCH_FEATURES:
            return None, True
        search = self._search(self._editor.neighbourhood(x, cells), pairs, deadline)
        candidates = (verify(point, "search") for point in search.found[::-1][:MAX_CHECKS])
        return next(filter(None, candidates), None), not search.finished

    def _search(
        self, space: Neighbourhood, pairs: list[PairMachine], deadline: float
    ) -> CounterfactualSearch:
        machines, signs = [each.machine for each in pairs], np.array([each.sign for each in pairs])
        winner, sample = pairs[0].winner, self.model.sample.X

        def predict(points: Floats) -> tuple[Mask, Floats]:
            votes = predict_dense(self.model, points)
            return votes.winners != winner, votes.kept_values[:, machines] * signs

        order = np.argsort(squared_norms(sample) - 2 * (sample @ space.origin), kind="stable")
        others = dense(sample[order[self._sample_winners[order] != winner][:START_ROWS]])
        batch = max(BATCH_WORK // max(self.model.predictor.cost_per_row, 1), 1)
        search = CounterfactualSearch(space, predict, deadline, batch)
        search.run([each.gradient for each in pairs], others)
        return search

    @cached_property
    def _sample_winners(self) -> Indices:
        return self.model.predictor.predict(self.model.sample.X).winners
