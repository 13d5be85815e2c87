"""Large binary values, stored in chunks in their own table so that listing jobs or models stays cheap."""

from sqlalchemy import Column, Connection, Integer, LargeBinary, String, Table, select

from svmd.app.db.database import metadata

CHUNK_BYTES = 4 << 20

chunks = Table(
    "chunks",
    metadata,
    Column("owner_id", String(32), primary_key=True),  # a job or a model
    Column("part", String(32), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)


def write(connection: Connection, owner_id: str, part: str, data: bytes) -> None:
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        chunk = data[start : start + CHUNK_BYTES]
        connection.execute(
            chunks.insert().values(owner_id=owner_id, part=part, position=position, data=chunk)
        )


def read(connection: Connection, owner_id: str, part: str) -> bytes | None:
    """One statement reads every chunk, so a deletion cannot leave the reader with half of them."""
    query = select(chunks.c.data).filter_by(owner_id=owner_id, part=part).order_by(chunks.c.position)
    # Streamed, because psycopg would otherwise buffer the whole result, hex-encoded at twice the size.
    return b"".join(connection.scalars(query, execution_options={"yield_per": 4})) or None


def delete(connection: Connection, owner_id: str) -> None:
    connection.execute(chunks.delete().filter_by(owner_id=owner_id))
