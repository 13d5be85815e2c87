"""Lets a job say how long it expects to take."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("expected_seconds", sa.Double))
    op.add_column("jobs", sa.Column("warnings", sa.Text))
