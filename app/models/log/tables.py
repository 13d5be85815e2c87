"""The tables of the prediction log."""

from sqlalchemy import BigInteger, Column, Index, Integer, String, Table, Text

from svmd.app.db.database import UtcTime, metadata

DRAWS = 1 << 31

log_rows = Table(
    "log_rows",
    metadata,
    Column("id", Text, primary_key=True),  # as `stored_id` writes it
    Column("model_id", String(32), primary_key=True),
    Column("predicted_at", UtcTime, nullable=False),
    Column("draw", Integer, nullable=False),  # a hash of the id in range(DRAWS), for repeatable samples
    Column("n_bytes", Integer, nullable=False),
    Column("label", Text),  # JSON, as are the next two
    Column("answer", Text, nullable=False),  # the fields of an Answer, as a list
    Column("row", Text, nullable=False),  # an object, or a list if its columns had no names
    Index("ix_log_rows_time", "model_id", "predicted_at"),
)
# The sum of `n_bytes` for each model that has a log. A deleted model stays here until its rows are gone.
log_sizes = Table(
    "log_sizes",
    metadata,
    Column("model_id", String(32), primary_key=True),
    Column("n_bytes", BigInteger, nullable=False),
)
# Recent labels and erasures. A server applies them to the earlier rows that were still in its buffer.
log_changes = Table(
    "log_changes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("scope", String(64), primary_key=True),  # a model's id or name, or empty for every model
    Column("sent_at", UtcTime, primary_key=True),
    Column("task", String(32)),  # that the label is for, since a name's versions may differ in it
    Column("label", Text),  # null for an erasure
    Index("ix_log_changes_time", "sent_at"),
)
# One row. Every writer of the log updates it first, which serialises the writers.
log_lock = Table("log_lock", metadata, Column("turn", BigInteger, nullable=False))
