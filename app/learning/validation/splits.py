"""Which rows each fold learns from, and which it holds out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from svmd.solver.matrices import Indices

Split: TypeAlias = tuple[Indices, Indices]  # a fold's training rows and its held-out rows
NEVER = -1


@dataclass(frozen=True)
class Splits:
    """The folds that can be fitted. Their rows are listed on demand, since there may be a thousand."""

    rows: Indices  # those that take part. The other arrays have an entry for each
    strata: Indices
    held_in: Indices  # the fold that holds the row out, or NEVER
    learnt_from: Indices  # the first fold that may learn from it
    n_planned: int
    strata_needed: int  # among a fold's training rows: two classes, or just some rows

    @cached_property
    def learnt(self) -> Indices:
        """How many rows of each stratum each planned fold learns from."""
        held = self.held_in >= self.learnt_from
        available = self._count(self.learnt_from, self.strata).cumsum(axis=0)
        return np.asarray(available - self._count(self.held_in[held], self.strata[held]))

    @cached_property
    def held(self) -> Indices:
        """How many rows of each stratum each planned fold holds out."""
        held = self.held_in != NEVER
        return self._count(self.held_in[held], self.strata[held])

    @cached_property
    def usable(self) -> Indices:
        return np.flatnonzero(np.count_nonzero(self.learnt, axis=1) >= self.strata_needed)

    def __len__(self) -> int:
        return len(self.usable)

    def __getitem__(self, at: int) -> Split:
        fold = self.usable[at]
        held = self.held_in == fold
        return self.rows[(self.learnt_from <= fold) & ~held], self.rows[held]

    def __iter__(self) -> Iterator[Split]:
        return map(self.__getitem__, range(len(self)))

    def _count(self, folds: Indices, strata: Indices) -> Indices:
        width = int(self.strata.max()) + 1
        counts = np.bincount(folds * width + strata, minlength=(self.n_planned + 1) * width)
        return counts.reshape(-1, width)[: self.n_planned]
