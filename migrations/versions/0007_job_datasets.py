"""Lets a job show every dataset that it was given, and not only the first."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("dataset_ids", sa.Text))
