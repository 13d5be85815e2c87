"""Running totals of ended jobs and of fit times. Deleting a job or a model does not change them."""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Double, Row, String, Table, select, text

from svmd.app.db.database import metadata

FINISHED, FITS = "endings", "fits"
FIT_BUCKETS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3600.0, math.inf)

totals = Table(
    "totals",
    metadata,
    Column("measure", String(16), primary_key=True),
    Column("label", String(32), primary_key=True),
    Column("bucket", Double, primary_key=True),  # the histogram bucket's upper bound, in seconds
    Column("events", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)
# Raw SQL, because SQLAlchemy has a separate upsert for each dialect although the SQL is the same.
_ADD = text(
    "INSERT INTO totals (measure, label, bucket, events, seconds) "
    "VALUES (:measure, :label, :bucket, 1, :seconds) ON CONFLICT (measure, label, bucket) "
    "DO UPDATE SET events = totals.events + 1, seconds = totals.seconds + excluded.seconds"
)


def count_finished(connection: Connection, status: str) -> None:
    connection.execute(_ADD, {"measure": FINISHED, "label": status, "bucket": math.inf, "seconds": 0.0})


def count_fit(connection: Connection, algorithm: str, seconds: float) -> None:
    bucket = next(bound for bound in FIT_BUCKETS if seconds <= bound)
    connection.execute(_ADD, {"measure": FITS, "label": algorithm, "bucket": bucket, "seconds": seconds})


def read(connection: Connection, measure: str) -> Sequence[Row[Any]]:
    return connection.execute(select(totals).filter_by(measure=measure)).all()
