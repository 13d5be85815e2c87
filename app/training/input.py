"""The input of a training job: checked rows, ready to be stored and fitted."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from app.storage.bundles import Bundle
from app.tables.labels import Label
from solver.matrices import Floats, Indices


@dataclass(frozen=True)
class TrainingInput:
    options: dict[str, Any]
    features: list[str]
    classes: list[Label]
    X: Floats
    y: Indices
    sample_weights: Floats
    class_weights: Floats

    def data_hash(self) -> str:
        digest = hashlib.sha256(json.dumps([self.X.shape, self.classes]).encode())
        for array, layout in ((self.X, "<f8"), (self.y, "<i8"), (self.sample_weights, "<f8")):
            digest.update(array.astype(layout, order="C", copy=False).data)
        return digest.hexdigest()

    def to_bundle(self) -> Bundle:
        return Bundle(
            {name: getattr(self, name) for name in ("options", "features", "classes")},
            {name: getattr(self, name) for name in ("X", "y", "sample_weights", "class_weights")},
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "TrainingInput":
        return cls(**bundle.facts, **bundle.arrays)
