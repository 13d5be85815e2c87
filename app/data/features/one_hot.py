"""Categories as indicators: a feature for each common one, and one for all the rare ones."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.column import StringColumn
from svmd.app.errors import listing, quote
from svmd.solver.matrices import Floats

RARE_ROWS, RARE_SHARE = 5, 0.01  # a rare category is below both
MAX_LEVELS = 1000
NO_INDICATOR = -1  # the place of a value that sets no indicator


@dataclass(frozen=True)
class OneHotEncoder:
    """The features are `levels`, then the pool if any is rare, then the gaps if they are a category."""

    name: str
    levels: list[str]
    rare: list[str]
    gap_is_category: bool
    gap_place: int  # the indicator that a gap sets

    @classmethod
    def fit(cls, column: StringColumn, counts: Floats) -> "OneHotEncoder":
        gaps, *sizes = np.bincount(column.codes + 1, counts, len(column.levels) + 1).tolist()
        least = min(RARE_ROWS, RARE_SHARE * counts.sum())
        # Categories of equal size share their fate, so that spelling and row order decide nothing.
        crowded_out = sorted(sizes)[-MAX_LEVELS - 1] if len(sizes) > MAX_LEVELS else 0
        found = sorted(
            (category_key(level), level, size)
            for level, size in zip(column.levels, sizes, strict=True)
            if size
        )
        common = {level: size for _, level, size in found if size >= least and size > crowded_out}
        rare = [level for _, level, _ in found if level not in common]
        if gap_is_category := bool(gaps >= least):
            gap_place = len(common) + bool(rare)
        else:
            largest = max(common.values(), default=0)
            commonest = [index for index, size in enumerate(common.values()) if size == largest]
            gap_place = commonest[0] if len(commonest) == 1 else NO_INDICATOR
        return cls(column.spec.name, list(common), rare, gap_is_category, gap_place)

    @cached_property
    def features(self) -> list[str]:
        values = self.levels + ["(rare)"] * bool(self.rare) + ["(missing)"] * self.gap_is_category
        return [f"{self.name}={value}" for value in values]

    def indices(self, levels: list[str]) -> list[int | None]:
        """The indicator of each level, or None if training never saw it."""
        known = self._indices
        return [known[level] if level in known else known.get(category_key(level)) for level in levels]

    @property
    def unseen_index(self) -> int:
        return len(self.levels) if self.rare else NO_INDICATOR

    def restore(self, x: Floats) -> str | None:
        """The category with the largest indicator. The pool is given as one of its members."""
        values: list[str | None] = [*self.levels, *self.rare[:1], None]
        return values[int(x.argmax())] if x.max(initial=0) > 0 else None

    def unseen_phrases(self, column: StringColumn) -> list[str]:
        new = [code for code, index in enumerate(self.indices(column.levels)) if index is None]
        rows = np.flatnonzero(np.isin(column.codes, new))
        if not len(rows):
            return []
        values = listing([quote(column.levels[code]) for code in new], 3)
        return [
            f"{quote(self.name)} has {values} ({len(rows)} of {len(column.codes)} rows, first row {rows[0]})"
        ]

    def gap_phrases(self, column: StringColumn) -> list[str]:
        if self.gap_is_category or not (gaps := np.count_nonzero(column.codes < 0)):
            return []
        fill = "no category" if self.gap_place == NO_INDICATOR else quote(self.levels[self.gap_place])
        return [f"{gaps} in {quote(self.name)} with {fill}"]

    @cached_property
    def _indices(self) -> dict[str, int]:
        """By key, and by the training spelling, which saves working out the key."""
        indices = dict.fromkeys(self.rare, len(self.levels)) | {v: at for at, v in enumerate(self.levels)}
        by_key = {category_key(level): index for level, index in indices.items()}
        return _other_spellings(by_key) | indices | by_key


def _other_spellings(indices: dict[str, int]) -> dict[str, int]:
    """What another format makes of the categories: true of yes, and in a spreadsheet 2134 of 02134."""
    if are_booleans(indices):
        by_truth = {BOOLEANS[key]: index for key, index in indices.items()}
        return {key: by_truth[truth] for key, truth in BOOLEANS.items() if truth in by_truth}
    bare = {key: key.lstrip("0") or "0" for key in indices if key.isdigit()}
    uses = Counter(bare.values())
    return {number: indices[key] for key, number in bare.items() if uses[number] == 1}
