"""The rows that a given row can be changed into, as dense prepared features."""

from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats, Indices, Mask

MOST_EDITS = 64  # of one kind, in one step
SHRINKS = np.array([0, 0.5, 0.8, 0.95, 0.99])


@dataclass(frozen=True)
class Choice:
    """Indicators of which one is set. Only the first `count` may be chosen."""

    span: slice
    count: int


@dataclass(frozen=True)
class Bag:
    """Words, each present at its size or absent, scaled together to length 1."""

    span: slice
    sizes: Floats


@dataclass(frozen=True)
class Neighbourhood:
    """The first features are numbers. One that changes lies in [low, high], at zero + a multiple of step."""

    origin: Floats
    low: Floats
    high: Floats
    zero: Floats
    step: Floats
    choices: list[Choice]
    bags: list[Bag]

    @property
    def numbers(self) -> slice:
        return slice(len(self.low))

    def distances(self, points: Floats) -> Floats:
        moves = points - self.origin
        lengths: Floats = np.sqrt(np.vecdot(moves, moves))
        return lengths

    def with_numbers(self, point: Floats, numbers: Floats) -> Floats:
        """A copy of `point` for each row of `numbers`, which are made valid."""
        own, points = self.origin[self.numbers], np.tile(point, (len(numbers), 1))
        inside = numbers.clip(np.minimum(self.low, own), np.maximum(self.high, own))
        rounded = self.zero + np.round((inside - self.zero) / self.step) * self.step
        points[:, self.numbers] = np.where(np.abs(inside - own) <= self.step / 2, own, rounded)
        return points

    def imitate(self, row: Floats) -> Floats:
        """The valid point most like another row."""
        point: Floats = self.with_numbers(self.origin, row[None, self.numbers])[0]
        for choice in self.choices:
            if row[choice.span][: choice.count].any():
                point[choice.span] = row[choice.span]
        for bag in self.bags:
            point[bag.span] = _unit(bag.sizes * (row[bag.span] > 0))
        return point

    def edits(self, point: Floats, appeal: Floats) -> Floats:
        """Points that differ by one category or one word. `appeal` guesses each feature's use, per unit."""
        switches, removals, additions = [], [], []
        for choice in self.choices:
            own, gains = point[choice.span], appeal[choice.span]
            gains = gains[: choice.count] - gains @ own
            switches += [(gains[at], choice, at) for at in _best(gains, own[: choice.count] == 0)]
        for bag in self.bags:
            present, gains = point[bag.span] > 0, appeal[bag.span] * bag.sizes
            sent = self.origin[bag.span] > 0
            removals += [(-gains[at], bag, at) for at in _best(-gains, present & sent)]
            additions += [(gains[at], bag, at) for at in _best(gains, ~present & ~sent)[: MOST_EDITS // 4]]
        points = [_switch(point, choice, at) for _, choice, at in sorted(switches, key=_loss)[:MOST_EDITS]]
        for words in (removals, additions):
            points += [_toggle(point, bag, at) for _, bag, at in sorted(words, key=_loss)[:MOST_EDITS]]
        return np.array(points).reshape(-1, len(point))

    def sweeps(self, appeal: Floats, count: int) -> Floats:
        """Points that differ from the origin in one number, at `count` places across its range."""
        own = self.origin[self.numbers]
        blocks: list[Floats] = [np.empty((0, len(self.origin)))]
        for at in _best(np.abs(appeal[self.numbers]), self.high > self.low):
            numbers = np.tile(own, (count, 1))
            numbers[:, at] = np.linspace(self.low[at], self.high[at], count)
            blocks.append(self.with_numbers(self.origin, numbers))
        return np.concatenate(blocks)

    def sidesteps(self, point: Floats, random: np.random.Generator) -> Floats:
        """Points whose numbers have moved a little less far than those of `point`, in other directions."""
        own = self.origin[self.numbers]
        moves, turns = point[self.numbers] - own, random.normal(size=(MOST_EDITS, len(own)))
        length, angles = np.linalg.norm(moves), np.geomspace(0.05, 1, MOST_EDITS)[:, None]
        aims = moves / (length or 1) + angles * turns / np.linalg.norm(turns, axis=1, keepdims=True)
        lengths = length * (1 - angles * random.uniform(0, 0.3, angles.shape))
        return self.with_numbers(point, own + lengths * aims / np.linalg.norm(aims, axis=1, keepdims=True))

    def retreats(self, point: Floats) -> Floats:
        """Points that undo one of the changes in `point`, or a part of a number's."""
        own = self.origin[self.numbers]
        moves = point[self.numbers] - own
        moved = _best(np.abs(moves), moves != 0)[: MOST_EDITS // 4]
        factors = np.ones((len(moved) + 1, len(SHRINKS), len(own)))
        factors[np.arange(len(moved)), :, moved], factors[-1] = SHRINKS, SHRINKS[:, None]
        points = list(self.with_numbers(point, own + np.concatenate(factors) * moves))
        for choice in self.choices:
            if (point[choice.span] != self.origin[choice.span]).any() and len(points) < 4 * MOST_EDITS:
                points.append(point.copy())
                points[-1][choice.span] = self.origin[choice.span]
        for bag in self.bags:
            differs = (point[bag.span] > 0) != (self.origin[bag.span] > 0)
            points += [_toggle(point, bag, at) for at in _best(bag.sizes, differs)]
        return np.array(points)


def _best(gains: Floats, allowed: Mask) -> Indices:
    places = np.flatnonzero(allowed)
    return places[np.argsort(-gains[places], kind="stable")[:MOST_EDITS]]


def _loss(edit: tuple[float, object, object]) -> float:
    return -edit[0]


def _switch(point: Floats, choice: Choice, at: int) -> Floats:
    changed = point.copy()
    changed[choice.span] = 0
    changed[choice.span][at] = 1
    return changed


def _toggle(point: Floats, bag: Bag, at: int) -> Floats:
    changed, present = point.copy(), point[bag.span] > 0
    present[at] ^= True
    changed[bag.span] = _unit(bag.sizes * present)
    return changed


def _unit(sizes: Floats) -> Floats:
    return sizes / (float(np.linalg.norm(sizes)) or 1)
