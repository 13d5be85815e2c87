"""Whether evaluation rows took part in training. If so, the held-out bound is only an estimate.

Prepared rows are hashed and compared with the model's sample of training rows, so their source, format and
unused columns make no difference. A small part of a large training set has few rows in the sample, so f(x)
is compared too: training stored it for every row. A part of data in which nearly every row repeats can
still go unnoticed, unless it comes as a dataset that the model was trained on.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import bdtrc, betainccinv

from svmd.app.diagnostics.schemas import Bound
from svmd.app.errors import Notice
from svmd.app.models.schemas import ModelSummary
from svmd.solver.diagnostics.bounds.bound import held_out_limit, make_bound
from svmd.solver.matrices import Floats, Indices, Mask, Matrix, entries_per_row, slices

Hashes: TypeAlias = NDArray[np.uint64]

BATCH_ENTRIES = 1 << 17
DROPPED_BITS = 24  # of the 52 in a mantissa. Eight digits remain, since formats differ in the last ones
RARE_DUPLICATES = 0.1  # duplicates count as rare below this many for each row that occurs once
FALSE_ALARM_RATE = 1e-3  # the chance of mistaking the data's own duplicates for training rows
INDEPENDENT = "The rows are drawn independently, from the same source as those that the model will meet."
UNUSED = (
    "The rows took no part in training, tuning or choosing this model. You must make sure of that: "
    "svmd cannot recognise every such row."
)
DEPENDENT = "This model's rows come in {}, so they are not independent, and nothing is promised."
DEPENDENCE = {  # by the scheme of folds, or by a warning's code
    "grouped": "groups",
    "possible_groups": "groups",
    "time": "time order",
    "possible_time_order": "time order",
}
REMEDY = "so the scores flatter the model. Evaluate on rows that took no part in training."


@dataclass(frozen=True)
class TrainingSample:
    n_training_rows: int | None
    rows: Indices  # positions among the training rows
    hashes: Hashes
    value_hashes: Hashes  # of every training row, from `hash_values`

    def is_training_data(self, hashes: Hashes) -> bool:
        """The rows must be in their training order, unless the sample holds all of them."""
        if len(hashes) != self.n_training_rows:
            return False
        return np.array_equal(np.sort(hashes[self.rows]), np.sort(self.hashes))

    def overlaps(self, hashes: Hashes) -> bool:
        """Independent rows of a few discrete columns repeat too, so a repeat by itself proves nothing."""
        return _too_many_repeats(hashes, self.hashes) or _too_many_repeats(self.hashes, hashes)

    def shares_values(self, value_hashes: Hashes) -> bool:
        """Tests one direction only: a fit ties many training rows at ±1, and one new row may equal them."""
        return _too_many_repeats(value_hashes, self.value_hashes)

    def recognise(self, hashes: Hashes, value_hashes: Hashes) -> tuple[Mask, bool]:
        """The rows that match a training row, and whether every training row among them would."""
        by_row, by_value = _are_among(hashes, self.hashes), _are_among(value_hashes, self.value_hashes)
        has_all_rows = len(self.hashes) == self.n_training_rows
        if has_all_rows:  # f would add false matches where it takes few values, as with boosting
            return by_row, True
        return by_row | by_value, bool(len(self.value_hashes) and by_value[by_row].all())


def hash_values(values: Floats) -> Hashes:
    """`values` has each row's f or margins, of shape (rows, machines)."""
    return hash_rows(np.abs(values).sum(axis=1, keepdims=True))


def hash_rows(X: Matrix) -> Hashes:
    """A hash of each row's non-zero entries, so a dense row and its sparse form agree."""
    hashes = np.empty(X.shape[0], np.uint64)
    for part in slices(len(hashes), int(BATCH_ENTRIES / max(entries_per_row(X), 1)) + 1):
        rows = csr_array(X[part], dtype=np.float64)
        values = (rows.data.view(np.uint64) + (1 << DROPPED_BITS - 1)) >> DROPPED_BITS
        entries = _mix(values + _mix(rows.indices.astype(np.uint64) + 1)) * (rows.data != 0)
        sums = np.concatenate([np.zeros(1, np.uint64), entries.cumsum()])
        hashes[part] = np.diff(sums[rows.indptr])
    return hashes


def _mix(bits: Hashes) -> Hashes:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = (bits ^ bits >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> 27) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


def _are_among(rows: Hashes, others: Hashes) -> Mask:
    others = np.sort(others)  # np.isin takes seconds on millions of hashes
    return others.searchsorted(rows, "right") > others.searchsorted(rows, "left")


def _too_many_repeats(rows: Hashes, others: Hashes) -> bool:
    """A binomial test. The share of duplicates in `others` estimates the chance of a repeat (Good 1953)."""
    repeats = np.count_nonzero(_are_among(np.sort(rows), others))  # sorted keys are found faster
    singletons = np.count_nonzero(np.unique(others, return_counts=True)[1] == 1)
    if not repeats or not singletons:
        return False
    duplicates = len(others) - singletons
    are_rare = duplicates < RARE_DUPLICATES * singletons
    if repeats == len(rows) and are_rare and (duplicates / len(others)) ** repeats < FALSE_ALARM_RATE:
        return True  # all repeat, but they are too few for the conservative test below
    highest_rate = betainccinv(duplicates + 1, singletons, FALSE_ALARM_RATE)
    return bool(bdtrc(repeats - 1, len(rows), highest_rate) < FALSE_ALARM_RATE)


def reuse_warning(
    sample: TrainingSample, hashes: Hashes, value_hashes: Hashes, shared_datasets: Collection[str] = ()
) -> Notice | None:
    """`shared_datasets` are those of the rows that the model records as its own."""
    if sample.is_training_data(hashes):
        return Notice(code="training_data", message=f"These rows are the training data, {REMEDY}")
    if shared_datasets:
        message = f"The model was trained on the dataset {min(shared_datasets)}, {REMEDY}"
        return Notice(code="training_overlap", message=message)
    if sample.overlaps(hashes) or sample.shares_values(value_hashes):
        message = f"More of these rows are training rows than chance would give, {REMEDY}"
        return Notice(code="training_overlap", message=message)
    return None


def dependence_kind(model: ModelSummary) -> str | None:
    """What this model's rows are known to come in: groups or time order."""
    signs = [model.scores.scheme if model.scores else "", *(warning.code for warning in model.warnings)]
    return next((DEPENDENCE[sign] for sign in signs if sign in DEPENDENCE), None)


def dependence_caveat(model: ModelSummary) -> str | None:
    """Why this model's rows may not be independent, if anything is known."""
    return DEPENDENT.format(kind) if (kind := dependence_kind(model)) else None


def held_out_bound(
    n_errors: int, n_rows: int, delta: float, reuse: Notice | None, dependent: str | None
) -> Bound:
    value = held_out_limit(n_errors, n_rows, delta)
    terms = {"errors": n_errors, "m": n_rows, "error_rate": n_errors / n_rows, "delta": delta}
    conditions = [dependent or INDEPENDENT, reuse.message if reuse else UNUSED]
    bound = make_bound(
        "held_out", "estimate" if reuse or dependent else "guarantee", value, terms, conditions
    )
    return Bound(**vars(bound))
