"""What folds must respect: each row's group, its time, or the fold that the user gave it."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmd.app.errors import quote
from svmd.solver.matrices import Indices, Mask

KeyScheme: TypeAlias = Literal["grouped", "time", "given"]
OPTIONS: dict[KeyScheme, str] = {"grouped": "group_column", "time": "time_column", "given": "fold_column"}
NOUNS: dict[KeyScheme, str] = {"grouped": "group", "time": "time", "given": "fold"}
N_PERIODS = 50  # time is cut into this many periods, whose errors are taken to be independent


@dataclass(frozen=True)
class FoldKeys:
    """Rows with the same key always stay in the same fold.

    A key is the number of rows with a smaller value, so a gap in rows keeps its meaning in any subset.
    """

    scheme: KeyScheme
    keys: Indices
    column: str | None = None  # None for the `groups` of X
    gap: int = 0  # for time: how many rows before a fold are left out

    @classmethod
    def of(
        cls, scheme: KeyScheme, values: NDArray[Any], counted: Mask, column: str | None = None, gap: int = 0
    ) -> "FoldKeys":
        return cls(scheme, np.sort(values[counted]).searchsorted(values), column, gap)

    @property
    def option(self) -> str:
        """The field of the request that gave the keys."""
        return "groups" if self.column is None else OPTIONS[self.scheme]

    @property
    def source(self) -> str:
        """For a message."""
        return self.option if self.column is None else f"{self.option} {quote(self.column)}"

    @property
    def noun(self) -> str:
        return NOUNS[self.scheme]

    @property
    def clusters(self) -> Indices | None:
        """Each row's cluster, for standard errors: errors within one are correlated. None for given folds."""
        if self.scheme == "time":
            return np.asarray((self.keys - self.keys.min()) * N_PERIODS // (np.ptp(self.keys) + 1))
        return self.keys if self.scheme == "grouped" else None

    def take(self, rows: Indices) -> "FoldKeys":
        return replace(self, keys=self.keys[rows])
