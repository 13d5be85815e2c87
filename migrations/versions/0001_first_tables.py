"""The tables of the first release."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "chunks",
        sa.Column("owner_id", sa.String(32)),
        sa.Column("part", sa.String(32)),
        sa.Column("position", sa.Integer),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("owner_id", "part", "position", name="pk_chunks"),
    )
    if op.get_bind().dialect.name == "postgresql":  # compressing would slow every job's start and end
        op.execute("ALTER TABLE chunks ALTER COLUMN data SET STORAGE EXTERNAL")
    op.create_table(
        "jobs",
        sa.Column("id", sa.String(32)),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("name", sa.String(64)),
        sa.Column("dataset_id", sa.String(32)),
        sa.Column("target", sa.Text),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("node_id", sa.String(32)),
        sa.Column("model_id", sa.String(32)),
        sa.Column("comparison", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
    )
    op.create_table(
        "nodes",
        sa.Column("id", sa.String(32)),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
    )
    op.create_table(
        "totals",
        sa.Column("measure", sa.String(16)),
        sa.Column("label", sa.String(32)),
        sa.Column("bucket", sa.Double),
        sa.Column("events", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("measure", "label", "bucket", name="pk_totals"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.String(32)),
        sa.Column("job_id", sa.String(32)),
        sa.Column("name", sa.String(64)),
        sa.Column("version", sa.Integer),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("job_id", name="uq_models_job_id"),
        sa.UniqueConstraint("name", "version", name="uq_models_name_version"),
    )
    op.create_table(
        "model_names",
        sa.Column("name", sa.String(64)),
        sa.Column("last_version", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_model_names"),
    )
    op.create_table(
        "aliases",
        sa.Column("name", sa.String(64)),
        sa.Column("alias", sa.String(64)),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("previous_version", sa.Integer),
        sa.Column("updated_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("name", "alias", name="pk_aliases"),
        sa.ForeignKeyConstraint(["name", "version"], ["models.name", "models.version"]),
    )
    catalogue = op.create_table("catalogue", sa.Column("revision", sa.BigInteger, nullable=False))
    op.bulk_insert(catalogue, [{"revision": 0}])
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
