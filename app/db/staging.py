"""Writes and deletes large blobs in many short transactions, so that no other writer waits for long.

Chunks belong to an owner: a job, a model or a dataset. An owner is loose while it has chunks but no row in
its own table, which is while it is being written and after it is deleted. `sweep` removes the chunks of a
loose owner, unless its writer's lease is still running or a job holds them.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import chain
from typing import TypeAlias

from sqlalchemy import Column, Connection, Engine, String, Table, exc, exists, select

from svmd.app.db import blobs
from svmd.app.db.blobs import chunks
from svmd.app.db.database import UtcTime, metadata, new_id, now
from svmd.app.db.failures import DATABASE_FAILURES
from svmd.app.db.writes import run_writer, short_transaction, write_transaction

SHORT_CHUNKS = 4  # what one transaction may write or delete
LEASE = timedelta(minutes=5)  # a writer that has stored nothing for this long is taken to have crashed

Parts: TypeAlias = Iterable[tuple[str, bytes]]

loose = Table(
    "loose_owners",
    metadata,
    Column("owner_id", String(32), primary_key=True),
    Column("keep_until", UtcTime),  # the lease of its writer, or null if it has none
)
holds = Table(
    "holds",
    metadata,
    Column("holder_id", String(32), primary_key=True),  # an unfinished job
    Column("owner_id", String(32), primary_key=True),  # a dataset that it reads
)

_is_free = ~exists().where(holds.c.owner_id == loose.c.owner_id)


def is_large(n_bytes: int) -> bool:
    return n_bytes > SHORT_CHUNKS * blobs.CHUNK_BYTES


@contextmanager
def storing(engine: Engine, parts: Parts) -> Iterator[tuple[Connection, str]]:
    """Stores the parts under a new id, and yields that with the transaction which must insert their owner.

    The parts are kept only if that transaction commits. Small ones are written in it, and large ones before.
    """
    rest, first, size = iter(parts), [], 0
    for name, data in rest:
        first.append((name, data))
        if is_large(size := size + len(data)):
            with _staged(engine, chain(first, rest)) as begun:
                yield begun
            return
    with write_transaction(engine) as connection:
        owner_id = new_id(connection)
        for name, data in first:
            blobs.write(connection, owner_id, name, data)
        yield connection, owner_id


def hold(connection: Connection, holder_id: str, owner_id: str) -> None:
    """Keeps the owner's chunks until the holder is discarded. The caller has locked the owner's row."""
    connection.execute(holds.insert().values(holder_id=holder_id, owner_id=owner_id))


def held_by(connection: Connection, holder_id: str) -> list[str]:
    return list(connection.scalars(select(holds.c.owner_id).filter_by(holder_id=holder_id)))


def discard(connection: Connection, owner_id: str) -> None:
    """Ends the owner's holds, and deletes its chunks. If they are large or held, `sweep` does that later."""
    connection.execute(holds.delete().filter_by(holder_id=owner_id))
    is_held = connection.scalar(select(exists().where(holds.c.owner_id == owner_id)))
    if is_held or is_large(blobs.size(connection, owner_id)):
        connection.execute(loose.insert().values(owner_id=owner_id))
    else:
        blobs.delete(connection, owner_id)


def sweep(engine: Engine, owner_id: str | None = None) -> None:
    """Deletes the chunks that nothing needs: all of them, or one owner's. Several nodes may do so at once."""
    with engine.connect() as connection:
        is_due = loose.c.keep_until.is_(None) | (loose.c.keep_until < now(connection))
        query = select(loose.c.owner_id).where(is_due, _is_free)
        found = connection.scalars(query.filter_by(owner_id=owner_id) if owner_id else query).all()
    for each in found:
        with write_transaction(engine) as connection:  # ending the lease stops a writer that was only slow
            ending = loose.update().where(loose.c.owner_id == each, is_due).values(keep_until=None)
            if not connection.execute(ending).rowcount:
                continue
            parts = connection.scalars(select(chunks.c.part).filter_by(owner_id=each).distinct()).all()
        for part in parts:  # a whole part at a time, so that a reader never gets half of one
            with short_transaction(engine) as connection:
                connection.execute(chunks.delete().filter_by(owner_id=each, part=part))
        with write_transaction(engine) as connection:
            connection.execute(loose.delete().filter_by(owner_id=each))


async def sweep_now(engine: Engine, owner_id: str) -> None:
    """For a request that has discarded the owner. If this fails, a worker sweeps what is left."""
    with suppress(*DATABASE_FAILURES):
        await run_writer(sweep, engine, owner_id)


@contextmanager
def _staged(engine: Engine, parts: Parts) -> Iterator[tuple[Connection, str]]:
    with write_transaction(engine) as connection:
        owner_id = new_id(connection)
        connection.execute(loose.insert().values(owner_id=owner_id, keep_until=now(connection) + LEASE))
    try:
        for name, data in parts:
            for insert in blobs.inserts(owner_id, name, data):
                with short_transaction(engine) as connection:
                    _renew_lease(connection, owner_id)
                    connection.execute(insert)
        with write_transaction(engine) as connection:
            _renew_lease(connection, owner_id)
            connection.execute(loose.delete().filter_by(owner_id=owner_id))
            yield connection, owner_id
    except Exception:
        with suppress(*DATABASE_FAILURES):  # the lease then runs out by itself
            with write_transaction(engine) as connection:
                connection.execute(loose.update().filter_by(owner_id=owner_id).values(keep_until=None))
            sweep(engine, owner_id)
        raise


def _renew_lease(connection: Connection, owner_id: str) -> None:
    leased = loose.update().where(loose.c.owner_id == owner_id, loose.c.keep_until.is_not(None))
    if not connection.execute(leased.values(keep_until=now(connection) + LEASE)).rowcount:
        raise exc.TimeoutError("The write stalled for so long that its chunks were deleted.")
