"""How a binary classifier's functional margins are spread. Any algorithm has them."""

import math
from dataclasses import dataclass

import numpy as np

from svmd.solver.matrices import Floats

LEVELS = (0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1.0)
MOST_BINS = 40


@dataclass(frozen=True)
class Quantile:
    level: float
    value: float


@dataclass(frozen=True)
class Histogram:
    """Bin i counts the margins above edges[i] and up to edges[i + 1]."""

    edges: list[float]
    counts: list[int]


@dataclass(frozen=True)
class Distribution:
    mean: float
    quantiles: list[Quantile]
    histogram: Histogram


def margin_distribution(ascending: Floats) -> Distribution:
    places = np.multiply(LEVELS, len(ascending) - 1)
    below, above = ascending[places.astype(np.intp)], ascending[np.ceil(places).astype(np.intp)]
    values = (below + (above - below) * (places % 1)).tolist()
    edges = _edges(values[0], values[1], values[-2], values[-1])
    counts = np.diff(np.searchsorted(ascending, edges, side="right"))
    return Distribution(
        mean=float(ascending.mean()),
        quantiles=[Quantile(*pair) for pair in zip(LEVELS, values, strict=True)],
        histogram=Histogram(edges, counts.tolist()),
    )


def _edges(least: float, low: float, high: float, most: float) -> list[float]:
    """Multiples of a power of two, so that no bin straddles 0, nor ±1 unless bins are wider than that.

    Equal bins cover `low` to `high`, −1 to 1, and all else that is near. A far tail gets one wide bin.
    """
    low, high = min(low, -1), max(high, 1)
    reach = (high - low) / 2
    low, high = max(min(least, low), low - reach), min(max(most, high), high + reach)
    step = 2.0 ** math.ceil(math.log2((high - low) / (MOST_BINS - 2)))
    edges = [step * place for place in range(math.ceil(low / step) - 1, math.ceil(high / step) + 1)]
    before = [least - max(step, abs(least) * 1e-15)] if least <= edges[0] else []
    return before + edges + ([most] if most > edges[-1] else [])
