"""Divides f(x) − a baseline among the user's columns."""

import numpy as np

from svmd.app.data.features.interface import Record
from svmd.app.diagnostics.explanation.class_pair import Contest
from svmd.app.diagnostics.explanation.schemas import Contribution, WordContribution
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.matrices import Floats, dense

WEIGHTIEST_WORDS = 10
MOST_STARTS, START_WORK, START_CELLS = 64, 50_000_000, 1 << 21


class Attribution:
    def __init__(self, model: InspectedModel) -> None:
        self._model, self._encoding = model, model.preparation.encoding
        self._sources = model.preparation.sources
        self._groups, sample = self._sources.copy(), model.sample.X
        affordable = min(START_WORK // max(model.predictor.cost_per_row, 1), START_CELLS // sample.shape[1])
        count = min(max(affordable, 1), MOST_STARTS, sample.shape[0])
        # The mean row will do for a linear machine. To others it is unlike any real row, and misleads.
        self._mean = np.asarray(sample.mean(axis=0))[None]
        self._starts = dense(sample[np.linspace(0, sample.shape[0] - 1, count).astype(int)])
        # Against an empty text, only the words that a row holds get a share, each its own.
        for words in self._encoding.words:
            span = self._encoding.spans[words.name]
            self._mean[:, span] = self._starts[:, span] = 0
            self._groups[span] = -1 - np.arange(span.start, span.stop)
        if (self._starts == self._starts[0]).all():
            self._starts = self._starts[:1]

    def divide(self, contest: Contest, x: Floats, cells: Record) -> tuple[str, float, list[Contribution]]:
        """The method, the baseline, and every column's contribution, largest first."""
        starts = self._starts if contest.weights is None else self._mean
        method, shares = contest.shares(starts, x, self._groups)
        baseline = float(contest.values(starts).mean())
        columns, classes = self._model.preparation.columns, self._model.classes
        totals = np.bincount(self._sources, shares, len(columns))
        words = {
            part.name: _weightiest(part.vocabulary, shares[self._encoding.spans[part.name]])
            for part in self._encoding.words
        }
        sides = {1: classes[contest.positive], -1: classes[contest.negative]}
        return (
            method,
            baseline,
            [
                Contribution(
                    column=columns[at],
                    value=cells[columns[at]],
                    contribution=totals[at],
                    favours=sides.get(np.sign(totals[at])),
                    words=words.get(columns[at]),
                )
                for at in np.argsort(-np.abs(totals), kind="stable").tolist()
            ],
        )


def _weightiest(vocabulary: list[str], shares: Floats) -> list[WordContribution]:
    order = np.argsort(-np.abs(shares), kind="stable")[:WEIGHTIEST_WORDS]
    return [WordContribution(word=vocabulary[at], contribution=shares[at]) for at in order if shares[at]]
