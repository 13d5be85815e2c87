"""Writes a count of days as the date or the time of day that it was read from."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import TypeAlias

from svmd.app.data.columns.column import Reading
from svmd.app.data.columns.dates import TIME_OF_DAY

DateWriter: TypeAlias = Callable[[float], str]

EPOCH = datetime.fromisoformat("1970-01-01")
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999
DAY = 86_400


def date_writers(readings: Iterable[Reading]) -> dict[str, DateWriter]:
    dates = [reading for reading in readings if reading.kind == "date"]
    return {reading.name: _time if reading.unit == TIME_OF_DAY else _date for reading in dates}


def _date(days: float) -> str:
    moment = EPOCH + timedelta(seconds=round(min(max(days, FIRST_DAY), LAST_DAY) * DAY))
    return moment.isoformat().removesuffix("T00:00:00")


def _time(days: float) -> str:
    return (EPOCH + timedelta(seconds=round(min(max(days * DAY, 0), DAY - 1)))).time().isoformat()
