"""Converts a column of UTC timestamps to the clock time of its zone."""

import re
from datetime import timedelta

import polars as pl
from polars.exceptions import PolarsError

from svmd.app.errors import ProblemError, quote

FIXED_OFFSET = re.compile(r"([-+])(\d\d)(?::?(\d\d))?", re.ASCII)


def clock_times(name: str, utc: pl.Series, zone: str) -> pl.Series:
    """`zone` is as Arrow writes it: Europe/Oslo or +05:30."""
    if offset := FIXED_OFFSET.fullmatch(zone):  # Polars has only whole-hour ones
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return utc + (-east if offset[1] == "-" else east)
    try:
        return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)
    except PolarsError:
        detail = (
            f"date_parts needs the local time, and the column {quote(name)} is in the unknown time zone "
            f"{quote(zone)}. Write it in a zone such as Europe/Oslo or +05:30, or with none."
        )
        raise ProblemError("invalid_value", detail, field="file") from None
