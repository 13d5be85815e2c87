"""A bundle is plain facts and named arrays. Its bytes are an npz archive, which holds no pickle."""

import io
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import byte_size

MANIFEST = "manifest.json"
APART = "bytes_apart"
CSR_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Bundle:
    facts: dict[str, Any] = field(default_factory=dict)  # JSON values
    arrays: dict[str, Any] = field(default_factory=dict)  # NumPy or CSR arrays

    @property
    def nbytes(self) -> int:
        """With the arrays that were set apart, as if they had been read."""
        apart: dict[str, int] = self.facts.get(APART, {})
        return sum((apart | {name: byte_size(array) for name, array in self.arrays.items()}).values())

    def set_apart(self, name: str) -> tuple["Bundle", "Bundle"]:
        """The bundle without one array, and that array in a bundle of its own."""
        rest = {key: array for key, array in self.arrays.items() if key != name}
        sizes = {APART: {name: byte_size(self.arrays[name])}}
        return Bundle(self.facts | sizes, rest), Bundle(arrays={name: self.arrays[name]})

    def rejoined(self, read_apart: Callable[[], "Bundle"]) -> "Bundle":
        """Undoes `set_apart`, but reads the array only when it is first looked up by name."""
        return Bundle(self.facts, _Rejoined(self, read_apart))

    def to_bytes(self) -> bytes:
        entries: dict[str, Any] = {}
        sparse_shapes = {}
        for name, array in self.arrays.items():
            if isinstance(array, csr_array):
                sparse_shapes[name] = [int(length) for length in array.shape]
                entries |= {f"{name}.{part}": getattr(array, part) for part in CSR_PARTS}
            else:
                entries[name] = array
        # The standard library keeps integers of any size exact, as labels need.
        manifest = json.dumps({"facts": self.facts, "sparse_shapes": sparse_shapes}, default=np.generic.item)
        entries[MANIFEST] = np.frombuffer(manifest.encode(), np.uint8)
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, **entries)
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bundle":
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
        manifest = json.loads(arrays.pop(MANIFEST).tobytes())
        for name, shape in manifest["sparse_shapes"].items():
            parts = tuple(arrays.pop(f"{name}.{part}") for part in CSR_PARTS)
            arrays[name] = csr_array(parts, shape=tuple(shape))
        return cls(manifest["facts"], arrays)


class _Rejoined(dict[str, Any]):
    def __init__(self, bundle: Bundle, read_apart: Callable[[], Bundle]) -> None:
        super().__init__(bundle.arrays)
        self._apart, self._read, self._lock = bundle.facts.get(APART, {}), read_apart, threading.Lock()

    def __missing__(self, name: str) -> Any:
        if name not in self._apart:
            raise KeyError(name)
        with self._lock:  # requests that arrive together share one read
            if name not in self:
                self.update(self._read().arrays)
        return self[name]
