"""Keeps the prediction log within its age and size, and removes the logs of deleted models.

It deletes in short transactions, so that no other writer waits for long. Several nodes may do so at once.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Engine

from svmd.app.db.database import now
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.db.writes import run_writer, short_transaction
from svmd.app.models.log import store
from svmd.app.settings import Settings

STEP_ROWS, STEP_BYTES = 5000, 16 << 20  # what one transaction may delete


def trim(engine: Engine, settings: Settings) -> None:
    with engine.connect() as connection:
        oldest = now(connection) - timedelta(seconds=settings.prediction_log_retention_seconds)
        outdated = store.outdated(connection, oldest)
    for model_id, before in outdated.items():
        _delete(engine, model_id, before)
    _delete_stale_changes(engine)
    trim_to_size(engine, settings.prediction_log_bytes)


def trim_to_size(engine: Engine, max_bytes: int) -> None:
    """The largest log loses its oldest rows, so a busy model does not push out the rows of a quiet one."""
    while True:
        with engine.connect() as connection:
            sizes = store.sizes(connection)
        if (excess := sum(sizes.values()) - max_bytes) <= 0:
            return
        largest = max(sizes, key=sizes.__getitem__)
        with short_transaction(engine) as connection:
            if not store.delete_oldest(connection, largest, STEP_ROWS, min(excess, STEP_BYTES)):
                return


async def drop_log(engine: Engine, model_id: str) -> None:
    """For a request that has deleted the model. If this fails, `trim` removes what is left."""
    with suppress(*DATABASE_FAILURES):
        await run_writer(_delete, engine, model_id, None)
        await run_writer(_delete_stale_changes, engine)


def _delete(engine: Engine, model_id: str, before: datetime | None) -> None:
    while True:
        with short_transaction(engine) as connection:
            if not store.delete_oldest(connection, model_id, STEP_ROWS, STEP_BYTES, before):
                return


def _delete_stale_changes(engine: Engine) -> None:
    while True:
        with engine.connect() as connection:
            if not store.has_stale_changes(connection):
                return
        with short_transaction(engine) as connection:
            store.delete_stale_changes(connection, STEP_ROWS)
