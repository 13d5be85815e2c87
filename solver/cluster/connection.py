"""A connection to a Dask scheduler, which keeps an agent on each worker as they come and go.

The client runs on an event loop and a thread of its own, so every wait has a limit and can be interrupted.
"""

import asyncio
import logging
import pkgutil
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

from svmd.solver.cluster.agent import Agent
from svmd.solver.cluster.link import Link
from svmd.solver.errors import UnavailableError
from svmd.version import __version__

CONNECT_SECONDS = 4.0
START_SECONDS = 15.0  # a fit waits this long for workers to import svmd. Later ones join it as it runs
POLL_SECONDS = 0.5
CLOSE_SECONDS = 2.0

logger = logging.getLogger(__name__)


class Round(NamedTuple):
    """One product that the workers shared."""

    seconds: float
    workers: int
    max_workers: int  # that it would have used on a larger cluster
    task_bytes: int  # sent to each worker
    own_bytes: int  # in all: the workers' pieces, arguments and results


class Cluster:
    """Call `on_use` after taking a worker's result, so that the fit reports where it ran."""

    def __init__(self, address: str, on_use: Callable[[], None]) -> None:
        self._address, self.on_use = address, on_use
        self.rounds: list[Round] = []
        self._links: dict[str, Link] = {}
        self._refused: dict[str, str] = {}  # why each of these workers cannot be used
        self._ready: Future[None] = Future()
        self._closing: Future[None] = Future()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def open(self) -> None:
        """Connects on the first call. Raises UnavailableError if that fails, or no worker is usable."""
        with self._lock:
            if not self._thread:
                self._thread = threading.Thread(target=self._run, name="svmd-cluster", daemon=True)
                self._thread.start()
        self._ready.result()

    @property
    def workers(self) -> list[Link]:
        """Those that can be used now, the oldest first."""
        return [link for link in self._links.copy().values() if link.alive]

    def close(self) -> None:
        if self._thread and not self._closing.done():
            self._closing.set_result(None)
            self._thread.join(2 * CLOSE_SECONDS)

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        finally:
            self._finish_opening("could not be used. The log holds the cause.")

    def _finish_opening(self, problem: str | None = None) -> None:
        if self._ready.done():
            return
        if problem:
            self._ready.set_exception(UnavailableError(f"The Dask scheduler at {self._address} {problem}"))
        else:
            self._ready.set_result(None)

    async def _serve(self) -> None:
        import distributed  # takes half a second, which a small fit need not wait

        closing = asyncio.wrap_future(self._closing)
        while not self._closing.done():
            client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                self._address,
                timeout=CONNECT_SECONDS,
                set_as_default=False,
                asynchronous=True,
                direct_to_workers=True,
            )
            session = asyncio.create_task(self._session(client))
            await asyncio.wait([session, closing], return_when=asyncio.FIRST_COMPLETED)
            session.cancel()
            await asyncio.wait([session], timeout=CLOSE_SECONDS)
            with suppress(Exception):
                await client.close(timeout=CLOSE_SECONDS)
            if not self._ready.done() or self._ready.exception():
                return

    async def _session(self, client: Any) -> None:
        """Ends when the scheduler is lost. A fit goes on without it until it is back."""
        attached: dict[str, asyncio.Task[None]] = {}
        try:
            # Dask would wait for ever on a port that says nothing.
            async with asyncio.timeout(CONNECT_SECONDS + 1):
                await client
            await self._follow_workers(client, attached)
        except Exception as error:
            if self._ready.done() and attached:
                logger.warning("Lost the Dask scheduler at %s: %r", self._address, error)
            self._finish_opening(
                f"cannot be reached: {str(error).rstrip('.') or 'it does not answer'}. "
                "Check the address, and that the scheduler is running."
            )
        finally:
            for task in attached.values():
                task.cancel()
            await asyncio.gather(*attached.values(), return_exceptions=True)
        await asyncio.sleep(POLL_SECONDS)

    async def _follow_workers(self, client: Any, attached: dict[str, asyncio.Task[None]]) -> None:
        loop = asyncio.get_running_loop()
        started = loop.time()
        while True:
            async with asyncio.timeout(START_SECONDS):
                listed: dict[str, int] = await client.nthreads()
            for address in list(attached):
                if address not in listed or attached[address].done():
                    attached.pop(address).cancel()
            self._refused = {address: why for address, why in self._refused.items() if address in listed}
            for address in listed.keys() - attached.keys() - self._refused.keys():
                attached[address] = asyncio.create_task(self._attach(client, address, listed[address]))
            waiting = listed.keys() - self._links.keys() - self._refused.keys()
            if not self._ready.done() and (not waiting or loop.time() > started + START_SECONDS):
                self._check_workers(len(listed))
            await asyncio.sleep(POLL_SECONDS if self._ready.done() else POLL_SECONDS / 20)

    def _check_workers(self, listed: int) -> None:
        if listed and len(self._refused) == listed:
            address, why = next(iter(self._refused.items()))
            self._finish_opening(
                f"has no worker that svmd can use. At {address}, {why}. Every worker and the scheduler need "
                f"svmd {__version__}, and the workers must be reachable from here."
            )
        elif not self._links:
            logger.warning("No Dask worker is ready at %s, so the fit runs here until one is.", self._address)
        self._finish_opening()

    async def _attach(self, client: Any, address: str, threads: int) -> None:
        """Runs an agent on a worker until that fails. After a network error it is tried again."""
        try:
            # A function of the standard library, since the worker may not be able to import one of ours.
            found = await client.run(pkgutil.resolve_name, "svmd:__version__", workers=[address])
            if found[address] != __version__:
                raise UnavailableError(f"it has svmd {found[address]}")
            # The actor lives as long as its future.
            future = client.submit(Agent, threads, workers=[address], actor=True)
            actor = await future
            with client.as_current():  # an actor uses the client that is current when it is made
                link = Link(copy(actor), threads)
            await link.heartbeat()
            self._links[address] = link
            await link.keep_alive()
        except Exception as error:
            logger.warning("The Dask worker at %s is not used: %r", address, error)
            if not isinstance(error, OSError):
                self._refused[address] = f"the error was {error!r}"
        finally:
            self._links.pop(address, None)
