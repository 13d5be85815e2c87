"""How many rows each model has predicted in this process, and how many of them it watches for drift.

Those are a classifier's rows inside the margin, and an anomaly model's flagged rows.
"""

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
    task: str = "classification"


class PredictionCounters:
    """Thread-safe. When full, it evicts the least recently used model."""

    def __init__(self) -> None:
        self._counts: OrderedDict[ModelLabels, tuple[int, int]] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, model: ModelLabels, n_rows: int, watched: Mask | None) -> None:
        self.add_counts(model, n_rows, 0 if watched is None else int(np.count_nonzero(watched)))

    def add_counts(self, model: ModelLabels, new_rows: int, newly_watched: int) -> None:
        with self._lock:
            rows, watched = self._counts.pop(model, (0, 0))
            self._counts[model] = rows + new_rows, watched + newly_watched
            if len(self._counts) > MAX_MODELS:
                self._counts.popitem(last=False)

    def counts(self) -> dict[ModelLabels, tuple[int, int]]:
        """Maps each model to (rows predicted, rows watched)."""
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
    for model, (rows, watched) in counts.items():
        COUNTERS.add_counts(model, rows, watched)
