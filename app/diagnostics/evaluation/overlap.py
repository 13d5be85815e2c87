"""Whether rows took part in training, told from the sample of training rows that a model keeps.

Rows are hashed once prepared, so their source, format and unused columns make no difference.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import bdtrc, betainccinv

from svmd.solver.matrices import Indices, Matrix, entries_per_row, slices

Hashes: TypeAlias = NDArray[np.uint64]

BATCH_ENTRIES = 1 << 20
DROPPED_BITS = 24  # of 52, leaving eight digits: formats differ in the last ones
RARE = 0.1  # repeated rows for each single one
CHANCE = 1e-3  # of taking repeats that are natural to the data for training rows


@dataclass(frozen=True)
class TrainingSample:
    n_training_rows: int | None
    rows: Indices  # positions among the training rows
    hashes: Hashes

    def is_whole_of(self, hashes: Hashes) -> bool:
        """Whether these are the training rows, in their order unless the sample holds them all."""
        if len(hashes) != self.n_training_rows:
            return False
        return np.array_equal(np.sort(hashes[self.rows]), np.sort(self.hashes))

    def overlaps(self, hashes: Hashes) -> bool:
        """Independent rows of a few discrete columns repeat too, so a repeat by itself proves nothing."""
        return _too_many_repeats(hashes, self.hashes) or _too_many_repeats(self.hashes, hashes)


def hash_rows(X: Matrix) -> Hashes:
    """The same for a dense row and a sparse one."""
    hashes = np.empty(X.shape[0], np.uint64)
    for part in slices(len(hashes), int(BATCH_ENTRIES / max(entries_per_row(X), 1)) + 1):
        rows = csr_array(X[part], dtype=np.float64)
        values = (rows.data.view(np.uint64) + (1 << DROPPED_BITS - 1)) >> DROPPED_BITS
        entries = _mix(values + _mix(rows.indices.astype(np.uint64) + 1)) * (rows.data != 0)
        sums = np.concatenate([np.zeros(1, np.uint64), entries.cumsum()])
        hashes[part] = np.diff(sums[rows.indptr])
    return hashes


def _mix(bits: Hashes) -> Hashes:
    """The last step of SplitMix64."""
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def _too_many_repeats(rows: Hashes, others: Hashes) -> bool:
    """An independent row is among `others` about as often as one of those is among the rest (Good–Turing)."""
    repeats = np.count_nonzero(np.isin(rows, others))
    singles = np.count_nonzero(np.unique(others, return_counts=True)[1] == 1)
    if not repeats or not singles:
        return False
    twins = len(others) - singles
    if repeats == len(rows) and twins < RARE * singles and (twins / len(others)) ** repeats < CHANCE:
        return True  # a handful of rows, too few for the cautious rate below
    highest_rate = betainccinv(twins + 1, singles, CHANCE)
    return bool(bdtrc(repeats - 1, len(rows), highest_rate) < CHANCE)
