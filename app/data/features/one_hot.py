"""One-hot encoding: an indicator for each common category, and one shared by the rare ones."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.data.columns.categories import cased_key, category_key, has_case
from svmd.app.data.columns.column import StringColumn
from svmd.app.data.features.numbers import imputed_phrase
from svmd.app.errors import quote
from svmd.app.phrases import Distinct, Phrase, affected_rows
from svmd.solver.matrices import Floats

RARE_ROWS, RARE_SHARE = 5, 0.01  # a category is rare if it is below both
MAX_LEVELS = 1000  # all but this many largest categories are rare too
NO_INDICATOR = -1  # the index of a value that sets no indicator


@dataclass(frozen=True)
class OneHotEncoder:
    """The features are `levels`, then (rare) and (missing) if needed. The fields are stored keys.

    A missing value is a category unless it was rare in training. Then it is imputed with the commonest level,
    or with none on a tie. An unseen category sets (rare) if there is one, and otherwise nothing.
    """

    name: str
    levels: list[str]
    rare: list[str]
    gap_is_category: bool
    gap_place: int  # the indicator that a missing value sets
    keep_case: bool = False  # whether every new value must match a level's letter case

    @classmethod
    def fit(cls, column: StringColumn, counts: Floats) -> "OneHotEncoder":
        missing, *sizes = np.bincount(column.codes + 1, counts, len(column.levels) + 1).tolist()
        least = min(RARE_ROWS, RARE_SHARE * counts.sum())
        # Categories of equal size are kept or pooled together, so spelling and row order have no effect.
        size_cutoff = sorted(sizes)[-MAX_LEVELS - 1] if len(sizes) > MAX_LEVELS else 0
        found = sorted(
            (category_key(level), level, size)
            for level, size in zip(column.levels, sizes, strict=True)
            if size
        )
        common = {level: size for _, level, size in found if size >= least and size > size_cutoff}
        rare = [level for _, level, _ in found if level not in common]
        if gap_is_category := bool(missing >= least):
            gap_place = len(common) + bool(rare)
        else:
            largest = max(common.values(), default=0)
            commonest = [index for index, size in enumerate(common.values()) if size == largest]
            gap_place = commonest[0] if len(commonest) == 1 else NO_INDICATOR
        return cls(
            column.spec.name, list(common), rare, gap_is_category, gap_place, column.spec.exact == "all"
        )

    @cached_property
    def features(self) -> list[str]:
        values = self.levels + ["(rare)"] * bool(self.rare) + ["(missing)"] * self.gap_is_category
        return [f"{self.name}={value}" for value in values]

    def indices(self, levels: list[str]) -> list[int | None]:
        """The indicator of each level, or None if training never saw it."""
        known = self._indices
        return [known[level] if level in known else self._find(level) for level in levels]

    def is_exact(self, level: str) -> bool:
        """Whether another case of the level is another category."""
        return category_key(level) in self._exact_keys

    @property
    def unseen_index(self) -> int:
        return len(self.levels) if self.rare else NO_INDICATOR

    def restore(self, x: Floats) -> str | None:
        """The category with the largest indicator. For (rare), one of the rare categories."""
        values: list[str | None] = [*self.levels, *self.rare[:1], None]
        return values[int(x.argmax())] if x.max(initial=0) > 0 else None

    def unseen_phrases(self, column: StringColumn) -> list[Phrase]:
        new = [code for code, index in enumerate(self.indices(column.levels)) if index is None]
        rows = np.flatnonzero(np.isin(column.codes, new))
        if not len(rows):
            return []
        key = category_key if column.spec.exact == "none" else str
        values = Distinct({key(column.levels[code]): quote(column.levels[code]) for code in new}, 3)
        where = affected_rows(len(rows), len(column.codes), rows[0])
        return [
            Phrase(
                "{name} has {values} ({where})", self.name, name=quote(self.name), values=values, where=where
            )
        ]

    def imputed_phrases(self, column: StringColumn) -> list[Phrase]:
        if self.gap_is_category or not (missing := np.count_nonzero(column.codes < 0)):
            return []
        fill = "no category" if self.gap_place == NO_INDICATOR else quote(self.levels[self.gap_place])
        return [imputed_phrase(self.name, int(missing), fill)]

    def _find(self, level: str) -> int | None:
        key = category_key(level)
        return self._by_case.get(cased_key(level)) if key in self._exact_keys else self._indices.get(key)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {level: category_key(level) for level in self.rare + self.levels}

    @cached_property
    def _exact_keys(self) -> set[str]:
        uses = Counter(self._keys.values())
        return {key for key, count in uses.items() if count > 1 or (self.keep_case and has_case(key))}

    @cached_property
    def _by_case(self) -> dict[str, int]:
        return {cased_key(level): self._indices[level] for level in self._keys if self.is_exact(level)}

    @cached_property
    def _indices(self) -> dict[str, int]:
        """Indexed by category key, and also by training spelling, which saves computing the key."""
        indices = dict.fromkeys(self.rare, len(self.levels)) | {v: at for at, v in enumerate(self.levels)}
        by_key = {self._keys[level]: index for level, index in indices.items()}
        loose = _aliases(by_key) | by_key
        return {key: index for key, index in loose.items() if key not in self._exact_keys} | indices


def _aliases(indices: dict[str, int]) -> dict[str, int]:
    """Spellings that other formats give the categories: true for yes, or a spreadsheet's 2134 for 02134."""
    if are_booleans(indices):
        by_boolean = {BOOLEANS[key]: index for key, index in indices.items()}
        return {key: by_boolean[boolean] for key, boolean in BOOLEANS.items() if boolean in by_boolean}
    bare = {key: key.lstrip("0") or "0" for key in indices if key.isdigit()}
    uses = Counter(bare.values())
    return {number: indices[key] for key, number in bare.items() if uses[number] == 1}
