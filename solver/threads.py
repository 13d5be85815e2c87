"""A thread pool with one BLAS thread each. A task's result never depends on the number of threads."""

import contextvars
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (SciPy's own BLAS must be loaded before it can be limited)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_THREADS = 64


class Threads:
    """Runs tasks on the calling thread and its helpers. Without a pool, on the calling thread alone."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, count: Callable[[], int] = lambda: 1) -> None:
        self._pool, self._count, self._busy = pool, count, False

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results: dict[int, Result] = {}
        self.each(lambda index: results.update({index: task(items[index])}), range(len(items)))
        return [results[index] for index in range(len(items))]

    def each(self, task: Callable[[Item], object], items: Iterable[Item], *, worthwhile: bool = True) -> None:
        """Calls `task` on every item. A task that calls `each` itself gets no further threads."""
        queue = deque(items)
        shared = worthwhile and not self._busy and len(queue) > 1
        helpers = min(self._count(), len(queue), MAX_THREADS) - 1 if shared else 0
        if self._pool is None or helpers < 1:
            for item in queue:
                task(item)
            return

        def work() -> None:
            try:
                while True:
                    try:
                        item = queue.popleft()
                    except IndexError:
                        return
                    task(item)
            finally:
                queue.clear()  # an error or Ctrl-C here stops the others too

        self._busy = True
        try:
            # The copied context carries NumPy's error state.
            futures = [self._pool.submit(contextvars.copy_context().run, work) for _ in range(helpers)]
            work()
            for future in futures:
                if not future.cancel():
                    future.result()
        finally:
            self._busy = False


class _SingleThreadedBlas:
    """BLAS threads are set for the whole process, so the last of overlapping users restores them."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_blas_libraries().limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


@cache
def _blas_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


_single_threaded_blas = _SingleThreadedBlas()


@contextmanager
def own_threads(count: Callable[[], int]) -> Iterator[Threads]:
    with _single_threaded_blas, ThreadPoolExecutor(MAX_THREADS, "solver") as pool:
        yield Threads(pool, count)
