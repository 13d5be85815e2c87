"""Searches a list by its names."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, bindparam, select


def matching(connection: Connection, search: str | None, *columns: Column[Any]) -> list[ColumnElement[bool]]:
    """The condition, if any, that one of a table's columns holds the text in any letter case.

    The texts are compared in Python, since SQLite folds only ASCII and Postgres folds by its locale.
    """
    if not search:
        return []
    key, wanted = columns[0].table.c.id, search.casefold()
    ids = [
        row_id
        for row_id, *texts in connection.execute(select(key, *columns))
        if any(wanted in text.casefold() for text in texts if text)
    ]
    return [key.in_(bindparam("ids", ids, literal_execute=True))]  # the number of parameters is limited
