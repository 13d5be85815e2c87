"""Counts the rows that each model has predicted in this process: in all, by class, and the watched ones.

Watched rows are those inside a classifier's margin, and those that an anomaly model flags.
"""

import operator
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from svmd.app.data.tables.labels import label_text
from svmd.app.models.schemas import Model
from svmd.solver.matrices import Mask

# These bound the number of Prometheus series, and the length of their labels.
MAX_MODELS = 200
MAX_CLASSES = 50
MAX_LABEL_LENGTH = 100
OTHER_CLASSES = "(others)"


def series_labels(texts: Sequence[str]) -> tuple[str, ...]:
    """Users' texts, made short, encodable and distinct. Prometheus drops a series that repeats another."""
    labels: dict[str, None] = {}
    for text in texts:
        label = text[:MAX_LABEL_LENGTH].encode(errors="replace").decode()
        while label in labels:
            label += f" #{len(labels)}"
        labels[label] = None
    return tuple(labels)


class ModelLabels(NamedTuple):
    model_id: str
    name: str
    version: str
    task: str = "classification"
    classes: tuple[str, ...] = ()  # the last also counts any classes after it

    @classmethod
    def of(cls, model: Model) -> Self:
        classes = list(map(label_text, model.classes or ()))
        if len(classes) > MAX_CLASSES:
            classes[MAX_CLASSES - 1 :] = [OTHER_CLASSES]
        return cls(model.id, model.name or "", str(model.version or ""), model.task, series_labels(classes))


class Counts(NamedTuple):
    rows: int
    watched: int
    by_class: list[int]


class PredictionCounters:
    """Thread-safe. When full, it evicts the least recently used model."""

    def __init__(self) -> None:
        self._counts: OrderedDict[ModelLabels, Counts] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, model: ModelLabels, predictions: NDArray[Any], watched: Mask | None) -> None:
        """A classifier's `predictions` are positions in its classes."""
        by_class = [0] * len(model.classes)
        if by_class and len(predictions) == 1:  # bincount would slow a one-row request
            by_class[min(predictions.item(), len(by_class) - 1)] = 1
        elif by_class:
            by_class = np.bincount(predictions.clip(max=len(by_class) - 1), minlength=len(by_class)).tolist()
        n_watched = 0 if watched is None else int(np.count_nonzero(watched))
        self.add_counts(model, Counts(len(predictions), n_watched, by_class))

    def add_counts(self, model: ModelLabels, new: Counts) -> None:
        with self._lock:
            if old := self._counts.pop(model, None):
                by_class = list(map(operator.add, old.by_class, new.by_class))
                new = Counts(old.rows + new.rows, old.watched + new.watched, by_class)
            self._counts[model] = new
            if len(self._counts) > MAX_MODELS:
                self._counts.popitem(last=False)

    def counts(self) -> dict[ModelLabels, Counts]:
        with self._lock:
            return dict(self._counts)

    def drain(self) -> dict[ModelLabels, Counts]:
        """Returns the counts, and resets them."""
        with self._lock:
            counts, self._counts = self._counts, OrderedDict()
        return counts


COUNTERS = PredictionCounters()


async def merge_counts(counts: dict[ModelLabels, Counts], _: object) -> None:
    """A follow-up that adds a helper process's counts to the server's."""
    for model, new in counts.items():
        COUNTERS.add_counts(model, new)
