"""Which changes to a row are valid, and what a changed point is in the user's own terms."""

from typing import Any

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.features.interface import Record
from svmd.app.data.features.tfidf import edit_text
from svmd.app.diagnostics.explanation.schemas import Change
from svmd.app.diagnostics.inspection import InspectedModel
from svmd.solver.explain.neighbourhood import Bag, Choice, Neighbourhood
from svmd.solver.matrices import Floats, Mask, dense

DIGITS = 3  # a number moves in steps this many digits below the first of its training range
WHOLE_WITHIN = 1e-6


class Editor:
    """`cells` are a row's values as sent, by the model's column names."""

    def __init__(self, model: InspectedModel) -> None:
        self._encoding = encoding = model.preparation.encoding
        self._numbers = numbers = encoding.numbers
        # Bare numbers are taken as measurements. A table's may be counts, flags or whole days.
        self._whole = self._find_whole(model) if model.model.columns else np.zeros(len(numbers.names), bool)
        ranges = np.where(numbers.high > numbers.low, numbers.high - numbers.low, 1).clip(1e-290, 1e300)
        self._decimals = np.where(self._whole, 0, DIGITS - np.floor(np.log10(ranges))).astype(int)
        self.is_continuous = not (encoding.spans or numbers.dates or self._whole.any())

    def neighbourhood(self, x: Floats, cells: Record) -> Neighbourhood:
        numbers, spans = self._numbers, self._encoding.spans
        return Neighbourhood(
            origin=x,
            low=(numbers.low - numbers.shift) / numbers.spread,
            high=(numbers.high - numbers.shift) / numbers.spread,
            zero=-numbers.shift / numbers.spread,
            step=10.0**-self._decimals / numbers.spread,
            choices=[
                Choice(spans[part.name], len(part.levels) + bool(part.rare))
                for part in self._encoding.indicators
            ],
            bags=[
                Bag(spans[part.name], part.raw_weights(cell_text(cells[part.name])))
                for part in self._encoding.words
            ],
        )

    def changes(self, x: Floats, point: Floats, cells: Record, rounded: bool) -> list[Change]:
        """Largest first. With `rounded`, the point's numbers lie on the neighbourhood's steps."""
        moves, spans = point - x, self._encoding.spans
        found = [
            (abs(moves[at]), self._number(at, x[at], point[at], cells, rounded))
            for at in np.flatnonzero(moves[: len(self._whole)]).tolist()
        ]
        for part in self._encoding.indicators:
            if size := np.linalg.norm(moves[spans[part.name]]):
                after = part.restore(point[spans[part.name]])
                found.append((size, Change(column=part.name, before=cells[part.name], after=after)))
        for words in self._encoding.words:
            span, before = spans[words.name], cells[words.name]
            had, has = x[span] > 0, point[span] > 0
            removed, added = (
                [words.vocabulary[at] for at in np.flatnonzero(m)] for m in (had > has, has > had)
            )
            if removed or added:
                after = edit_text(cell_text(before), removed, added)
                change = Change(
                    column=words.name, before=before, after=after, words_removed=removed, words_added=added
                )
                found.append((np.linalg.norm(moves[span]), change))
        return [change for _, change in sorted(found, key=lambda pair: -pair[0])]

    def _number(self, at: int, old: float, new: float, cells: Record, rounded: bool) -> Change:
        numbers = self._numbers
        name, spread, decimals = numbers.names[at], numbers.spread[at], int(self._decimals[at])
        value, by = float(new * spread + numbers.shift[at]), float((new - old) * spread)
        if rounded:
            value, by = round(value, decimals), round(by, decimals + DIGITS)
        after: Any = int(value) if self._whole[at] else value
        if name in numbers.dates:
            after = numbers.dates[name](value)
        return Change(column=name, before=cells[name], after=after, by=by)

    def _find_whole(self, model: InspectedModel) -> Mask:
        numbers = self._numbers
        values = dense(model.sample.X[:, : len(numbers.names)]) * numbers.spread + numbers.shift
        filled = np.abs(values - numbers.fill) < WHOLE_WITHIN  # a median may be a half
        values = np.vstack([np.where(filled, 0, values), numbers.low, numbers.high])
        errors = np.abs(values - values.round()).max(axis=0)
        whole: Mask = (errors < WHOLE_WITHIN) & (numbers.high - numbers.low >= 1)
        return whole
