"""A bundle is JSON metadata (`facts`) plus named arrays. It is stored as an npz archive, without pickle."""

import io
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from svmd.solver.matrices import byte_size

MANIFEST = "manifest.json"
SPLIT_SIZES = "bytes_apart"  # the key in `facts` that gives the size of each array stored separately
CSR_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Bundle:
    facts: dict[str, Any] = field(default_factory=dict)  # JSON values
    arrays: dict[str, Any] = field(default_factory=dict)  # NumPy or CSR arrays
    # A job's input may come with a table. This gives its parts one at a time, and `to_bytes` leaves them out.
    # A job that refers to several datasets passes the id of each.
    table: Callable[..., Iterator[bytes]] | None = None

    @property
    def nbytes(self) -> int:
        """The size of the arrays, including those that `split_off` removed."""
        split_sizes: dict[str, int] = self.facts.get(SPLIT_SIZES, {})
        return sum((split_sizes | {name: byte_size(array) for name, array in self.arrays.items()}).values())

    def split_off(self, name: str) -> tuple["Bundle", "Bundle"]:
        """Returns this bundle without the named array, and a second bundle with only that array."""
        rest = {key: array for key, array in self.arrays.items() if key != name}
        sizes = {SPLIT_SIZES: {name: byte_size(self.arrays[name])}}
        return Bundle(self.facts | sizes, rest), Bundle(arrays={name: self.arrays[name]})

    def with_lazy_array(self, read_split: Callable[[], "Bundle"]) -> "Bundle":
        """Reverses `split_off`. The array is read only when it is first looked up by name."""
        return Bundle(self.facts, _LazyArrays(self, read_split))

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


class _LazyArrays(dict[str, Any]):
    def __init__(self, bundle: Bundle, read_split: Callable[[], Bundle]) -> None:
        super().__init__(bundle.arrays)
        self._split_sizes = bundle.facts.get(SPLIT_SIZES, {})
        self._read, self._lock = read_split, threading.Lock()

    def __missing__(self, name: str) -> Any:
        if name not in self._split_sizes:
            raise KeyError(name)
        with self._lock:  # concurrent requests share one read
            if name not in self:
                self.update(self._read().arrays)
        return self[name]
