"""Gives models and datasets a brief summary, without the detail of each column."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("models", "datasets"):
        op.add_column(name, sa.Column("brief", sa.Text))
        _fill(sa.table(name, sa.column("id"), sa.column("summary"), sa.column("brief")))
        if op.get_bind().dialect.name == "sqlite":
            _move_summary_last(name)


def _fill(table: sa.TableClause) -> None:
    connection = op.get_bind()
    for row_id in connection.scalars(sa.select(table.c.id)).all():  # one at a time, as each may be megabytes
        chosen = table.c.id == row_id
        brief = json.loads(connection.execute(sa.select(table.c.summary).where(chosen)).scalar_one())
        brief |= {key: [] for key in ("features", "columns") if brief.get(key)}
        brief["warnings"] = brief["warnings"][:20]
        connection.execute(table.update().where(chosen).values(brief=json.dumps(brief)))


def _move_summary_last(name: str) -> None:
    """SQLite reads through every page of a long value to reach the columns after it."""
    op.execute(f"ALTER TABLE {name} RENAME COLUMN summary TO moved")
    op.execute(f"ALTER TABLE {name} ADD COLUMN summary TEXT NOT NULL DEFAULT ''")
    op.execute(sa.table(name, sa.column("summary")).update().values(summary=sa.column("moved")))
    op.execute(f"ALTER TABLE {name} DROP COLUMN moved")
