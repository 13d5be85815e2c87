"""Connections to Postgres."""

from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, text

# The URL's query may override these. Without them, a network partition would block for many minutes.
DEFAULTS = {
    "application_name": "svmd",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}


def connect(url: URL) -> Engine:
    engine = create_engine(
        url.set(query=DEFAULTS | dict(url.query)),
        isolation_level="READ COMMITTED",  # concurrent writers wait; a stricter level would abort them
        pool_pre_ping=True,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def set_idle_timeout(connection: Any, _: object) -> None:
        """A node that freezes in a transaction must not hold its locks for ever."""
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()

    return engine


def end_stalled_writers(connection: Connection, seconds: float) -> None:
    """Terminates svmd sessions that have stalled in a write transaction, which means their node froze."""
    stalled = text(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND usename = current_user"
        " AND application_name = current_setting('application_name')"
        " AND backend_xid IS NOT NULL AND wait_event_type = 'Client'"
        " AND state_change < clock_timestamp() - make_interval(secs => :seconds)"
    )
    connection.execute(stalled, {"seconds": seconds})
