"""Finds a row's nearest flip, and checks it by the same path as a prediction."""

from functools import cached_property

import numpy as np

from svmd.app.diagnostics.explanation.class_pair import Contest, decide
from svmd.app.diagnostics.explanation.editing import Editor
from svmd.app.diagnostics.explanation.rows import SentRow
from svmd.app.diagnostics.explanation.schemas import Flip
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.explain.counterfactual import Effort, FlipSearch, project
from svmd.solver.explain.neighbourhood import Neighbourhood
from svmd.solver.matrices import Floats, Indices, Mask, dense, squared_norms

BATCH_WORK = 500_000_000  # multiply-adds between looks at the clock
WIDEST_SEARCH = 250_000  # features: the search holds a few hundred dense rows
NEAREST_OTHERS = 12
MOST_CHECKS = 4


class FlipFinder:
    def __init__(self, model: InspectedModel) -> None:
        self._model, self._editor = model, Editor(model)

    def find(
        self, row: SentRow, x: Floats, contests: list[Contest], deadline: float
    ) -> tuple[Flip | None, bool]:
        """Also says whether the search was cut short. `contests` are against the closest rivals, in order."""
        model, cells, closest = self._model, row.cells, contests[0]
        alone = row.standing_alone(model.preparation, x)

        def check(point: Floats, method: str) -> Flip | None:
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
                x=list(changed.record.values()) if row.is_bare else None,
                record=None if row.is_bare else changed.record,
            )

        if self._editor.is_continuous and closest.weights is not None:
            point = project(x, closest.weights, closest.value)
            # With many classes, losing one contest need not lose the vote.
            if np.isfinite(point).all() and (flip := check(point, "projection")):
                return flip, False
        if len(x) > WIDEST_SEARCH:
            return None, True
        search = self._search(self._editor.neighbourhood(x, cells), contests, deadline)
        flips = (check(point, "search") for point in search.flips[::-1][:MOST_CHECKS])
        return next(filter(None, flips), None), not search.finished

    def _search(self, space: Neighbourhood, contests: list[Contest], deadline: float) -> FlipSearch:
        machines, signs = [each.machine for each in contests], np.array([each.sign for each in contests])
        winner, sample = contests[0].winner, self._model.sample.X

        def judge(points: Floats) -> tuple[Mask, Floats]:
            votes = decide(self._model, points)
            return votes.winners != winner, votes.kept_values[:, machines] * signs

        order = np.argsort(squared_norms(sample) - 2 * (sample @ space.origin), kind="stable")
        others = dense(sample[order[self._sample_winners[order] != winner][:NEAREST_OTHERS]])
        batch = max(BATCH_WORK // max(self._model.predictor.cost_per_row, 1), 1)
        search = FlipSearch(space, judge, Effort(deadline, batch))
        search.run([each.slope for each in contests], others)
        return search

    @cached_property
    def _sample_winners(self) -> Indices:
        return self._model.predictor.predict(self._model.sample.X).winners
