"""Converts a column of ISO 8601 strings to days since 1970. Any other spelling fails the run."""

import numpy as np

from svmd.app.data.columns.categories import word_key
from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.columns.dates import EPOCH, TIME_OF_DAY
from svmd.app.data.columns.missing import MISSING_AMONG_NUMBERS
from svmd.app.data.features.date_parts import EPOCH_WEEKDAY, DatePartEncoder
from svmd.app.errors import quote
from svmd.app.models.exchange.onnx.graph import DOUBLE, INT64, Graph, Value, string_constant
from svmd.app.models.exchange.onnx.patterns import spelling_pattern

MULTIPLE_OF_4 = "(?:0[48]|[2468][048]|[13579][26])"
DATE = (
    r"(?:(?:[1-9]\d{3}|0[1-9]\d\d)-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)"
    rf"|(?:0[13578]|1[02])-31)|(?:\d\d{MULTIPLE_OF_4}|{MULTIPLE_OF_4}00)-02-29)"
)
AFTER_HOUR = r":[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?(?:Z|[-+][01]\d:[0-5]\d)?"
DATETIME = rf"{DATE}(?:[T ](?:[01]\d|2[0-3]){AFTER_HOUR})?"
TIME = rf"\d{{1,3}}{AFTER_HOUR}"  # three digits for hours, since it may be a duration
DAY_SECONDS = 86_400.0
DAYS_IN_4_YEARS, DAYS_IN_400_YEARS = 1_461.0, 146_097.0
DAYS_FROM_MARCH_0 = 719_468.0  # from 1 March of the year 0 to 1970
DAYS_BEFORE_MONTH = np.cumsum([0.0, 0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30])


def form_of(spec: ColumnSpec) -> str:
    if spec.unit == TIME_OF_DAY:
        return "a time such as 13:45 or 13:45:30"
    return "an ISO 8601 date such as 2024-01-31 or 2024-01-31T13:45:30+01:00"


def days(graph: Graph, cells: Value, spec: ColumnSpec) -> Value:
    """A missing value gives NaN."""
    op, is_time = graph.op, spec.unit == TIME_OF_DAY
    is_valid = op("RegexFullMatch", cells, pattern=TIME if is_time else DATETIME)
    missing_markers = sorted(set(map(word_key, MISSING_AMONG_NUMBERS)))
    is_missing = op("RegexFullMatch", cells, pattern=spelling_pattern(missing_markers))
    reason = f"A value of {quote(spec.name)} is not {form_of(spec)}"
    is_allowed = op("Or", is_valid, is_missing)
    nan_if_missing = graph.checked_gather([0.0, np.nan], op("Cast", is_missing, to=INT64), is_allowed, reason)

    text = op(
        "Squeeze", op("Where", is_valid, cells, string_constant("0:0" if is_time else "1970-01-01")), [1]
    )
    text, _ = _split(graph, text, "Z", ["0"])
    if is_time:
        seconds = _seconds(graph, text, spec.date_parts)
    else:
        text, after_space = _split(graph, text, " ", ["0:0"])
        date, after_t = _split(graph, text, "T", ["0:0"])
        clock = op("Add", *(_seconds(graph, each, spec.date_parts) for each in (after_space, after_t)))
        seconds = op("Add", op("Mul", _whole_days(graph, date), DAY_SECONDS), clock)
    return op("Add", op("Unsqueeze", op("Div", seconds, DAY_SECONDS), [1]), nan_if_missing)


def part_indicators(graph: Graph, days: Value, encoder: DatePartEncoder) -> list[Value]:
    """As svmd.app.data.features.date_parts gives them. NaN equals no level, so a gap sets none."""
    op = graph.op

    def divide(number: Value, by: float) -> tuple[Value, Value]:
        quotient = op("Floor", op("Div", number, by))
        return quotient, op("Sub", number, op("Mul", quotient, by))

    nearest = op("Round", op("Mul", days, 24.0))
    is_before = op("Cast", op("Less", days, op("Div", nearest, 24.0)), to=DOUBLE)
    whole_days, hour = divide(op("Sub", nearest, is_before), 24.0)
    # Counted from a 1 March, so that a leap day comes last in its year, its four years and its century.
    _, day = divide(op("Add", whole_days, DAYS_FROM_MARCH_0), DAYS_IN_400_YEARS)
    for length in (DAYS_IN_400_YEARS, DAYS_IN_4_YEARS):  # gives the day of the century, then of the year
        day, _ = divide(divide(op("Add", op("Mul", day, 4.0), 3.0), length)[1], 4.0)
    since_march, _ = divide(op("Add", op("Mul", day, 5.0), 2.0), 153.0)  # five months have 153 days
    found = {
        "weekday": divide(op("Add", whole_days, float(EPOCH_WEEKDAY)), 7.0)[1],
        "month": divide(op("Add", since_march, 2.0), 12.0)[1],
        "hour": hour,
    }
    return [
        op("Cast", op("Equal", found[part], np.array(levels, float)), to=DOUBLE)
        for part, levels in encoder.levels.items()
    ]


def _split(graph: Graph, text: Value, separator: str, defaults: list[str]) -> list[Value]:
    """The first piece and one more for each of `defaults`, which replace the pieces that are absent."""
    padded = graph.op("StringConcat", text, string_constant(separator + separator.join(defaults)))
    pieces, _ = graph.op_many("StringSplit", 2, padded, delimiter=separator)
    return [graph.op("Gather", pieces, at, axis=1) for at in range(len(defaults) + 1)]


def _numbers(graph: Graph, text: Value, separator: str) -> list[Value]:
    return [graph.op("Cast", piece, to=DOUBLE) for piece in _split(graph, text, separator, ["0", "0"])]


def _seconds(graph: Graph, clock: Value, is_local: bool) -> Value:
    """Seconds since midnight, in UTC unless `is_local`, truncated to microseconds."""
    op = graph.op

    def count(text: Value) -> Value:
        hours, minutes, seconds = _numbers(graph, text, ":")
        return op("Add", op("Add", op("Mul", hours, 3600.0), op("Mul", minutes, 60.0)), seconds)

    clock, east = _split(graph, clock, "+", ["0"])
    clock, west = _split(graph, clock, "-", ["0"])
    nanoseconds = op("Round", op("Mul", count(clock), 1e9))
    local = op("Div", op("Floor", op("Div", nanoseconds, 1e3)), 1e6)
    return local if is_local else op("Add", local, op("Sub", count(west), count(east)))


def _whole_days(graph: Graph, date: Value) -> Value:
    op = graph.op
    year, month, day = _numbers(graph, date, "-")
    last_february = op("Where", op("Greater", month, 2.0), year, op("Sub", year, 1.0))
    fourths, centuries, fourth_centuries = (
        op("Floor", op("Div", last_february, n)) for n in (4.0, 100.0, 400.0)
    )
    leap_days = op("Add", op("Sub", fourths, centuries), fourth_centuries)
    in_year = op("Add", op("Gather", DAYS_BEFORE_MONTH, op("Cast", month, to=INT64)), day)
    ordinal = op("Add", op("Add", op("Mul", op("Sub", year, 1.0), 365.0), leap_days), in_year)
    return op("Sub", ordinal, float(EPOCH))
