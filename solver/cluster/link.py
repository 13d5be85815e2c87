"""The client's side of one worker's agent. Calls go straight to the worker, and not by the scheduler."""

import asyncio
import pickle
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from svmd.solver.cluster.agent import StoppedError

HEARTBEAT_SECONDS = 0.5
SILENT_SECONDS = 10.0  # a worker that answers no heartbeat for this long is given up

_keys = count()


def new_key() -> int:
    """A name for some data on a worker, and for the calls that use it."""
    return next(_keys)


class LostCallError(Exception):
    """A worker did not finish a call, which can be made again elsewhere."""


class Link:
    """Made on the connection's event loop. `start` and `release` may be called from any thread."""

    def __init__(self, actor: Any, threads: int) -> None:
        self._actor, self.threads, self._loop = actor, threads, asyncio.get_running_loop()
        self.own_bytes = 0  # sent and received, apart from the tasks
        self._released: list[int] = []
        self._wake, self._ended = asyncio.Event(), self._loop.create_future()
        self._error: Exception | None = None

    @property
    def alive(self) -> bool:
        return not (self._error or self._ended.done())

    def start(self, key: int, task: bytes, own: bytes, data: Iterable[bytes] = ()) -> Future[Any]:
        """Adds `data` to what the worker holds under `key`, and runs the task. It may raise LostCallError."""
        return asyncio.run_coroutine_threadsafe(self._call(key, task, own, data), self._loop)

    def release(self, key: int) -> None:
        def note() -> None:
            self._released.append(key)
            self._wake.set()

        with suppress(RuntimeError):  # the connection is closed, which has released everything
            self._loop.call_soon_threadsafe(note)

    async def keep_alive(self) -> None:
        """Sends heartbeats until the worker fails, and raises that error."""
        try:
            while not self._error:
                self._wake.clear()
                await self.heartbeat()
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await self._wake.wait()
            raise self._error
        finally:
            self._ended.set_result(None)

    async def heartbeat(self) -> None:
        released, self._released = self._released, []
        async with asyncio.timeout(SILENT_SECONDS):
            await self._actor.heartbeat(released)

    async def _call(self, key: int, task: bytes, own: bytes, data: Iterable[bytes]) -> Any:
        reply = asyncio.create_task(self._send(key, task, own, data))
        try:
            await asyncio.wait([reply, self._ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            finished = not reply.cancel()
        if not finished or reply.cancelled():
            raise LostCallError
        if isinstance(error := reply.exception(), Exception):
            if not isinstance(error, StoppedError):
                self._error = error
                self._wake.set()
            raise LostCallError from error
        return pickle.loads(reply.result())

    async def _send(self, key: int, task: bytes, own: bytes, data: Iterable[bytes]) -> bytes:
        pieces = iter(data)
        # A piece is made only when it can be sent, and on a thread, so that the heartbeats go on.
        while data and (piece := await asyncio.to_thread(next, pieces, b"")):
            await self._actor.hold(key, piece)
            self.own_bytes += len(piece)
        reply: bytes = await self._actor.call(key, task, own)
        self.own_bytes += len(own) + len(reply)
        return reply
