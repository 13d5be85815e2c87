"""Buffers that each thread keeps from tile to tile.

Dask starts its workers with an allocator that returns every large array to the system at once. Faulting in
the pages of a new tile then takes as long as computing it.
"""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike

from svmd.solver.matrices import Floats

MAX_KEPT_BYTES = 1 << 22

_own = threading.local()


def scratch(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """An unfilled array, which lasts until this thread asks for the same name again."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = getattr(_own, name, None)
    if buffer is None or len(buffer) < size:
        buffer = np.empty(size, np.uint8)
        if size <= MAX_KEPT_BYTES:
            setattr(_own, name, buffer)
    return np.ndarray(shape, dtype, buffer)
