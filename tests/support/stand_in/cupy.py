"""Stands in for CuPy with array-api-strict's second device, whose arrays NumPy cannot read.

It has only what CuPy 14 has, with no `device` arguments. CUDA_VISIBLE_DEVICES and CUPY_TF32 act as they do
there, and CUPY_GPU_MEMORY_LIMIT limits each new array's bytes.
"""

import math
import os
from contextlib import nullcontext
from types import SimpleNamespace

import array_api_strict as strict
import numpy as np
from array_api_strict import (  # noqa: F401
    astype,
    concat,
    exp,
    float32,
    float64,
    matrix_transpose,
    ones_like,
    reshape,
    take,
    tanh,
)

DEVICE, HOST = strict.Device("device1"), strict.Device("CPU_DEVICE")
ndarray = type(strict.empty(0))  # SciPy and scikit-learn look for it in any module called cupy
MEMORY = 1 << 24  # small, so that a small problem takes many tiles


class OutOfMemoryError(MemoryError):
    pass


cuda = SimpleNamespace(
    Device=nullcontext,
    memory=SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    runtime=SimpleNamespace(memGetInfo=lambda: (MEMORY, MEMORY)),
)


def is_available():
    return os.environ.get("CUDA_VISIBLE_DEVICES") != ""


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def asarray(a):
    assert isinstance(a, np.ndarray)
    if a.dtype == np.float32 and os.environ.get("CUPY_TF32") == "1":
        a = (a.view(np.int32) & -(1 << 13)).view(np.float32)
    return strict.asarray(a, device=DEVICE, copy=True)


def asnumpy(a):
    assert a.device == DEVICE
    return np.array(np.from_dlpack(a.to_device(HOST)), order="C")


def zeros(shape, dtype):
    return strict.zeros(shape, dtype=dtype, device=DEVICE)


def empty(shape, dtype):
    if (size := 8 * math.prod(shape)) > float(os.environ.get("CUPY_GPU_MEMORY_LIMIT", "inf")):
        raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes.")
    return strict.full(shape, math.nan, dtype=dtype, device=DEVICE)
