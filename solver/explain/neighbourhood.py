"""The valid changes to a row, as dense points in the space of prepared features."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Protocol

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask

MAX_EDITS = 64  # of one kind, in one step
MAX_LINKED = 3  # columns of linked features to edit, in one step
SHRINK_FACTORS = np.array([0, 0.5, 0.8, 0.95, 0.99])


@dataclass(frozen=True)
class OneHot:
    """The indicators of one categorical column. Only the first `count` may be chosen."""

    span: slice
    count: int


@dataclass(frozen=True)
class BagOfWords:
    """The features of one text. A word has its weight in `sizes` or 0, and the whole has length 1."""

    span: slice
    sizes: Floats


class Linked(Protocol):
    """Features that change only together. Each method takes and gives the values of these features alone."""

    @property
    def features(self) -> Indices: ...

    def edits(self, own: Floats, benefit: Floats) -> Floats:
        """A row for each small change."""

    def reversions(self, own: Floats) -> Floats:
        """A row for each way of undoing some or all of the change."""

    def closest_to(self, other: Floats) -> Floats: ...


@dataclass(frozen=True)
class Neighbourhood:
    """The first features are numbers. A changed one lies in [low, high], at zero + a multiple of step."""

    origin: Floats
    low: Floats
    high: Floats
    zero: Floats
    step: Floats
    categories: list[OneHot]
    texts: list[BagOfWords]
    linked: Sequence[Linked] = ()  # these may include a number, which then moves only with them

    @property
    def numbers(self) -> slice:
        return slice(len(self.low))

    def distances(self, points: Floats) -> Floats:
        moves = points - self.origin
        lengths: Floats = np.sqrt(np.vecdot(moves, moves))
        return lengths

    def with_numbers(self, point: Floats, numbers: Floats) -> Floats:
        """A copy of `point` for each row of `numbers`, which are clipped and rounded to valid values."""
        own, points = self.origin[self.numbers], np.tile(point, (len(numbers), 1))
        inside = numbers.clip(np.minimum(self.low, own), np.maximum(self.high, own))
        rounded = self.zero + np.round((inside - self.zero) / self.step) * self.step
        points[:, self.numbers] = np.where(np.abs(inside - own) <= self.step / 2, own, rounded)
        for each in self.linked:
            points[:, each.features] = point[each.features]
        return points

    def closest_to(self, row: Floats) -> Floats:
        """The valid point that is closest to another row."""
        point: Floats = self.with_numbers(self.origin, row[None, self.numbers])[0]
        for category in self.categories:
            if row[category.span][: category.count].any():
                point[category.span] = row[category.span]
        for text in self.texts:
            point[text.span] = _normalise(text.sizes * (row[text.span] > 0))
        for each in self.linked:
            point[each.features] = each.closest_to(row[each.features])
        return point

    def edits(self, point: Floats, benefit: Floats) -> Floats:
        """Points that differ in one category, word or linked column. `benefit` is each feature's gain."""
        switches, removals, additions = [], [], []
        for category in self.categories:
            own, gains = point[category.span], benefit[category.span]
            gains = gains[: category.count] - gains @ own
            switches += [(gains[at], category, at) for at in _top(gains, own[: category.count] == 0)]
        for text in self.texts:
            present, gains = point[text.span] > 0, benefit[text.span] * text.sizes
            sent = self.origin[text.span] > 0
            removals += [(-gains[at], text, at) for at in _top(-gains, present & sent)]
            additions += [(gains[at], text, at) for at in _top(gains, ~present & ~sent)[: MAX_EDITS // 4]]
        points = [
            _set_category(point, category, at)
            for _, category, at in sorted(switches, key=itemgetter(0), reverse=True)[:MAX_EDITS]
        ]
        for words in (removals, additions):
            points += [
                _toggle_word(point, text, at)
                for _, text, at in sorted(words, key=itemgetter(0), reverse=True)[:MAX_EDITS]
            ]
        by_promise = sorted(self.linked, key=lambda each: -np.abs(benefit[each.features]).max(initial=0))
        for each in by_promise[:MAX_LINKED]:
            points += _with_linked(point, each, each.edits(point[each.features], benefit[each.features]))
        return np.array(points).reshape(-1, len(point))

    def single_feature_grid(self, benefit: Floats, count: int) -> Floats:
        """Points that differ from the origin in one number, at `count` places across its range."""
        own = self.origin[self.numbers]
        blocks: list[Floats] = [np.empty((0, len(self.origin)))]
        for at in _top(np.abs(benefit[self.numbers]), self.high > self.low):
            numbers = np.tile(own, (count, 1))
            numbers[:, at] = np.linspace(self.low[at], self.high[at], count)
            blocks.append(self.with_numbers(self.origin, numbers))
        return np.concatenate(blocks)

    def perturbations(self, point: Floats, random: np.random.Generator) -> Floats:
        """Random points a little nearer to the origin than `point`, in nearby directions."""
        own = self.origin[self.numbers]
        moves, noise = point[self.numbers] - own, random.normal(size=(MAX_EDITS, len(own)))
        length, angles = np.linalg.norm(moves), np.geomspace(0.05, 1, MAX_EDITS)[:, None]
        directions = moves / (length or 1) + angles * noise / np.linalg.norm(noise, axis=1, keepdims=True)
        lengths = length * (1 - angles * random.uniform(0, 0.3, angles.shape))
        return self.with_numbers(
            point, own + lengths * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        )

    def reversions(self, point: Floats) -> Floats:
        """Points that undo one of the changes in `point`, or shrink the change in a number."""
        own = self.origin[self.numbers]
        moves = point[self.numbers] - own
        moved = _top(np.abs(moves), moves != 0)[: MAX_EDITS // 4]
        factors = np.ones((len(moved) + 1, len(SHRINK_FACTORS), len(own)))
        factors[np.arange(len(moved)), :, moved], factors[-1] = SHRINK_FACTORS, SHRINK_FACTORS[:, None]
        points = list(self.with_numbers(point, own + np.concatenate(factors) * moves))
        for category in self.categories:
            if (point[category.span] != self.origin[category.span]).any() and len(points) < 4 * MAX_EDITS:
                points.append(point.copy())
                points[-1][category.span] = self.origin[category.span]
        for text in self.texts:
            differs = (point[text.span] > 0) != (self.origin[text.span] > 0)
            points += [_toggle_word(point, text, at) for at in _top(text.sizes, differs)]
        for each in self.linked:
            if (point[each.features] != self.origin[each.features]).any() and len(points) < 8 * MAX_EDITS:
                points += _with_linked(point, each, each.reversions(point[each.features]))
        return np.array(points)


def _top(gains: Floats, allowed: Mask) -> Indices:
    places = np.flatnonzero(allowed)
    return places[np.argsort(-gains[places], kind="stable")[:MAX_EDITS]]


def _set_category(point: Floats, category: OneHot, at: int) -> Floats:
    changed = point.copy()
    changed[category.span] = 0
    changed[category.span][at] = 1
    return changed


def _with_linked(point: Floats, linked: Linked, rows: Floats) -> list[Floats]:
    points = np.tile(point, (len(rows), 1))
    points[:, linked.features] = rows
    return list(points)


def _toggle_word(point: Floats, text: BagOfWords, at: int) -> Floats:
    changed, present = point.copy(), point[text.span] > 0
    present[at] ^= True
    changed[text.span] = _normalise(text.sizes * present)
    return changed


def _normalise(sizes: Floats) -> Floats:
    return sizes / (float(np.linalg.norm(sizes)) or 1)
