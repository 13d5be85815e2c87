"""Keeps the rows that were predicted with ids, with their answers and labels."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "log_rows",
        sa.Column("id", sa.Text),
        sa.Column("model_id", sa.String(32)),
        sa.Column("predicted_at", sa.DateTime, nullable=False),
        sa.Column("draw", sa.Integer, nullable=False),
        sa.Column("n_bytes", sa.Integer, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("row", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", "model_id", name="pk_log_rows"),
    )
    op.create_index("ix_log_rows_time", "log_rows", ["model_id", "predicted_at"])
    op.create_table(
        "log_sizes",
        sa.Column("model_id", sa.String(32)),
        sa.Column("n_bytes", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("model_id", name="pk_log_sizes"),
    )
    op.create_table(
        "log_changes",
        sa.Column("id", sa.Text),
        sa.Column("scope", sa.String(64)),
        sa.Column("sent_at", sa.DateTime),
        sa.Column("task", sa.String(32)),
        sa.Column("label", sa.Text),
        sa.PrimaryKeyConstraint("id", "scope", "sent_at", name="pk_log_changes"),
    )
    op.create_index("ix_log_changes_time", "log_changes", ["sent_at"])
    lock = op.create_table("log_lock", sa.Column("turn", sa.BigInteger, nullable=False))
    op.bulk_insert(lock, [{"turn": 0}])
