"""What runs on a worker: a Dask actor that keeps one client's rows and computes on them.

Dask frees the actor when its client leaves, but cannot stop a call that is running. So a call goes on only
while the client keeps sending heartbeats.
"""

import asyncio
import pickle
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

from svmd.solver.threads import Item, Threads, own_threads

LEASE_SECONDS = 3.0


class StoppedError(Exception):
    """The client has withdrawn this call, or fallen silent."""


class WatchedThreads(Threads):
    """A worker's threads, which call `check` before each item. It raises StoppedError."""

    def __init__(self, threads: Threads, count: int, check: Callable[[], None]) -> None:
        super().__init__()
        self._threads, self.count, self.check = threads, count, check

    def each(self, task: Callable[[Item], object], items: Iterable[Item], *, worthwhile: bool = True) -> None:
        def checked(item: Item) -> None:
            self.check()
            task(item)

        self._threads.each(checked, items, worthwhile=worthwhile)


Task: TypeAlias = Callable[[WatchedThreads, list[Any], Any], Any]  # (threads, held data, own argument)


def pack(value: object) -> bytes:
    """Dask's own format could leave arrays unaligned, and NumPy would then multiply them differently."""
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


class Agent:
    """Its methods are coroutines, since Dask runs the plain methods of all actors on one thread."""

    def __init__(self, threads: int) -> None:
        self._threads, self._executor = threads, ThreadPoolExecutor(threads, "svmd")
        self._held: defaultdict[int, list[Any]] = defaultdict(list)
        self._released: set[int] = set()
        self._renewed = time.monotonic()

    async def heartbeat(self, released: list[int]) -> None:
        """Renews the lease. Frees what is held under these keys, and stops the calls that use them."""
        self._renewed = time.monotonic()
        self._released.update(released)
        for key in released:
            self._held.pop(key, None)

    async def hold(self, key: int, data: bytes) -> None:
        if key not in self._released:
            self._held[key].append(pickle.loads(data))

    async def call(self, key: int, task: bytes, own: bytes) -> bytes:
        self._renewed = time.monotonic()
        return await asyncio.wrap_future(self._executor.submit(self._run, key, task, own))

    def _run(self, key: int, task: bytes, own: bytes) -> bytes:
        def check() -> None:
            if key in self._released or time.monotonic() > self._renewed + LEASE_SECONDS:
                raise StoppedError

        held = self._held.get(key, [])
        check()
        with own_threads(lambda: self._threads) as threads:
            return pack(
                pickle.loads(task)(WatchedThreads(threads, self._threads, check), held, pickle.loads(own))
            )
