"""Heartbeats. DBOS does not notice a dead process, so each node keeps saying that it lives."""

from datetime import timedelta

from sqlalchemy import Column, Connection, String, Table, select

from svmd.app.db.database import UtcTime, metadata, now

nodes = Table(
    "nodes",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("expires_at", UtcTime, nullable=False),
)


def beat(connection: Connection, node_id: str, timeout_seconds: float) -> None:
    """Touches no other node's row, which that node may have locked as it froze."""
    leave(connection, node_id)
    expires_at = now(connection) + timedelta(seconds=timeout_seconds)
    connection.execute(nodes.insert().values(id=node_id, expires_at=expires_at))


def leave(connection: Connection, node_id: str) -> None:
    connection.execute(nodes.delete().filter_by(id=node_id))


def living(connection: Connection) -> set[str]:
    return set(connection.scalars(select(nodes.c.id).where(nodes.c.expires_at >= now(connection))))


def forget_dead(connection: Connection) -> None:
    connection.execute(nodes.delete().where(nodes.c.expires_at < now(connection)))
