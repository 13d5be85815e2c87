"""Holds predicted rows in memory until a thread writes them, so that no prediction waits for the database."""

import asyncio
import logging
import threading
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import Annotated, TypeAlias

from fastapi import Request
from prometheus_client import Counter, Gauge
from sqlalchemy import Engine

from svmd.app.background import repeating
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.db.writes import run_writer, short_transaction
from svmd.app.http.helpers import IN_HELPER, defer
from svmd.app.http.state import from_state
from svmd.app.models.log import store, trimming
from svmd.app.models.log.entries import CHUNK_ROWS, Chunk
from svmd.app.settings import Settings

FLUSH_SECONDS = 0.5  # each write holds the GIL for a fixed time, so frequent ones would slow predictions
TRIM_SECONDS = 60
CATCH_UP_SECONDS = 10  # how long a reader, or the shutdown, waits for the buffer to be written
BATCH_BYTES = 4 << 20  # of one transaction
CHUNK_OVERHEAD = 250  # the Python objects around a chunk's text, in bytes

WRITTEN = Counter("svmd_log_written_rows", "Rows with ids that have left the buffer for the database.")
DROPPED = Counter("svmd_log_dropped_rows", "Rows with ids that were predicted, but could not be logged.")
BUFFERED = Gauge("svmd_log_buffer_bytes", "The memory of the rows that wait to be logged.")

Waiting: TypeAlias = tuple[float, Chunk]  # with the `monotonic` time of its prediction

logger = logging.getLogger(__name__)


class PredictionLog:
    """Thread-safe. When the buffer is full, new rows are dropped."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine, self._settings = engine, settings
        self._max_bytes = settings.prediction_log_buffer_bytes
        self._waiting: deque[Waiting] = deque()  # a chunk stays here until it is committed
        self._n_bytes = self._n_added = self._n_removed = self._n_unreported = 0
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._removal = threading.Condition(self._lock)

    def keep(self, request: Request, chunks: Iterable[Chunk], n_rows: int) -> None:
        """Never raises. A helper process hands the rows to the server, which has the buffer."""
        in_helper = IN_HELPER in request.scope
        taken, room = [], self._max_bytes - self._n_bytes
        try:
            for chunk in chunks:
                if (room := room - len(chunk.text)) < 0:
                    break
                taken.append(chunk)
        except Exception as error:
            _report_failure(error)
        if in_helper:
            defer(request, partial(_add_in_server, taken, n_rows))
        else:
            self.add(taken, n_rows)

    def add(self, chunks: list[Chunk], n_rows: int) -> None:
        """`n_rows` were predicted. Those that the chunks lack count as dropped."""
        with self._lock:
            moment = monotonic()
            for chunk in chunks:
                if (n_bytes := self._n_bytes + _size(chunk)) > self._max_bytes:
                    break
                self._waiting.append((moment, chunk))
                self._n_bytes, self._n_added, n_rows = n_bytes, self._n_added + 1, n_rows - chunk.n_rows
        if n_rows:
            self._drop(n_rows)

    def flush(self, seconds: float = float("inf")) -> None:
        """Writes what has been added so far, or as much as it can begin in this time."""
        goal, deadline = self._n_added, monotonic() + seconds
        while self._n_removed < goal and monotonic() < deadline:
            if self._writing.acquire(timeout=FLUSH_SECONDS):
                try:
                    if self._n_removed < goal:
                        self._write_batch()
                finally:
                    self._writing.release()

    async def catch_up(self) -> None:
        """Call before reading the log, so that it holds this server's own predictions."""
        if self._waiting:
            with suppress(*DATABASE_FAILURES):
                await run_writer(self.flush, CATCH_UP_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        BUFFERED.set_function(lambda: self._n_bytes)
        trim_seconds = min(TRIM_SECONDS, self._settings.prediction_log_retention_seconds)
        with repeating({self.flush: FLUSH_SECONDS, self._trim: trim_seconds}, stop_seconds=0):
            yield
            # The thread goes on writing. Waiting for it, rather than writing here, bounds a hung write too.
            await asyncio.to_thread(self._wait_until_empty)
        self._report_drops()
        with self._lock:
            n_rows = sum(chunk.n_rows for _, chunk in self._waiting)
        if n_rows:
            logger.error("Stopped with %d rows that are not yet in the prediction log.", n_rows)

    def _wait_until_empty(self) -> None:
        with self._removal:
            self._removal.wait_for(lambda: not self._waiting, CATCH_UP_SECONDS)

    def _write_batch(self) -> None:
        """After a failure of the database, the chunks stay to be written again."""
        by_model: dict[str, list[Waiting]] = defaultdict(list)
        batch, n_rows, n_bytes = self._next_batch()
        n_written, oldest = n_rows, monotonic() - store.MAX_WAIT.total_seconds()
        for waiting in batch:
            if waiting[0] > oldest:
                by_model[waiting[1].model_id].append(waiting)
            else:
                n_written -= waiting[1].n_rows
        try:
            with short_transaction(self._engine) as connection:
                for model_id, chunks in by_model.items():
                    store.add(connection, model_id, chunks)
        except DATABASE_FAILURES:
            raise
        except Exception as error:  # it would fail again, and hold up all later rows
            _report_failure(error)
            n_written = 0
        WRITTEN.inc(n_written)
        self._drop(n_rows - n_written)
        with self._lock:
            for _ in batch:
                self._waiting.popleft()
            self._n_bytes, self._n_removed = self._n_bytes - n_bytes, self._n_removed + len(batch)
            self._removal.notify_all()
        trimming.trim_to_size(self._engine, self._settings.prediction_log_bytes)

    def _next_batch(self) -> tuple[list[Waiting], int, int]:
        """Returns the oldest chunks, and how many rows and bytes they hold."""
        batch, n_rows, n_bytes = [], 0, 0
        with self._lock:
            for waiting in self._waiting:
                batch.append(waiting)
                n_rows, n_bytes = n_rows + waiting[1].n_rows, n_bytes + _size(waiting[1])
                if n_rows >= CHUNK_ROWS or n_bytes >= BATCH_BYTES:
                    break
        return batch, n_rows, n_bytes

    def _drop(self, n_rows: int) -> None:
        DROPPED.inc(n_rows)
        with self._lock:
            self._n_unreported += n_rows

    def _report_drops(self) -> None:
        with self._lock:
            n_dropped, self._n_unreported = self._n_unreported, 0
        if n_dropped:
            logger.warning("%d rows were predicted, but left out of the prediction log.", n_dropped)

    def _trim(self) -> None:
        self._report_drops()
        trimming.trim(self._engine, self._settings)


Log = Annotated[PredictionLog, from_state("log")]


async def _add_in_server(chunks: list[Chunk], n_rows: int, request: Request) -> None:
    """A follow-up that adds a helper process's rows to the server's buffer."""
    request.app.state.log.add(chunks, n_rows)
    chunks.clear()  # or the dropped ones would stay in memory until the reply is sent


def _size(chunk: Chunk) -> int:
    return len(chunk.text) + CHUNK_OVERHEAD


def _report_failure(error: Exception) -> None:
    """Only its type, because its message may quote a row."""
    logger.error("Rows could not be added to the prediction log: %s.", type(error).__name__)
