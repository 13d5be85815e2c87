"""Two-sample tests. Each allows for the size of both samples, and measures a change in a share of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, rel_entr

from svmd.app.figures import number
from svmd.solver.matrices import Floats, Indices, Mask

ALPHA = 0.01  # the chance of any false alarm in one check
LARGE = 0.1  # the least change in a share of rows that counts as drift
LARGE_IF_RARE, RATIO = 0.02, 3  # a small share matters once it is multiplied or divided by this
MIN_EXPECTED = 10  # the test of all categories pools those with fewer expected rows in either sample


@dataclass(frozen=True)
class Signal:
    """One way in which rows may have changed."""

    distance: float
    p_value: float
    is_large: bool
    describe: Callable[[], str]  # called only for those that are shown


@dataclass(frozen=True)
class Verdict:
    drifted: bool
    distance: float
    p_value: float
    describe: Callable[[], str]

    def fields(self, name: str) -> dict[str, Any]:
        figures = {"drifted": self.drifted, "distance": self.distance, "p_value": self.p_value}
        return figures | {"summary": f"{name}: {self.describe()}"}


def judge(signals: Sequence[Signal], n_checks: int) -> Verdict:
    """The worst of one column's signals, with Bonferroni's correction for them and for `n_checks` columns."""
    verdicts = []
    for signal in signals:
        p_value = min(signal.p_value * len(signals) * n_checks, 1.0)
        verdicts.append(
            Verdict(signal.is_large and p_value < ALPHA, signal.distance, p_value, signal.describe)
        )
    return max(verdicts, key=lambda verdict: (verdict.drifted, verdict.distance))


def strongest(distances: Floats, p_values: Floats, large: Mask, describe: Callable[[int], str]) -> Signal:
    """One signal for many comparisons: the surest of the large changes, or else the largest change."""
    at = int(np.lexsort((-distances, np.where(large, p_values, 2)))[0])
    p_value = float(p_values[at]) * len(distances)
    return Signal(float(distances[at]), p_value, bool(large[at]), lambda: describe(at))


def share_signal(
    before: ArrayLike,
    n_before: int,
    after: ArrayLike,
    n_after: int,
    name: Callable[[int], str],
    *,
    watch_rare: bool = False,
    is_bound: bool = False,
) -> Signal:
    """Compares counts of the rows that have something. With `is_bound`, `before` is only an upper bound."""
    old, new = np.atleast_1d(before) / n_before, np.atleast_1d(after) / n_after
    distances = (new - old).clip(min=0) if is_bound else np.abs(new - old)
    large = distances >= LARGE
    if watch_rare:
        large |= (distances >= LARGE_IF_RARE) & (np.maximum(old, new) >= RATIO * np.minimum(old, new))

    def describe(at: int) -> str:
        bound = "at most " if is_bound and old[at] else ""
        return f"{name(at)} {bound}{percent(old[at])} → {percent(new[at])} of rows"

    p_values = np.where(distances > 0, _share_p_values(old, n_before, new, n_after), 1)
    return strongest(distances, p_values, large, describe)


def _share_p_values(old: Floats, n_old: int, new: Floats, n_new: int) -> Floats:
    """The likelihood-ratio test of each 2 × 2 table, with Yates's correction for small counts."""
    pooled = (old * n_old + new * n_new) / (n_old + n_new)
    statistic = np.zeros(len(old))
    for share, n in ((old, n_old), (new, n_new)):
        nearer = share - (share - pooled).clip(-0.5 / n, 0.5 / n)
        statistic += 2 * n * (rel_entr(nearer, pooled) + rel_entr((1 - nearer).clip(min=0), 1 - pooled))
    return np.asarray(chdtrc(1, statistic.clip(min=0)))


def category_signals(
    before: Indices, after: Indices, name: Callable[[int], str], *, watch_rare: bool = False, pools: int = 0
) -> list[Signal]:
    """Compares each category's share, and then all together, which finds many small changes.

    The last `pools` counts are of categories that were pooled for being rare in training. New rows always
    have more of those, so they are not compared by themselves.
    """
    n_before, n_after, n_own = int(before.sum()), int(after.sum()), len(before) - pools
    if not (n_before and n_after and n_own):
        return []
    if len(before) == n_own == 2:  # the second says the same as the first
        n_own = 1
    each = share_signal(before[:n_own], n_before, after[:n_own], n_after, name, watch_rare=watch_rare)
    common = (before + after) * min(n_before, n_after) >= MIN_EXPECTED * (n_before + n_after)
    common[n_own:] = False
    table = np.array([[*counts[common], counts[~common].sum()] for counts in (before, after)], float)
    table = table[:, table.any(axis=0)]
    if table.shape[1] < 3:
        return [each]
    expected = np.outer([n_before, n_after], table.sum(axis=0)) / table.sum()
    p_value = float(chdtrc(table.shape[1] - 1, max(2 * rel_entr(table, expected).sum(), 0)))
    distance = float(np.abs(table[0] / n_before - table[1] / n_after).sum() / 2)
    return [each, Signal(distance, p_value, distance >= LARGE, each.describe)]


def smirnov_p_values(distances: ArrayLike, n_before: ArrayLike, n_after: ArrayLike) -> Floats:
    """The Kolmogorov–Smirnov test. This first term of its series errs towards finding nothing."""
    sizes = np.multiply(n_before, n_after) / np.maximum(np.add(n_before, n_after), 1)
    return np.asarray(2 * np.exp(-2 * sizes * np.square(distances)))


def percent(share: float) -> str:
    """Whole percents, with more digits near 0 and 1."""
    if 0.095 <= share < 0.995 or share in (0, 1):
        return f"{share:.0%}"
    return f"{100 * share:.{2 if share < 0.5 else 4}g}%"


def change(before: float, after: float) -> str:
    """With enough digits to tell the two apart."""
    digits = next((count for count in (3, 6, 9) if number(before, count) != number(after, count)), 3)
    return f"{number(before, digits)} → {number(after, digits)}"
