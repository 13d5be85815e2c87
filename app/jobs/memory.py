"""Caps a job's resident memory."""

import asyncio
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

from svmd.app.jobs.child import SharedState
from svmd.app.memory import CHECK_SECONDS, is_over

CHECKS_PER_LISTING = 25  # listing a job's subprocesses reads the whole process table, so it is rare
DEFAULT_SHARE = 0.75  # of the machine's memory, or the container's
CONTAINER_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")  # in cgroups v2 and v1


class OverMemoryCapError(Exception):
    def __init__(self, cap: int) -> None:
        super().__init__(
            f"The job needed more than its {cap:,} bytes of memory. "
            "Use fewer rows or features, or raise SVMD_JOB_MEMORY_BYTES."
        )


def default_cap(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    limits = [psutil.virtual_memory().total]
    for name in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # without a limit, the file is absent or says "max"
            limits.append(int((cgroup / name).read_text()))
    return int(DEFAULT_SHARE * min(limits))


async def enforce(shared: SharedState, slot: int, cap: int) -> None:
    """Raises once the job in the slot has added more than `cap` bytes to its process and its subprocesses."""
    forked: list[psutil.Process] = []
    for check in count(1):
        await asyncio.sleep(CHECK_SECONDS)
        if pid := shared.pids[slot]:
            if not check % CHECKS_PER_LISTING:
                with suppress(psutil.NoSuchProcess):
                    forked = psutil.Process(pid).children()
            if is_over(
                pid, shared.memory_at_start[slot] + cap - sum(_added_by(each, pid) for each in forked)
            ):
                raise OverMemoryCapError(cap)


def _added_by(forked: psutil.Process, parent: int) -> int:
    """A forked process starts with its parent's pages, which count once."""
    with suppress(psutil.NoSuchProcess):
        return max(int(forked.memory_info().rss - psutil.Process(parent).memory_info().rss), 0)
    return 0
