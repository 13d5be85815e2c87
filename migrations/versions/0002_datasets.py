"""Datasets, whose cells go in the table of chunks, and the keys that make retries safe."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.String(32)),
        sa.Column("name", sa.String(255)),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_datasets"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("key", sa.String(255)),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("job_id", sa.String(32), sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        sa.Column("dataset_id", sa.String(32), sa.ForeignKey("datasets.id", ondelete="CASCADE")),
        sa.Column("model_id", sa.String(32), sa.ForeignKey("models.id", ondelete="CASCADE")),
        sa.PrimaryKeyConstraint("key", name="pk_idempotency_keys"),
        sa.UniqueConstraint("job_id", name="uq_idempotency_keys_job_id"),
        sa.UniqueConstraint("dataset_id", name="uq_idempotency_keys_dataset_id"),
        sa.UniqueConstraint("model_id", name="uq_idempotency_keys_model_id"),
    )
