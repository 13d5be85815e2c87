"""exp for RBF tiles. NumPy vectorises float64 exp for AVX-512 alone; elsewhere a table is 1.7× as fast."""

import numpy as np
from numpy.lib.introspect import opt_func_info

from svmd.solver.kernels.scratch import scratch
from svmd.solver.matrices import Floats

MIN_EXPONENT = -60.0  # below this a kernel value counts for nothing, and NumPy's exp slows down
MIN_TABLE_ENTRIES = 8192  # on a smaller tile the table's dozen calls cost more than they save

LOG2_E = np.float32(np.log2(np.e))

_TARGET = opt_func_info("^exp$", "float64").get("exp", {}).get("dd", {}).get("current", "")
_VECTORISED = "AVX512" in _TARGET or "X86_V4" in _TARGET

_STEPS_PER_UNIT = 1024
_TABLE = np.append(np.exp(-np.arange(-MIN_EXPONENT * _STEPS_PER_UNIT) / _STEPS_PER_UNIT) / 6, 0)
# Adding this rounds to a whole number of steps, and leaves that number in the low bits of the sum.
_ROUNDER = np.float64(1.5 * 2**52 / _STEPS_PER_UNIT)


def exp(exponents: Floats, *, may_underflow: bool) -> Floats:
    """For exponents that are positive by rounding error at most. Overwrites its input."""
    if exponents.itemsize == 8:
        if not _VECTORISED and exponents.size >= MIN_TABLE_ENTRIES:
            return table_exp(exponents)
        if may_underflow:
            exponents.clip(MIN_EXPONENT, 0, out=exponents)
    elif _VECTORISED and not may_underflow:  # exp2 is then quicker, unless its result is subnormal
        exponents *= LOG2_E
        return np.exp2(exponents, out=exponents)
    return np.exp(exponents, out=exponents)


def table_exp(x: Floats) -> Floats:
    """exp(x) = exp(−step)·exp(r) with |r| ≤ 1/2048, where a cubic is right to 3·10⁻¹⁵."""
    work, spare = scratch("exp", (2, *x.shape), np.float64)
    np.subtract(_ROUNDER, x, out=work)
    steps = np.subtract(work.view(np.int64), _ROUNDER.view(np.int64), out=spare.view(np.int64))
    work -= _ROUNDER
    x += work
    np.add(x, 3, out=work)
    for _ in range(2):
        work *= x
        work += 6
    _TABLE.take(steps, out=x, mode="clip")
    x *= work
    return x
