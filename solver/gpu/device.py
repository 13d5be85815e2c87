"""The GPU: finding it, taking turns on it, and moving arrays to and from it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from svmd.solver.errors import UnavailableError
from svmd.solver.matrices import Floats, Precision

Array: TypeAlias = Any  # on the device

MAX_TILE_BYTES = 1 << 28  # enough to hide the cost of launching a tile's four kernels
TILES_IN_MEMORY = 64  # several processes may share the device, and each holds about three tiles
PROBE_SIDE = 256

_turn = threading.Lock()


class Traits(NamedTuple):
    tile_bytes: int
    has_float32: bool  # false if float32 products are rounded to TF32's 10 bits, as with CUPY_TF32=1


class Gpu:
    """CuPy's current device. It gets no CUDA context until it is used. Raises UnavailableError."""

    def __init__(self) -> None:
        try:
            self.xp: Any = import_module("cupy")
        except ImportError as error:
            raise UnavailableError(
                "The device cuda needs CuPy, which cannot be imported. Use the device cpu, "
                "or in svmd's checkout run: pip install '.[cuda]'"
            ) from error
        if not self.xp.is_available():
            raise UnavailableError(
                "The device cuda needs an NVIDIA GPU, and CuPy finds none. "
                "Check the driver and CUDA_VISIBLE_DEVICES, or use the device cpu."
            )
        self._device = self.xp.cuda.Device()  # each thread has a current device of its own
        self.used = False

    @cached_property
    def traits(self) -> Traits:
        """Found by trial, which also shows that CuPy can load cuBLAS and compile its kernels."""
        xp, fine = self.xp, np.eye(PROBE_SIDE, dtype=np.float32) * np.float32(1 + 2**-20)
        try:
            with self._device:
                matrix = xp.asarray(fine)
                squared = xp.asnumpy(xp.astype(matrix @ matrix, xp.float64))
                _, memory = xp.cuda.runtime.memGetInfo()
        except Exception as error:  # the driver, cuBLAS, NVRTC and their loader share no base class
            raise UnavailableError(f"CuPy cannot use the GPU: {' '.join(str(error).split())}") from error
        return Traits(min(memory // TILES_IN_MEMORY, MAX_TILE_BYTES), bool(squared[0, 0] > 1))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """All work on the device is done in a turn, so that a process holds one thread's tiles at a time."""
        _ = self.traits
        with _turn, self._device:
            self.used = True
            try:
                yield
            except self.xp.cuda.memory.OutOfMemoryError as error:
                remedy = "Use fewer rows, features or workers, or the device cpu."
                raise UnavailableError(f"The GPU ran out of memory. {remedy} CuPy says: {error}") from None

    def dtype(self, precision: Precision) -> Any:
        """The device's type that is at least this precise."""
        return self.xp.float32 if precision is np.float32 and self.traits.has_float32 else self.xp.float64

    def upload(self, values: NDArray[Any]) -> Array:
        return self.xp.asarray(np.ascontiguousarray(values))

    def download(self, values: Array) -> Floats:
        """Waits for the device, which nothing else does."""
        on_host: Floats = self.xp.asnumpy(values)
        return on_host

    def release(self) -> None:
        """CuPy keeps freed memory for reuse, where other processes cannot have it."""
        if self.used:
            with self.turn():
                self.xp.get_default_memory_pool().free_all_blocks()
