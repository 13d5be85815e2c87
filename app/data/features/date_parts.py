"""A date's weekday, month and hour as indicators, from which a linear model can learn weekends or nights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from svmd.app.data.columns.column import NumberColumn
from svmd.app.data.columns.dates import MONTH_NAMES, TIME_OF_DAY
from svmd.app.errors import quote
from svmd.app.phrases import Distinct, Phrase, affected_rows
from svmd.solver.matrices import Floats, Indices

DatePart: TypeAlias = Literal["weekday", "month", "hour"]

# A stored level is a position in one of these lists.
LEVEL_NAMES: dict[DatePart, list[str]] = {
    "weekday": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "month": [names.split()[0].title() for names in MONTH_NAMES],
    "hour": list(map(str, range(24))),
}
EPOCH_WEEKDAY = 3  # 1970 began on a Thursday


def split_dates(days: Floats) -> dict[DatePart, Indices]:
    """The level of each part. `days` has no NaN."""
    nearest = np.rint(days * 24)  # compared in days, since 14:00 times 24 may fall just short of 14
    whole_days, hour = np.divmod(nearest.astype(np.int64) - (days < nearest / 24), 24)
    months = whole_days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return {"weekday": (whole_days + EPOCH_WEEKDAY) % 7, "month": months % 12, "hour": hour}


@dataclass(frozen=True)
class DatePartEncoder:
    """An indicator for each level that training saw, of each part that varied there.

    A gap sets none, since the weekday of the median date would be arbitrary. Nor does an unseen level.
    """

    name: str
    levels: dict[DatePart, list[int]]

    @classmethod
    def fit(cls, column: NumberColumn, counts: Floats) -> "DatePartEncoder":
        days = column.values
        days = days[(counts > 0) & ~np.isnan(days)]
        parts = split_dates(days)
        if column.spec.unit == TIME_OF_DAY:  # beyond 24 hours, it is a duration
            parts = {"hour": parts["hour"]} if (days <= 1).all() else {}
        seen = {part: np.flatnonzero(np.bincount(found)).tolist() for part, found in parts.items()}
        return cls(column.spec.name, {part: levels for part, levels in seen.items() if len(levels) > 1})

    @cached_property
    def features(self) -> list[str]:
        return [
            f"{self.name}:{part}={LEVEL_NAMES[part][level]}"
            for part, levels in self.levels.items()
            for level in levels
        ]

    def indices(self, days: Floats) -> Indices:
        """Each date's indicator for each part, or −1 if training never saw that level. `days` has no NaN."""
        found = split_dates(days)
        columns = [indices[found[part]] for part, indices in self._indices.items()]
        return np.array(columns, np.intp).reshape(len(columns), len(days)).T

    def ones(self, column: NumberColumn) -> tuple[Indices, Indices, list[Phrase]]:
        """The row and indicator of every 1, in order, and a phrase for each part that has unseen levels."""
        days = column.values
        rows = np.flatnonzero(~np.isnan(days))
        indices = self.indices(days[rows])
        is_set = indices >= 0
        phrases = [
            self._unseen_phrase(part, days, rows[~known])
            for part, known in zip(self.levels, is_set.T, strict=True)
            if not known.all()
        ]
        return rows[is_set.nonzero()[0]], indices[is_set], phrases

    def _unseen_phrase(self, part: DatePart, days: Floats, rows: Indices) -> Phrase:
        levels = np.unique(split_dates(days[rows])[part]).tolist()
        return Phrase(
            "{name} has the {part} {levels} ({where})",
            (self.name, part),
            name=quote(self.name),
            part=part,
            levels=Distinct({level: LEVEL_NAMES[part][level] for level in levels}, 3, is_sorted=True),
            where=affected_rows(len(rows), len(days), rows[0]),
        )

    @cached_property
    def _indices(self) -> dict[DatePart, Indices]:
        tables: dict[DatePart, Indices] = {}
        start = 0
        for part, levels in self.levels.items():
            tables[part] = np.full(len(LEVEL_NAMES[part]), -1, np.intp)
            tables[part][levels] = start + np.arange(len(levels))
            start += len(levels)
        return tables
