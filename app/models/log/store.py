"""The SQL that changes the prediction log. The caller commits."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import chain
from operator import itemgetter
from time import monotonic
from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    Row,
    Subquery,
    Text,
    cast,
    column,
    func,
    literal,
    select,
    tuple_,
)

from svmd.app.db.database import UtcTime, now
from svmd.app.models.log.entries import Chunk
from svmd.app.models.log.tables import DRAWS, log_changes, log_lock, log_rows, log_sizes
from svmd.app.models.store import get_many, models

ROW_BYTES = 200  # what a stored row takes besides its text, with its entries in the indexes
# Changes are kept for this long. A row that has waited longer in a buffer is dropped, as it may be erased.
MAX_WAIT = timedelta(hours=1)
EVERY_MODEL = ""
SQLITE_ROWS = 250  # in one INSERT. Most then have the same text, which is compiled once
NEW_COLUMNS = ("id", "predicted_at", "draw", "n_bytes", "label", "answer", "row", "model_id")
TIME, SIZE, LABEL = map(NEW_COLUMNS.index, ("predicted_at", "n_bytes", "label"))


@dataclass(frozen=True)
class Scope:
    """The models that a label or an erasure is for."""

    key: str  # a model's id or name, or EVERY_MODEL
    model_ids: list[str] | None  # None for every model
    task: str | None = None  # of the labels


def add(connection: Connection, model_id: str, chunks: Sequence[tuple[float, Chunk]]) -> None:
    """Each chunk comes with the `monotonic` time of its prediction.

    A row replaces an earlier one of the same id and model, and keeps its label. Adding it again is harmless.
    """
    _lock(connection)
    model = connection.execute(select(models.c.name).filter_by(id=model_id)).first()
    if model is None:
        return
    new = _new_rows(connection, chunks)
    labels: dict[str, str | None] = {}
    known = select(log_rows.c.id, log_rows.c.predicted_at, log_rows.c.label)
    ids = _values(connection, new)
    for row_id, predicted_at, label in connection.execute(known.where(*_rows(ids, [model_id]))):
        if _time_text(predicted_at) > new[row_id][TIME]:
            del new[row_id]
        else:
            labels[row_id] = label
    task = cache(lambda: get_many(connection, [model_id], brief=True)[model_id].task)
    for change in _changes(connection, [model_id, model.name or model_id, EVERY_MODEL], ids):
        if change.id in new and new[change.id][TIME] <= _time_text(change.sent_at):
            if change.label is None:
                del new[change.id]
            elif change.task == task():
                labels[change.id] = change.label
    if labels := {row_id: label for row_id, label in labels.items() if row_id in new}:
        _delete(connection, *_rows(_values(connection, labels), [model_id]))
    for row_id, label in labels.items():
        new[row_id][LABEL] = label
    if new:
        _insert(connection, model_id, list(new.values()))


def find(connection: Connection, scope: Scope, ids: Collection[str]) -> set[str]:
    """Those of the ids that the log has."""
    found = select(log_rows.c.id).where(*_rows(_values(connection, ids), scope.model_ids))
    return set(connection.scalars(found))


def set_labels(connection: Connection, scope: Scope, labels: Mapping[str, str]) -> set[str]:
    """`labels` maps ids to JSON. Returns those of the ids that the log has."""
    _lock(connection)
    sent = _table(connection, list(labels.items()), id=Text(), label=Text())
    _record_changes(connection, scope, sent.c.id, sent.c.label)
    labelling = log_rows.update().where(log_rows.c.id == sent.c.id, *_of_models(scope.model_ids))
    return set(connection.scalars(labelling.values(label=sent.c.label).returning(log_rows.c.id)))


def erase(connection: Connection, scope: Scope, ids: Collection[str]) -> int:
    """Returns how many of the ids the log had."""
    _lock(connection)
    chosen = _values(connection, ids)
    labels = log_changes.delete().where(log_changes.c.id.in_(chosen), log_changes.c.label.is_not(None))
    if scope.model_ids is not None:
        names = connection.scalars(select(models.c.name).where(models.c.id.in_(scope.model_ids)))
        labels = labels.where(log_changes.c.scope.in_({*scope.model_ids, *filter(None, names)}))
    connection.execute(labels)
    _record_changes(connection, scope, chosen.selected_columns.id, literal(None, Text()))
    return len(_delete(connection, *_rows(chosen, scope.model_ids)))


def sizes(connection: Connection) -> dict[str, int]:
    """The bytes of each model's log."""
    return {row.model_id: row.n_bytes for row in connection.execute(select(log_sizes))}


def outdated(connection: Connection, oldest: datetime) -> dict[str, datetime | None]:
    """The models that have rows to delete: those before the time given, or all if the model is deleted."""
    first = select(func.min(log_rows.c.predicted_at)).where(log_rows.c.model_id == log_sizes.c.model_id)
    query = select(log_sizes.c.model_id, models.c.id, first.scalar_subquery())
    found = connection.execute(query.outerjoin(models, models.c.id == log_sizes.c.model_id))
    return {
        model_id: oldest if exists else None
        for model_id, exists, first_time in found
        if not exists or first_time < oldest
    }


def delete_oldest(
    connection: Connection, model_id: str, max_rows: int, max_bytes: int, before: datetime | None = None
) -> int:
    """Deletes rows until either limit is reached, and returns their number."""
    _lock(connection)
    oldest = select(log_rows.c.id, log_rows.c.n_bytes).filter_by(model_id=model_id)
    if before:
        oldest = oldest.where(log_rows.c.predicted_at < before)
    ids = []
    for row_id, n_bytes in connection.execute(oldest.order_by(log_rows.c.predicted_at).limit(max_rows)).all():
        if max_bytes <= 0:
            break
        ids.append(row_id)
        max_bytes -= n_bytes
    return len(_delete(connection, *_rows(_values(connection, ids), [model_id])))


def has_stale_changes(connection: Connection) -> bool:
    return connection.scalar(select(log_changes.c.id).where(_is_stale(connection)).limit(1)) is not None


def delete_stale_changes(connection: Connection, max_rows: int) -> None:
    _lock(connection)
    key = log_changes.primary_key.columns
    stale = select(*key).where(_is_stale(connection)).limit(max_rows).correlate(None)
    connection.execute(log_changes.delete().where(tuple_(*key).in_(stale)))


def _is_stale(connection: Connection) -> ColumnElement[bool]:
    """Changes that are too old for any buffered row, or whose models are deleted."""
    scopes = select(models.c.id).union(
        select(models.c.name).where(models.c.name.is_not(None)), select(literal(EVERY_MODEL))
    )
    return (log_changes.c.sent_at < now(connection) - MAX_WAIT) | log_changes.c.scope.not_in(scopes)


def _lock(connection: Connection) -> None:
    connection.execute(log_lock.update().values(turn=log_lock.c.turn + 1))


def _new_rows(connection: Connection, chunks: Sequence[tuple[float, Chunk]]) -> dict[str, list[Any]]:
    """The last row of each id, in the order of NEW_COLUMNS. Plain lists hold the GIL for the least time."""
    origin, rows = now(connection).replace(tzinfo=None) - timedelta(seconds=monotonic()), {}
    for seconds, chunk in chunks:
        time = (origin + timedelta(0, seconds)).isoformat(" ", "microseconds")
        for line in chunk.text.split(b"\n"):
            row_id, answer, row = line.decode().split("\t")
            draw = zlib.crc32(row_id.encode()) % DRAWS
            rows[row_id] = [row_id, time, draw, len(line) + ROW_BYTES, None, answer, row, chunk.model_id]
    return rows


def _time_text(moment: datetime) -> str:
    """As SQLAlchemy stores a time in SQLite. Such texts sort as their times do."""
    return moment.replace(tzinfo=None).isoformat(" ", "microseconds")


def _changes(connection: Connection, scopes: list[str], ids: Any) -> list[Row[Any]]:
    """Oldest first."""
    if connection.scalar(select(log_changes.c.id).limit(1)) is None:
        return []
    changes = select(log_changes).where(log_changes.c.id.in_(ids), log_changes.c.scope.in_(scopes))
    return sorted(connection.execute(changes), key=lambda change: change.sent_at)


def _insert(connection: Connection, model_id: str, rows: list[list[Any]]) -> None:
    if connection.dialect.name == "sqlite":  # it binds values much faster than it parses JSON
        marks = f"({','.join('?' * len(NEW_COLUMNS))})"
        for start in range(0, len(rows), SQLITE_ROWS):
            part = rows[start : start + SQLITE_ROWS]
            insert = f"INSERT INTO log_rows ({','.join(NEW_COLUMNS)}) VALUES {','.join([marks] * len(part))}"
            connection.exec_driver_sql(insert, tuple(chain.from_iterable(part)))
    else:
        types = {name: log_rows.c[name].type for name in NEW_COLUMNS}
        connection.execute(
            log_rows.insert().from_select(NEW_COLUMNS, _table(connection, rows, **types).select())
        )
    _resize(connection, model_id, sum(map(itemgetter(SIZE), rows)))


def _delete(connection: Connection, *conditions: ColumnElement[bool]) -> set[str]:
    """Returns the ids of the deleted rows."""
    deleting = log_rows.delete().where(*conditions)
    deleted = connection.execute(deleting.returning(log_rows.c.id, log_rows.c.model_id, log_rows.c.n_bytes))
    ids, freed = set(), defaultdict[str, int](int)
    for row_id, model_id, n_bytes in deleted.all():
        ids.add(row_id)
        freed[model_id] += n_bytes
    for model_id, n_bytes in freed.items():
        _resize(connection, model_id, -n_bytes)
    return ids


def _resize(connection: Connection, model_id: str, change: int) -> None:
    size = log_sizes.c.n_bytes
    resizing = log_sizes.update().filter_by(model_id=model_id).values(n_bytes=size + change)
    if (n_bytes := connection.scalar(resizing.returning(size))) is None:
        connection.execute(log_sizes.insert().values(model_id=model_id, n_bytes=change))
    elif n_bytes == 0:
        connection.execute(log_sizes.delete().filter_by(model_id=model_id))


def _record_changes(
    connection: Connection, scope: Scope, row_id: ColumnElement[Any], label: ColumnElement[Any]
) -> None:
    sent_at = literal(now(connection), UtcTime())
    changes = select(row_id, literal(scope.key), sent_at, literal(scope.task, Text()), label)
    connection.execute(log_changes.insert().from_select(log_changes.c.keys(), changes))


def _rows(ids: Any, model_ids: list[str] | None) -> list[ColumnElement[bool]]:
    return [log_rows.c.id.in_(ids), *_of_models(model_ids)]


def _of_models(model_ids: list[str] | None) -> list[ColumnElement[bool]]:
    """For a look-up by id. Appending '' hides the index on model_id, which would scan a model's log."""
    return [] if model_ids is None else [log_rows.c.model_id.concat("").in_(model_ids)]


def _values(connection: Connection, ids: Iterable[str]) -> Any:
    return select(_table(connection, [(row_id,) for row_id in ids], id=Text()).c.id)


def _table(connection: Connection, rows: Sequence[Sequence[Any]], **types: Any) -> Subquery:
    """Passes rows as one JSON parameter. executemany would wait for the GIL again after every row."""
    text = literal(orjson.dumps(rows).decode(), Text())
    is_sqlite = connection.dialect.name == "sqlite"
    elements = func.json_each(text) if is_sqlite else func.json_array_elements(cast(text, JSON))
    row = elements.table_valued(column("value", JSON)).c.value
    cells = (cast(row[at].as_string(), kind).label(name) for at, (name, kind) in enumerate(types.items()))
    return select(*cells).subquery()
