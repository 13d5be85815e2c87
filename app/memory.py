"""Measures a child process, so that its parent can cap its memory or stop it.

RLIMIT_AS is not used, since it also counts pages that are never touched, and macOS refuses to set it.
"""

import resource
import sys

import psutil

CHECK_SECONDS = 0.02


def own_peak() -> int:
    """The most bytes that this process has had resident. On Linux it starts at its parent's."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def is_over(pid: int, n_bytes: int) -> bool:
    """Whether the process has more than `n_bytes` resident. False once it has ended."""
    try:
        return bool(psutil.Process(pid).memory_info().rss > n_bytes)
    except psutil.NoSuchProcess:
        return False
