"""Compares each of a profile's series of numbers with the same series of new rows."""

from collections.abc import Callable, Iterable

import numpy as np

from svmd.app.data.features.profile import Profile, count_at_cuts
from svmd.app.diagnostics.drift.signals import LARGE, change, percent, smirnov_p_values
from svmd.app.figures import number
from svmd.solver.matrices import Floats

MOVED_ON = 0.05  # the share of rows beyond the last training value


class SeriesComparison:
    """Each array has an entry for each series. Gaps are left out."""

    def __init__(self, profile: Profile, blocks: Iterable[Floats]) -> None:
        self._cuts, shape = profile.cuts, profile.cuts.shape
        below, at_most = np.zeros(shape, np.intp), np.zeros(shape, np.intp)
        self.n_before, self.n_after = profile.at_most[:, -1], np.zeros(shape[0], np.intp)
        self.old_medians, self.new_medians, start = profile.cuts[:, shape[1] // 2], np.zeros(shape[0]), 0
        for values in blocks:
            part, start = slice(start, start + len(values)), start + len(values)
            values.sort(axis=1)
            below[part], at_most[part] = count_at_cuts(values, profile.cuts[part])
            self.n_after[part] = counts = np.count_nonzero(~np.isnan(values), axis=1)
            self.new_medians[part] = values[np.arange(len(values)), (counts - 1).clip(min=0) // 2]
        # The shares over each cut, and then the shares from each cut up.
        self._old = 1 - np.hstack([profile.at_most, profile.below]) / self.n_before.clip(min=1)[:, None]
        self._new = 1 - np.hstack([at_most, below]) / self.n_after.clip(min=1)[:, None]
        self._changes = (self._new - self._old) * ((self.n_before > 0) & (self.n_after > 0))[:, None]
        self.rises, self.falls = (each.max(axis=1).clip(min=0) for each in (self._changes, -self._changes))
        self.distances = np.maximum(self.rises, self.falls)
        self.p_values = smirnov_p_values(self.distances, self.n_before, self.n_after)

    def has_moved_on(self, at: int) -> bool:
        """Whether the values have not shifted down, and some are above all that training saw."""
        return bool(self._changes[at, self._cuts.shape[1] - 1] >= MOVED_ON and self.falls[at] < LARGE)

    def describe(self, at: int, write_date: Callable[[float], str] | None = None) -> str:
        """By the median, unless that hides most of the change."""
        if not (self.n_before[at] and self.n_after[at]):
            return "no values to compare"
        n_cuts, sizes = self._cuts.shape[1], np.abs(self._changes[at])
        old, new = float(self.old_medians[at]), float(self.new_medians[at])
        is_same = np.isclose(old, new, 1e-9, 1e-9 * (self._cuts[at, -2] - self._cuts[at, 1]))
        is_flag = len(np.unique(self._cuts[at])) == 2
        if not sizes.any() or (
            sizes[n_cuts // 2 :: n_cuts].max() >= sizes.max() / 2 and not is_same and not is_flag
        ):
            return f"median {write_date(old)} → {write_date(new)}" if write_date else self._medians(at)
        place = int((sizes >= sizes.max() - 1e-12).argmax())
        cut = self._tidy(at, self._cuts[at, place % n_cuts])
        words = ("after", "from") if write_date else ("over", "at least")
        shares = f"{percent(self._old[at, place])} → {percent(self._new[at, place])}"
        value = write_date(cut) if write_date else number(cut, 4)
        return f"{words[place // n_cuts]} {value} in {shares} of rows"

    def _medians(self, at: int) -> str:
        return f"median {change(self._tidy(at, self.old_medians[at]), self._tidy(at, self.new_medians[at]))}"

    def _tidy(self, at: int, value: float) -> float:
        """Scaling and unscaling a zero leaves a rounding error."""
        return 0.0 if abs(value) <= 1e-14 * np.abs(self._cuts[at]).max() else float(value)
