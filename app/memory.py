"""Measures a child process, so that its parent can cap its memory.

RLIMIT_AS is not used, since it also counts pages that are never touched, and macOS refuses to set it.
"""

import psutil

CHECK_SECONDS = 0.02


def is_over(pid: int, n_bytes: int) -> bool:
    """Whether the process has more than `n_bytes` resident. False once it has ended."""
    try:
        return bool(psutil.Process(pid).memory_info().rss > n_bytes)
    except psutil.NoSuchProcess:
        return False
