"""How many rows each model has predicted in this process, and how many of them fell inside its margin."""

import threading
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from svmd.solver.matrices import Mask

MAX_MODELS = 200  # bounds the number of Prometheus series


class ModelLabels(NamedTuple):
    model_id: str
    name: str
    version: str


class PredictionCounters:
    """Thread-safe. When full, it evicts the least recently used model."""

    def __init__(self) -> None:
        self._counts: OrderedDict[ModelLabels, tuple[int, int]] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, model: ModelLabels, inside_margin: Mask) -> None:
        self.add_counts(model, len(inside_margin), int(np.count_nonzero(inside_margin)))

    def add_counts(self, model: ModelLabels, new_rows: int, newly_inside: int) -> None:
        with self._lock:
            rows, inside = self._counts.pop(model, (0, 0))
            self._counts[model] = rows + new_rows, inside + newly_inside
            if len(self._counts) > MAX_MODELS:
                self._counts.popitem(last=False)

    def counts(self) -> dict[ModelLabels, tuple[int, int]]:
        """Maps each model to (rows predicted, rows inside the margin)."""
        with self._lock:
            return dict(self._counts)

    def drain(self) -> dict[ModelLabels, tuple[int, int]]:
        """Returns the counts, and resets them."""
        with self._lock:
            counts, self._counts = self._counts, OrderedDict()
        return counts


COUNTERS = PredictionCounters()


async def merge_counts(counts: dict[ModelLabels, tuple[int, int]], _: object) -> None:
    """A follow-up that adds a helper process's counts to the server's."""
    for model, (rows, inside) in counts.items():
        COUNTERS.add_counts(model, rows, inside)
