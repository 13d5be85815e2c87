"""Reads the prediction log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json
from sqlalchemy import Connection, Row, Select, exists, func, select, tuple_

from svmd.app.data.tables.labels import Label
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import Table
from svmd.app.models import store
from svmd.app.models.log.entries import Answer, sent_id
from svmd.app.models.log.tables import log_rows
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.solver.matrices import Floats


class Counts(NamedTuple):
    n_predictions: int
    n_labelled: int
    first: datetime | None
    last: datetime | None


@dataclass(frozen=True)
class LoggedRows:
    ids: list[str]
    model_ids: list[str]
    times: list[datetime]
    rows: list[Any]  # each a record, or a list of numbers if its columns had no names
    answers: list[Answer]
    labels: list[Label | None]

    @classmethod
    def of(cls, stored: Sequence[Row[Any]]) -> "LoggedRows":
        """`stored` has the columns of `logged`."""
        return cls(
            [sent_id(each.id) for each in stored],
            [each.model_id for each in stored],
            [each.predicted_at for each in stored],
            [from_json(each.row) for each in stored],
            [Answer(*from_json(each.answer)) for each in stored],
            [each.label and from_json(each.label) for each in stored],
        )

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Iterable[int]) -> "LoggedRows":
        chosen = list(positions)
        return LoggedRows(*([values[at] for at in chosen] for values in vars(self).values()))

    def matrix(self) -> Floats | None:
        """None unless every row is a list, and all have one length."""
        if all(isinstance(row, list) for row in self.rows) and len(set(map(len, self.rows))) == 1:
            return np.array(self.rows, np.float64)
        return None

    def records(self, names: Sequence[str]) -> list[dict[str, Any]]:
        """`names` are for the rows that have none: the features of the model that answered them."""
        return [row if isinstance(row, dict) else dict(zip(names, row, strict=True)) for row in self.rows]

    def table(self, names: Sequence[str], settings: Settings) -> Table:
        return table_from_records(self.records(names), settings)


def covered(connection: Connection, reference: str) -> list[Model]:
    """The model, or every version of a bare name, newest first. Only the first has its whole summary."""
    model = store.get(connection, reference)
    if reference != model.name:
        return [model]
    others = store.newest(connection, model.name, model.version or 1, 0, brief=True)[0]
    return [model, *(other for other in others if other.id != model.id)]


def logged(
    model_ids: Sequence[str], since: datetime | None = None, until: datetime | None = None
) -> Select[Any]:
    """The models' rows from `since`, and before `until`.

    An id that several of them predicted is given once: its latest row that has a label, or else its latest.
    """
    query = select(log_rows).where(log_rows.c.model_id.in_(model_ids))
    if since:
        query = query.where(log_rows.c.predicted_at >= since)
    if until:
        query = query.where(log_rows.c.predicted_at < until)
    if len(model_ids) > 1:
        other = log_rows.alias("other")
        own_rank, other_rank = (
            tuple_(each.c.label.is_not(None), each.c.predicted_at, each.c.model_id)
            for each in (log_rows, other)
        )
        is_covered = other.c.model_id.concat("").in_(model_ids)  # '' makes the planner use the index on id
        query = query.where(~exists().where(other.c.id == log_rows.c.id, is_covered, other_rank > own_rank))
    return query


def count(
    connection: Connection,
    model_ids: Sequence[str],
    since: datetime | None = None,
    until: datetime | None = None,
) -> Counts:
    time = log_rows.c.predicted_at
    figures = func.count(), func.count(log_rows.c.label), func.min(time), func.max(time)
    return Counts(*connection.execute(logged(model_ids, since, until).with_only_columns(*figures)).one())


def read(
    connection: Connection,
    model_ids: Sequence[str],
    since: datetime | None = None,
    until: datetime | None = None,
    labelled: bool = False,
    limit: int | None = None,
) -> LoggedRows:
    """The newest `limit` rows, oldest first."""
    query = logged(model_ids, since, until).order_by(log_rows.c.predicted_at.desc(), log_rows.c.id.desc())
    if labelled:
        query = query.where(log_rows.c.label.is_not(None))
    return LoggedRows.of(connection.execute(query.limit(limit)).all()[::-1])
