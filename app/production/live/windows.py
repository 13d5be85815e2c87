"""Cuts a stretch of time into minutes, hours, days or weeks, in UTC."""

from datetime import UTC, datetime, timedelta
from typing import Literal, TypeAlias

WindowLength: TypeAlias = Literal["minute", "hour", "day", "week"]

MAX_WINDOWS = 32
LENGTHS: dict[WindowLength, timedelta] = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
}
MONDAY = datetime(2001, 1, 1, tzinfo=UTC)


def window_of(moment: datetime, length: WindowLength) -> tuple[datetime, datetime]:
    start = moment - (moment - MONDAY) % LENGTHS[length]
    return start, start + LENGTHS[length]


def fitting_length(first: datetime, last: datetime) -> WindowLength:
    """The shortest length at which MAX_WINDOWS windows cover the time, or else the longest."""
    fitting = (
        name for name, each in LENGTHS.items() if last - window_of(first, name)[0] < MAX_WINDOWS * each
    )
    return next(fitting, "week")
