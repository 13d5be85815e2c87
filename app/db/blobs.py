"""Large binary values, stored in chunks in their own table so that listing jobs or models stays cheap."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from sqlalchemy import Column, Connection, Insert, Integer, LargeBinary, String, Table, func, select

from svmd.app.db.database import metadata

CHUNK_BYTES = 4 << 20

chunks = Table(
    "chunks",
    metadata,
    Column("owner_id", String(32), primary_key=True),  # a job, a model or a dataset
    Column("part", String(32), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)


class MissingPartError(Exception):
    """A table was deleted while it was being read."""


def write(connection: Connection, owner_id: str, part: str, data: bytes) -> None:
    for insert in inserts(owner_id, part, data):
        connection.execute(insert)


def inserts(owner_id: str, part: str, data: bytes) -> Iterator[Insert]:
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        chunk = data[start : start + CHUNK_BYTES]
        yield chunks.insert().values(owner_id=owner_id, part=part, position=position, data=chunk)


def read(connection: Connection, owner_id: str, part: str) -> bytes | None:
    """One statement reads every chunk, so a deletion cannot leave the reader with half of them."""
    query = select(chunks.c.data).filter_by(owner_id=owner_id, part=part).order_by(chunks.c.position)
    # Streamed, because psycopg would otherwise buffer the whole result, hex-encoded at twice the size.
    return b"".join(connection.scalars(query, execution_options={"yield_per": 4})) or None


def size(connection: Connection, owner_id: str) -> int:
    """In bytes, found without reading them."""
    return connection.scalar(select(func.sum(func.length(chunks.c.data))).filter_by(owner_id=owner_id)) or 0


def delete(connection: Connection, owner_id: str) -> None:
    connection.execute(chunks.delete().filter_by(owner_id=owner_id))


def name_table_parts(parts: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    return zip(_table_part_names(), parts, strict=False)


def read_table_parts(read_part: Callable[[str], bytes | None]) -> Iterator[bytes]:
    """Reads each part when it is asked for. The first part tells its reader how many to ask for."""
    for name in _table_part_names():
        if (data := read_part(name)) is None:
            raise MissingPartError
        yield data


def _table_part_names() -> Iterator[str]:
    """0.1.0 stored a table as the first part alone."""
    return (f"table.{number}" if number else "table" for number in count())
