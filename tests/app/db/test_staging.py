from datetime import timedelta

import pytest
from sqlalchemy import exc, select

from svmd.app.db import blobs, staging
from svmd.app.db.database import commit
from tests.app.db.test_storage import connection  # noqa: F401

PARTS = {"a": bytes(range(100)), "b": b"b" * 7}


@pytest.fixture
def engine(connection, monkeypatch):  # noqa: F811
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 10)
    return connection.engine


def left(engine):
    with engine.connect() as reading:
        tables = (blobs.chunks, staging.loose, staging.holds)
        return {owner for table in tables for owner in reading.scalars(select(table.c.owner_id))}


def stored(engine, owner):
    return {name: commit(engine, blobs.read, owner, name) for name in PARTS}


def store(engine, parts=None):
    with staging.storing(engine, parts or PARTS.items()) as (_, owner):
        return owner


def interrupted(by):
    yield "a", PARTS["a"]
    by()
    yield "b", PARTS["b"]


def raising(kind):
    def fail():
        raise kind

    return fail


@pytest.mark.also_on_postgres
def test_others_write_and_sweep_between_the_parts_of_a_large_write(engine):
    def meanwhile():
        assert len(left(engine)) == 1  # committed already
        commit(engine, staging.discard, store(engine, [("small", b"1")]))
        staging.sweep(engine)

    owner = store(engine, interrupted(meanwhile))
    staging.sweep(engine)
    assert (left(engine), stored(engine, owner)) == ({owner}, PARTS)


@pytest.mark.also_on_postgres
def test_a_write_that_fails_leaves_nothing(engine):
    with pytest.raises(MemoryError):
        store(engine, interrupted(raising(MemoryError)))
    with pytest.raises(ValueError, match="refused"), staging.storing(engine, PARTS.items()):
        raise ValueError("refused")
    assert left(engine) == set()


@pytest.mark.also_on_postgres
def test_what_a_crashed_or_stalled_writer_left_goes_once_its_lease_has_run_out(engine, monkeypatch):
    monkeypatch.setattr(staging, "LEASE", timedelta(seconds=-1))
    with pytest.raises(SystemExit):  # no handler runs, as in a crash
        store(engine, interrupted(raising(SystemExit)))
    assert len(left(engine)) == 1
    staging.sweep(engine)
    assert left(engine) == set()
    with pytest.raises(exc.TimeoutError):
        store(engine, interrupted(lambda: staging.sweep(engine)))
    assert left(engine) == set()


@pytest.mark.also_on_postgres
def test_discarded_chunks_stay_until_their_last_holder_has_gone(engine):
    owner = store(engine)
    for holder in ("first", "second"):
        commit(engine, staging.hold, holder, owner)
    for gone in (owner, "first"):
        commit(engine, staging.discard, gone)
        staging.sweep(engine)
        assert stored(engine, owner) == PARTS
    commit(engine, staging.discard, "second")
    staging.sweep(engine)
    assert left(engine) == set()


@pytest.mark.also_on_postgres
def test_many_small_parts_go_at_once_and_a_large_one_when_it_is_swept(engine):
    small, large = store(engine, [(name, b"1") for name in "abcdefg"]), store(engine)
    for owner in (small, large):
        commit(engine, staging.discard, owner)
    assert left(engine) == {large}
    staging.sweep(engine, large)
    assert left(engine) == set()
