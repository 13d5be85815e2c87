"""Lets nodes of different sizes share the queue."""

from typing import Any

from dbos import DBOS, Queue


def take_at_most(dbos: DBOS, jobs: int) -> None:
    """DBOS stores one limit for all nodes, and rereads it at each poll. This puts our own in its place.

    DBOS has no public way to do so, which is why pyproject.toml holds it to one minor version.
    """
    database: Any = dbos._sys_db
    read = database.get_queue

    def read_with_our_limit(*arguments: Any, **options: Any) -> Queue | None:
        queue: Queue | None = read(*arguments, **options)
        if queue is not None:
            queue._worker_concurrency = jobs
        return queue

    database.get_queue = read_with_our_limit
