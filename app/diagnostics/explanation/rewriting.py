"""Edits to a column whose features cannot change one at a time. Each is written as a cell, then encoded."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.dates import SECONDS_A_DAY
from svmd.app.data.features.date_parts import DatePartEncoder
from svmd.app.data.features.interface import Record
from svmd.app.data.features.numbers import NumericEncoder
from svmd.app.data.features.terms import edit_text, split_words
from svmd.app.data.features.tfidf import TfidfEncoder
from svmd.app.diagnostics.explanation.schemas import Change
from svmd.solver.explain.neighbourhood import MAX_EDITS, SHRINK_FACTORS
from svmd.solver.matrices import Floats, Indices

HOUR, DAY, WEEK = SECONDS_A_DAY // 24, SECONDS_A_DAY, 7 * SECONDS_A_DAY
MONTH_JUMPS = np.rint(np.arange(-12, 13) * 365.25 / 12 / 7) * WEEK  # in whole weeks, to keep the weekday
GRID_POINTS = 9
STEP_CHARACTERS = 100_000  # encoded in one step of the search, so a long text gets fewer edits
BORROWED_TERMS = 10  # of a training row, to start a search from


@dataclass(frozen=True)
class DateRewriter:
    """A date with parts. Its features are its number, then its indicators. Moments are in seconds."""

    encoder: DatePartEncoder
    numbers: NumericEncoder
    features: Indices
    origin: Floats

    def edits(self, own: Floats, benefit: Floats) -> Floats:
        """The other days of the week, hours of the day and months, and dates across the training range."""
        now = self._moment(own)
        hours = np.arange(24) - now % DAY // HOUR if "hour" in self.encoder.levels else np.empty(0)
        across = np.linspace(*self._range, GRID_POINTS) - now
        moves = [np.arange(-6, 7) * DAY, hours * HOUR, MONTH_JUMPS, *self._in_whole_units(across)]
        return self._encode(now + np.concatenate(moves), but=now)

    def reversions(self, own: Floats) -> Floats:
        """The date as sent, or with its time of day, its day or its week, or only nearer to it."""
        now, sent = self._moment(own), self._moment(self.origin)
        move, clock = now - sent, now % DAY - sent % DAY
        shorter = move - np.concatenate(self._in_whole_units((1 - SHRINK_FACTORS) * move))
        moves = np.concatenate([[clock, move - clock, move % WEEK, move % WEEK - WEEK], shorter])
        return np.vstack([self.origin, self._encode(sent + moves, but=now)])

    def closest_to(self, other: Floats) -> Floats:
        sent = self._moment(self.origin)
        move = self._in_whole_units(np.array([self._moment(other) - sent]))[-1]
        return next(iter(self._encode(sent + move)), self.origin)

    def change(self, own: Floats, cells: Record) -> Change:
        name, moment = self.encoder.name, self._moment(own)
        by = (moment - self._moment(self.origin)) / DAY
        return Change(column=name, before=cells[name], after=self.numbers.dates[name](moment / DAY), by=by)

    @property
    def _range(self) -> tuple[float, float]:
        at = self.features[0]
        return round(self.numbers.low[at] * DAY), round(self.numbers.high[at] * DAY)

    def _moment(self, own: Floats) -> float:
        at = self.features[0]
        return float(np.rint((own[0] * self.numbers.spread[at] + self.numbers.shift[at]) * DAY))

    def _in_whole_units(self, moves: Floats) -> list[Floats]:
        """The moves rounded to each unit that suits the column, the finest last."""
        low, high = self._range
        units = [WEEK, DAY, HOUR] if "hour" in self.encoder.levels else [WEEK, DAY]
        if high - low < DAY:
            units.append(1)
        return [np.rint(moves / unit) * unit for unit in units]

    def _encode(self, moments: Floats, but: float | None = None) -> Floats:
        """Skips moments beyond both the sent date and the training range, or with an unseen date part."""
        at, (low, high), sent = self.features[0], self._range, self._moment(self.origin)
        moments = np.unique(moments[(min(low, sent) <= moments) & (moments <= max(high, sent))])
        days = moments[(moments != sent) & (moments != but)] / DAY
        indices, seen = self.encoder.indices(days), self.encoder.indices(np.array([sent / DAY]))
        # A date in a month that training never saw may still move to another day of it.
        is_valid = ((indices >= 0) | (seen < 0)).all(axis=1)
        days, indices = days[is_valid], indices[is_valid]
        rows = np.zeros((len(days), len(self.features)))
        rows[np.arange(len(days))[:, None], indices + 1] = 1
        rows[:, 0] = (days - self.numbers.shift[at]) / self.numbers.spread[at]
        return rows


class _Edit(NamedTuple):
    removed: tuple[str, ...] = ()  # words
    added: tuple[str, ...] = ()  # terms, at the end


class TextRewriter:
    """A text with ngrams or characters, where removing one word changes every term that it was part of."""

    def __init__(self, encoder: TfidfEncoder, span: slice, origin: Floats, cell: Any) -> None:
        self.features = np.arange(span.start, span.stop)
        self._encoder, self._origin, self._text = encoder, origin, cell_text(cell)
        self._words = list(dict.fromkeys(split_words(self._text)))
        self._most = min(max(STEP_CHARACTERS // (len(self._text) + 1), 2), MAX_EDITS)
        self._edits = {_key(origin): _Edit()}  # what gave each vector that the search has seen

    def edits(self, own: Floats, benefit: Floats) -> Floats:
        removed, added = self._edits[_key(own)]
        gains = np.where((own > 0) | (self._origin > 0), -np.inf, benefit * self._encoder.idf)
        additions = self._best_terms(gains, self._most // 4 or 1)
        removals = self._best_removals(own, benefit, set(removed))
        return self._encode(
            [_Edit((*removed, word), added) for word in removals]
            + [_Edit(removed, (*added, term)) for term in additions if term not in added]
        )

    def reversions(self, own: Floats) -> Floats:
        removed, added = self._edits[_key(own)]
        fewer = [_Edit(removed, rest) for rest in _without_one(added)]
        fewer += [_Edit(rest, added) for rest in _without_one(removed[-self._most :], removed[: -self._most])]
        return np.vstack([self._origin, self._encode(fewer[: self._most])])

    def closest_to(self, other: Floats) -> Floats:
        """Without the words that `other` lacks, and with the strongest terms that only it has."""
        shared = {self._encoder.vocabulary[at] for at in np.flatnonzero(other)}
        removed = [word for word in self._words if not shared.issuperset(self._encoder.terms(word))]
        added = self._best_terms(np.where((other > 0) & (self._origin == 0), other, -np.inf), BORROWED_TERMS)
        point: Floats = self._encode([_Edit(tuple(removed[:MAX_EDITS]), tuple(added))])[0]
        return point

    def change(self, own: Floats, cells: Record) -> Change:
        removed, added = edit = self._edits[_key(own)]
        return Change(
            column=self._encoder.name,
            before=cells[self._encoder.name],
            after=edit_text(self._text, *edit),
            words_removed=list(removed),
            words_added=list(added),
        )

    def _best_terms(self, gains: Floats, most: int) -> list[str]:
        best = np.argsort(-gains, kind="stable")[:most]
        terms = (self._encoder.vocabulary[at].strip() for at in best[np.isfinite(gains[best])])
        return list(dict.fromkeys(filter(None, terms)))

    def _best_removals(self, own: Floats, benefit: Floats, removed: set[str]) -> list[str]:
        """Ranked by the terms that each word has by itself or is a part of."""
        encoder, gains = self._encoder, {word: 0.0 for word in self._words if word not in removed}
        if len(gains) <= self._most:
            return list(gains)
        losses = {encoder.vocabulary[at]: own[at] * benefit[at] for at in np.flatnonzero(own)}
        if encoder.analyzer == "char":
            gains = {word: -sum(losses.get(term, 0) for term in encoder.terms(word)) for word in gains}
        else:
            for term, loss in losses.items():
                for word in gains.keys() & term.split():
                    gains[word] -= loss
        return sorted(gains, key=gains.__getitem__, reverse=True)[: self._most]

    def _encode(self, edits: list[_Edit]) -> Floats:
        rows = np.zeros((len(edits), len(self.features)))
        for row, edit in zip(rows, edits, strict=True):
            indices, values = self._encoder.vector(edit_text(self._text, *edit))
            row[indices] = values
            known = self._edits.setdefault(key := _key(row), edit)
            self._edits[key] = min(known, edit, key=lambda each: len(each.removed) + len(each.added))
        return rows


Rewriter: TypeAlias = DateRewriter | TextRewriter


def _key(vector: Floats) -> bytes:
    found = np.flatnonzero(vector)
    return found.tobytes() + vector[found].tobytes()


def _without_one(words: tuple[str, ...], before: tuple[str, ...] = ()) -> list[tuple[str, ...]]:
    return [before + words[:at] + words[at + 1 :] for at in range(len(words))]
