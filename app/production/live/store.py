"""The queries of /live. None reads more than a fixed number of the log's rows."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, Select, func, select

from svmd.app.data.tables.labels import Label
from svmd.app.models.log.entries import Answer
from svmd.app.models.log.reading import LoggedRows, logged
from svmd.app.models.log.tables import DRAWS, log_rows, log_sizes
from svmd.app.models.store import models

_time = log_rows.c.predicted_at


class Span(NamedTuple):
    """A model's logged rows from `since`, and before `until`."""

    model_id: str
    since: datetime | None
    until: datetime | None


class Tally(NamedTuple):
    n_predictions: int
    n_labelled: int
    n_bytes: int


class Activity(NamedTuple):
    model_id: str
    last: datetime
    n_bytes: int


def ends(connection: Connection, span: Span) -> tuple[datetime, datetime] | None:
    """When the first and the last row were predicted."""
    times = _rows(span).with_only_columns(_time).limit(1)
    first, last = (connection.scalar(times.order_by(order)) for order in (_time, _time.desc()))
    return (first, last) if first and last else None


def narrowed(connection: Connection, span: Span, max_rows: int) -> Span:
    """The newest `max_rows`, and the rest of the request that the oldest of them came in."""
    newest = _rows(span).with_only_columns(_time).order_by(_time.desc())
    since = connection.scalar(newest.offset(max_rows - 1).limit(1))
    return span._replace(since=since) if since else span


def tally(connection: Connection, span: Span) -> Tally:
    figures = func.count(), func.count(log_rows.c.label), func.coalesce(func.sum(log_rows.c.n_bytes), 0)
    return Tally(*connection.execute(_rows(span).with_only_columns(*figures)).one())


def sample_rows(connection: Connection, span: Span, size: int, total: int) -> LoggedRows:
    return LoggedRows.of(connection.execute(_sample(_rows(span), size, total)).all())


def sample_labelled(
    connection: Connection, span: Span, size: int, total: int
) -> tuple[list[Answer], list[Label]]:
    query = _rows(span).with_only_columns(log_rows.c.answer, log_rows.c.label)
    found = connection.execute(_sample(query.where(log_rows.c.label.is_not(None)), size, total)).all()
    return [Answer(*from_json(row.answer)) for row in found], [from_json(row.label) for row in found]


def sample_unlabelled(connection: Connection, span: Span, size: int, total: int) -> list[Answer]:
    query = _rows(span).with_only_columns(log_rows.c.answer).where(log_rows.c.label.is_(None))
    return [Answer(*from_json(answer)) for answer in connection.scalars(_sample(query, size, total))]


def active_models(connection: Connection, since: datetime, limit: int) -> list[Activity]:
    """The models that have logged a row since then, the latest first."""
    last = select(func.max(_time)).where(log_rows.c.model_id == models.c.id).scalar_subquery()
    query = select(models.c.id, last, log_sizes.c.n_bytes).join(
        log_sizes, log_sizes.c.model_id == models.c.id
    )
    found = connection.execute(query.where(last >= since).order_by(last.desc()).limit(limit))
    return [Activity(*row) for row in found]


def logged_versions(connection: Connection, name: str) -> list[int]:
    query = select(models.c.version).join(log_sizes, log_sizes.c.model_id == models.c.id)
    return list(connection.scalars(query.where(models.c.name == name).order_by(models.c.version.desc())))


def _rows(span: Span) -> Select[Any]:
    return logged([span.model_id], span.since, span.until)


def _sample(query: Select[Any], size: int, total: int) -> Select[Any]:
    """`size` of the query's `total` rows, chosen by a hash of their ids.

    The newest rows would not do: they are all of one hour or one end of a batch, which looks like drift.
    """
    if (share := (1.2 * size + 50) / max(total, 1)) < 1:  # a little over `size` rows are left to sort
        query = query.where(log_rows.c.draw < int(share * DRAWS))
    return query.order_by(log_rows.c.draw).limit(size)
