"""Edits a row in the user's own terms: which changes are valid, and how a changed point is written."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.lists import read_list
from svmd.app.data.columns.lookup import match_names
from svmd.app.data.columns.numbers import MAX_FLOAT
from svmd.app.data.features.interface import Preparation, Record
from svmd.app.data.features.terms import edit_text
from svmd.app.diagnostics.explanation.rewriting import DateRewriter, Rewriter, TextRewriter
from svmd.app.diagnostics.explanation.schemas import Change
from svmd.app.diagnostics.inspection.model import InspectedModel
from svmd.app.errors import ProblemError
from svmd.solver.explain.neighbourhood import BagOfWords, Neighbourhood, OneHot
from svmd.solver.matrices import Floats, Mask, Matrix, dense

DIGITS = 3  # a number changes in steps of 10⁻³ of its training range, rounded down to a power of ten
INTEGER_TOLERANCE = 1e-6


class Editor:
    """`cells` are a row's values as sent, by the model's column names."""

    def __init__(self, model: InspectedModel) -> None:
        self._encoding = encoding = model.preparation.encoding
        self._numbers = numbers = encoding.numbers
        # The features of a matrix are taken as continuous. A table's may be counts, flags or days.
        is_table = bool(model.model.columns)
        self._is_integer = self._find_integers(model) if is_table else np.zeros(len(numbers.names), bool)
        ranges = np.where(numbers.high > numbers.low, numbers.high - numbers.low, 1).clip(1e-290, 1e300)
        self._decimals = np.where(self._is_integer, 0, DIGITS - np.floor(np.log10(ranges))).astype(int)
        self.is_continuous = not (encoding.spans or numbers.dates or self._is_integer.any())
        self._words = [part for part in encoding.words if part.is_bag_of_words]

    def rewriters(self, x: Floats, cells: Record) -> list[Rewriter]:
        """For the columns whose features change only together. They serve one row's search."""
        spans, found = self._encoding.spans, list[Rewriter]()
        for part in self._encoding.date_parts:
            if part.levels:
                at = self._numbers.columns.index(part.name)
                features = np.r_[at, spans[part.name]]
                found.append(DateRewriter(part, self._numbers, features, x[features]))
        return found + [
            TextRewriter(part, spans[part.name], x[spans[part.name]], cells[part.name])
            for part in self._encoding.words
            if not part.is_bag_of_words
        ]

    def neighbourhood(self, x: Floats, cells: Record, rewriters: list[Rewriter]) -> Neighbourhood:
        numbers, spans = self._numbers, self._encoding.spans
        return Neighbourhood(
            origin=x,
            low=(numbers.low - numbers.shift) / numbers.spread,
            high=(numbers.high - numbers.shift) / numbers.spread,
            zero=-numbers.shift / numbers.spread,
            step=10.0**-self._decimals / numbers.spread,
            categories=[
                OneHot(spans[part.name], len(part.levels) + bool(part.rare))
                for part in self._encoding.indicators
            ],
            texts=[
                BagOfWords(spans[part.name], part.raw_weights(cell_text(cells[part.name])))
                for part in self._words
            ],
            linked=rewriters,
        )

    def changes(
        self, x: Floats, point: Floats, cells: Record, rounded: bool, rewriters: list[Rewriter]
    ) -> list[Change]:
        """Largest first. With `rounded`, the point's numbers are multiples of their step sizes."""
        moves, spans, numbers = point - x, self._encoding.spans, self._numbers
        found = []
        for each in rewriters:
            if size := np.linalg.norm(moves[each.features]):
                found.append((size, each.change(point[each.features], cells)))
                moves[each.features] = 0
        found += [
            (abs(moves[at]), self._number(at, x[at], point[at], cells, rounded))
            for at in np.flatnonzero(moves[: len(self._is_integer)]).tolist()
            if numbers.columns[at] not in numbers.vectors
        ]
        for name, span in numbers.vectors.items():
            if size := np.linalg.norm(moves[span]):
                found.append((size, self._vector(name, x, point, cells[name], rounded)))
        for part in self._encoding.indicators:
            if size := np.linalg.norm(moves[spans[part.name]]):
                after = part.restore(point[spans[part.name]])
                found.append((size, Change(column=part.name, before=cells[part.name], after=after)))
        for words in self._words:
            span, before = spans[words.name], cells[words.name]
            had, has = x[span] > 0, point[span] > 0
            removed = [words.vocabulary[at] for at in np.flatnonzero(had & ~has)]
            added = [words.vocabulary[at] for at in np.flatnonzero(has & ~had)]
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
        after: Any = int(value) if self._is_integer[at] else value
        if name in numbers.dates:
            after = numbers.dates[name](value)
        return Change(column=name, before=cells[name], after=after, by=by)

    def _vector(self, name: str, x: Floats, point: Floats, before: Any, rounded: bool) -> Change:
        """Components that do not move stay as they were sent."""
        numbers, span = self._numbers, self._numbers.vectors[name]
        moves = (point - x)[span] * numbers.spread[span]
        after = (point[span] * numbers.spread[span] + numbers.shift[span]).tolist()
        if rounded:
            after = list(map(round, after, self._decimals[span].tolist()))
        if isinstance(sent := read_list(before), list):
            for at, value in enumerate(sent):
                if not moves[at] and abs(value) < MAX_FLOAT:
                    after[at] = value
        return Change(column=name, before=before, after=after, by=float(np.linalg.norm(moves)))

    def _find_integers(self, model: InspectedModel) -> Mask:
        numbers = self._numbers
        values = dense(model.sample.X[:, : len(numbers.names)]) * numbers.spread + numbers.shift
        # Skip imputed values: a median may end in .5.
        filled = np.abs(values - numbers.fill) < INTEGER_TOLERANCE
        values = np.vstack([np.where(filled, 0, values), numbers.low, numbers.high])
        errors = np.abs(values - values.round()).max(axis=0)
        is_integer: Mask = (errors < INTEGER_TOLERANCE) & (numbers.high - numbers.low >= 1)
        return is_integer


@dataclass(frozen=True)
class SentRow:
    """A row as the user sent it, which can be changed and prepared again."""

    record: Record
    keys: dict[str, str]  # how the record spells each of the model's columns
    from_matrix: bool  # it came in X, not in records

    @classmethod
    def of(cls, row: list[float] | Record, preparation: Preparation) -> "SentRow":
        columns = preparation.columns
        if isinstance(row, list):
            # An imported model takes a wider row, if the rest has no effect.
            return cls(preparation.encoding.numbers.to_cells(row), {name: name for name in columns}, True)
        keys = {name: key or name for name, key in zip(columns, match_names(columns, row), strict=True)}
        return cls(dict.fromkeys(keys.values()) | row, keys, False)

    @property
    def cells(self) -> Record:
        return {name: self.record[key] for name, key in self.keys.items()}

    @property
    def values(self) -> list[float]:
        """The row of X, if it came as one."""
        return [x for cell in self.record.values() for x in (cell if isinstance(cell, list) else [cell])]

    def changed(self, changes: list[Change]) -> "SentRow":
        cells = {self.keys[change.column]: change.after for change in changes}
        return SentRow(self.record | cells, self.keys, self.from_matrix)

    def prepare(self, preparation: Preparation) -> Matrix:
        if self.from_matrix:
            return preparation.from_matrix(np.array([self.values], np.float64))[0]
        return preparation.from_records([self.record])[0]

    def independent_of_batch(self, preparation: Preparation, x: Floats) -> "SentRow":
        """This row, with its numbers as already parsed if it would be read differently when sent alone."""
        try:
            if self.from_matrix or np.array_equal(dense(self.prepare(preparation))[0], x):
                return self
        except ProblemError:
            pass
        numbers = preparation.encoding.numbers
        read = numbers.restore(x[: len(numbers.names)])
        cells = {self.keys[name]: value for name, value in read.items()}
        return SentRow(self.record | cells, self.keys, self.from_matrix)
