"""Heartbeats. DBOS does not notice a dead process, so each node keeps renewing a row that expires."""

from datetime import timedelta

from sqlalchemy import Column, Connection, String, Table, select

from svmd.app.db.database import UtcTime, metadata, now

nodes = Table(
    "nodes",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("expires_at", UtcTime, nullable=False),
)


def heartbeat(connection: Connection, node_id: str, timeout_seconds: float) -> None:
    """Touches only this node's row, because a frozen node may still hold the lock on its own."""
    deregister(connection, node_id)
    expires_at = now(connection) + timedelta(seconds=timeout_seconds)
    connection.execute(nodes.insert().values(id=node_id, expires_at=expires_at))


def deregister(connection: Connection, node_id: str) -> None:
    connection.execute(nodes.delete().filter_by(id=node_id))


def live_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(nodes.c.id).where(nodes.c.expires_at >= now(connection))))


def delete_expired(connection: Connection) -> None:
    connection.execute(nodes.delete().where(nodes.c.expires_at < now(connection)))
