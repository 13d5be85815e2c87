"""Lets large values be written and deleted in many short transactions, and lets a job refer to a dataset."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "loose_owners",
        sa.Column("owner_id", sa.String(32)),
        sa.Column("keep_until", sa.DateTime),
        sa.PrimaryKeyConstraint("owner_id", name="pk_loose_owners"),
    )
    op.create_table(
        "holds",
        sa.Column("holder_id", sa.String(32)),
        sa.Column("owner_id", sa.String(32)),
        sa.PrimaryKeyConstraint("holder_id", "owner_id", name="pk_holds"),
    )
