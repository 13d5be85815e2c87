"""How many threads an estimator may use."""

import os
import threading

from joblib import cpu_count
from joblib.parallel import get_active_backend


def thread_count(n_jobs: int | None) -> int:
    """None and −1 mean all available cores, −2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return max(_available_cores() + 1 + int(n_jobs or -1), 1)


def _available_cores() -> int:
    in_worker = bool(get_active_backend()[0].nesting_level)
    if in_worker and threading.current_thread() is not threading.main_thread():
        return 1  # the process's cores are shared with an unknown number of sibling threads
    # joblib tells each worker process its share through this variable, and users set it too.
    share = os.environ.get("OMP_NUM_THREADS", "")
    cores: int = cpu_count()
    if share.isdecimal() and int(share) > 0:
        return min(int(share), cores)
    return 1 if in_worker else cores
