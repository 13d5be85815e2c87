"""Attributes f(x) minus a baseline to the user's columns. Unless f is linear, the split is approximate."""

import numpy as np

from svmd.app.data.features.interface import Record
from svmd.app.data.tables.labels import Label
from svmd.app.diagnostics.explanation.machine import MachineView
from svmd.app.diagnostics.explanation.schemas import Contribution, WordContribution
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.solver.matrices import Floats, dense

LISTED_WORDS = 10
# A row is compared with at most this many sample rows, within these multiply-adds and dense cells.
MAX_BASELINES, BASELINE_WORK, BASELINE_CELLS = 64, 50_000_000, 1 << 21


class Attribution:
    def __init__(self, model: InspectedModel) -> None:
        self._model, self._encoding = model, model.preparation.encoding
        self._sources = model.preparation.sources
        self._groups, sample = self._sources.copy(), model.sample.X
        cost = max(model.answerer.cost_per_row, 1)
        affordable = min(BASELINE_WORK // cost, BASELINE_CELLS // sample.shape[1])
        count = min(max(affordable, 1), MAX_BASELINES, sample.shape[0])
        # The mean row may be unlike any real row, so only a linear machine uses it as the baseline.
        self._mean = np.asarray(sample.mean(axis=0))[None]
        self._baselines = dense(sample[np.linspace(0, sample.shape[0] - 1, count).astype(int)])
        # The baseline of a text is empty, so only the row's own words get a share, one for each.
        for words in self._encoding.words:
            span = self._encoding.spans[words.name]
            self._mean[:, span] = self._baselines[:, span] = 0
            self._groups[span] = -1 - np.arange(span.start, span.stop)
        if (self._baselines == self._baselines[0]).all():
            self._baselines = self._baselines[:1]

    def attribute(
        self, machine: MachineView, x: Floats, cells: Record, sides: dict[int, Label], most: int | None = None
    ) -> tuple[str, float, list[Contribution]]:
        """The method, the baseline, and the `most` largest contributions or all, largest first.

        `sides` says what a contribution of each sign favours.
        """
        baselines = self._baselines if machine.weights is None else self._mean
        method, shares = machine.attributions(baselines, x, self._groups)
        baseline = float(machine.values(baselines).mean())
        columns = self._model.preparation.columns
        totals = np.bincount(self._sources, shares, len(columns))
        words = {
            part.name: _top_words(part.vocabulary, shares[self._encoding.spans[part.name]])
            for part in self._encoding.words
        }
        contributions = [
            Contribution(
                column=columns[at],
                value=cells[columns[at]],
                contribution=totals[at],
                favours=sides.get(np.sign(totals[at])),
                words=words.get(columns[at]),
            )
            for at in np.argsort(-np.abs(totals), kind="stable")[:most].tolist()
        ]
        return method, baseline, contributions


def _top_words(vocabulary: list[str], shares: Floats) -> list[WordContribution]:
    order = np.argsort(-np.abs(shares), kind="stable")[:LISTED_WORDS]
    return [WordContribution(word=vocabulary[at], contribution=shares[at]) for at in order if shares[at]]
