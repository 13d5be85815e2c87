"""Finds a row's nearest counterfactual, and verifies it by the same path as a prediction."""

from functools import cached_property

import numpy as np

from svmd.app.diagnostics.explanation.editing import Editor, SentRow
from svmd.app.diagnostics.explanation.machine import RivalBoundary, answer_dense
from svmd.app.diagnostics.explanation.schemas import Flip
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.learning.tasks.answers import Answers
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
        self, row: SentRow, x: Floats, answers: Answers, boundaries: list[RivalBoundary], deadline: float
    ) -> tuple[Flip | None, bool]:
        """The counterfactual, and whether the search was cut short. `boundaries` come closest first."""
        model, cells, closest, winner = self.model, row.cells, boundaries[0], int(answers.predictions[0])
        labels = model.answerer.labels or []
        alone = row.independent_of_batch(model.preparation, x)
        rewriters = self._editor.rewriters(x, cells)

        def verify(point: Floats, method: str) -> Flip | None:
            changes = self._editor.changes(x, point, cells, method == "search", rewriters)
            changed = alone.changed(changes)
            prepared = changed.prepare(model.preparation)
            if (other := model.answerer.answer(prepared).predictions[0]) == winner:
                return None
            return Flip(
                prediction=labels[other],
                method=method,
                distance=float(np.linalg.norm(dense(prepared)[0] - x)),
                changes=changes,
                x=changed.values if row.from_matrix else None,
                record=None if row.from_matrix else changed.record,
            )

        if self._editor.is_continuous and (w := closest.weights) is not None:
            point = project(x, -w, -closest.margins(model.machine_values(answers))[0])
            # With many classes, crossing one pair's boundary need not change the vote.
            if np.isfinite(point).all() and (verified := verify(point, "projection")):
                return verified, False
        if len(x) > MAX_SEARCH_FEATURES:
            return None, True
        search = self._search(self._editor.neighbourhood(x, cells, rewriters), winner, boundaries, deadline)
        candidates = (verify(point, "search") for point in search.found[::-1][:MAX_CHECKS])
        return next(filter(None, candidates), None), not search.finished

    def _search(
        self, space: Neighbourhood, winner: int, boundaries: list[RivalBoundary], deadline: float
    ) -> CounterfactualSearch:
        sample = self.model.sample.X

        def predict(points: Floats) -> tuple[Mask, Floats]:
            answers = answer_dense(self.model, points)
            values = self.model.machine_values(answers)
            return answers.predictions != winner, np.column_stack(
                [each.margins(values) for each in boundaries]
            )

        order = np.argsort(squared_norms(sample) - 2 * (sample @ space.origin), kind="stable")
        others = dense(sample[order[self._sample_winners[order] != winner][:START_ROWS]])
        batch = max(BATCH_WORK // max(self.model.answerer.cost_per_row, 1), 1)
        search = CounterfactualSearch(space, predict, deadline, batch)
        search.run([each.gradient for each in boundaries], others)
        return search

    @cached_property
    def _sample_winners(self) -> Indices:
        return np.asarray(self.model.answerer.answer(self.model.sample.X).predictions)
