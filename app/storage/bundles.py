"""A bundle is plain facts and named arrays. Its bytes are an npz archive, which holds no pickle."""

import io
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from solver.matrices import byte_size

MANIFEST = "manifest.json"
CSR_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Bundle:
    facts: dict[str, Any] = field(default_factory=dict)  # JSON values
    arrays: dict[str, Any] = field(default_factory=dict)  # NumPy or CSR arrays

    @property
    def nbytes(self) -> int:
        return sum(map(byte_size, self.arrays.values()))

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
