"""The peak resident memory that some work adds. Needs Linux."""

import ctypes
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

MB = 1e6


def watch_peak(pids: Sequence[int]) -> Callable[[], float]:
    """A function that gives the MB by which these processes' peaks have grown since now.

    It gives infinity if one has ended, as a server's helper does once it has grown too much.
    """
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
    before = sum(map(_peak_mb, pids))
    return lambda: sum(map(_peak_mb, pids)) - before


def watch_own_peak() -> Callable[[], float]:
    """Loading the data frees memory that a fit would reuse unseen, so that is returned first."""
    ctypes.CDLL(None).malloc_trim(0)
    return watch_peak([os.getpid()])


def _peak_mb(pid: int) -> float:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except FileNotFoundError:
        return math.inf
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+) kB", status)
    return int(kibibytes) * 1024 / MB
