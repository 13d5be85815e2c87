"""Parses a date or a time in any common format as days since 1970. A time without a zone is UTC."""

import re
from datetime import date

from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, normalize
from svmd.app.data.columns.missing import MISSING_AMONG_NUMBERS

SECONDS_A_DAY = 86_400
DAY = SECONDS_A_DAY * 10**6  # in microseconds
EPOCH = date(1970, 1, 1).toordinal()
TIME_OF_DAY = "time of day"  # the unit of a cell that has no date
FIRST_SHORT_YEAR = 69  # 68 is 2068 and 69 is 1969, as in POSIX
MAX_DATE_LENGTH = 80

# English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more name a month.
MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
MONTHS = {
    name[:length]: month
    for month, names in enumerate(MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}
ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
ZONE_HOURS |= {"est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}

TIME = re.compile(
    r"(?:^|(?<=\d)t|(?<=[a-z]\d{4}):|,? (?:at |- )?)"
    r"(\d{1,3})(?::([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m\b))"
    rf"(?: ?([ap])\.?m\b\.?)?(?: ?({'|'.join(ZONE_HOURS)}))?(?: ?([-+])([01]?\d)(?::?([0-5]\d))?)?(?= |$)",
    re.ASCII,
)
COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)(z|[-+]\d{4})?)?", re.ASCII)
THREE_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?", re.ASCII)
EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", re.ASCII)
YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)|(\d\d?)[-/]((?:19|20)\d\d)", re.ASCII)
WEEKDAY = re.compile(
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:day)?|mo|di|mi|do|fr|sa|so|mittwoch|sábado"
    r"|\w+(?:tag|dag|di|dì|-feira)|dimanche|sabato|domenica"
    r"|lunes|martes|miércoles|jueves|viernes|domingo)\.?,? "
)
# After an offset, in JavaScript and Java
ZONE_NAME = re.compile(r"(?<=[-+]\d\d)(:?\d\d) ?(?:\(.*\)|\[.*\])$")
# A duration, in Python and pandas
DAYS_AND_TIME = re.compile(r"(\d{1,5}) days?,? (\d\d?:\d\d:[\d.]+)", re.ASCII)
FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b| (?:of|de)(?= )")
NAMED_MONTH = re.compile(
    r"(?:(\d{1,4})[-/. ]*)?([a-zà-ü]{3,10})[-/., ]*(?:(\d\d?)[-/, ]+)?(\d{1,4})", re.ASCII
)


def read_date(text: str, local: bool = False) -> Cell:
    """With `local`, the zone is ignored, which leaves the time that the clock showed."""
    text = normalize(text).lower()
    if text in MISSING_AMONG_NUMBERS:
        return MISSING
    if len(text) > MAX_DATE_LENGTH:
        return UNREADABLE
    if text[-1] in ")]":
        text = ZONE_NAME.sub(r"\1", text)
    if (span := DAYS_AND_TIME.fullmatch(text)) and (rest := TIME.fullmatch(span[2])):
        return Cell(float(int(span[1]) * DAY + _microseconds(rest)) / DAY, unit=TIME_OF_DAY)
    if compact := COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00")) + (compact[7] or "")
    clock = 0
    if time := TIME.search(text):
        text = (text[: time.start()] + text[time.end() :]).strip()
        if int(time[1]) > (12 if time[5] else 24 if text else 999):  # alone, it may be a duration
            return UNREADABLE
        clock = _microseconds(time, local)
        if not text:
            return Cell(float(clock) / DAY, unit=TIME_OF_DAY)
    by_locale = {}
    for order, (year, month, day) in _candidates(text).items():
        if (days := _days(year, month, day)) is not None:
            by_locale[order] = float(days * DAY + clock) / DAY
    if not by_locale:
        return UNREADABLE
    return Cell(by_locale[""]) if "" in by_locale else Cell(by_locale=by_locale)


def _microseconds(time: re.Match[str], local: bool = False) -> int:
    hour, minute, second, fraction, half, zone, sign, zone_hour, zone_minute = time.groups("")
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    offset = int(zone_hour or 0) * 60 + int(zone_minute or 0)
    east = 0 if local else ZONE_HOURS.get(zone, 0) * 60 + (-offset if sign == "-" else offset)
    minutes = hours * 60 + int(minute or 0) - east
    return (minutes * 60 + int(second or 0)) * 1_000_000 + int(fraction[:6].ljust(6, "0"))


def _candidates(text: str) -> dict[str, tuple[str, str, str]]:
    """Year, month and day under each order that may apply, or under "" if the spelling shows the order."""
    if text[:1].isalpha():
        text = WEEKDAY.sub("", text)
    if match := THREE_NUMBERS.fullmatch(text):
        first, separator, second, third = match.groups()
        if len(first) == 4:
            return {"": (first, second, third)}
        if separator == "." and len(third) < 4 and len(first + second) < 4:
            return {}  # 1.2.10 is a version
        orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
        return orders | {"ymd": (first, second, third)} if len(third) < 4 else orders
    if match := EAST_ASIAN.fullmatch(text):
        return {"": (match[1], match[2], match[3])}
    if match := YEAR_AND_MONTH.fullmatch(text):
        return {"": (match[1] or match[4], match[2] or match[3], "1")}
    match = NAMED_MONTH.fullmatch(FILLER.sub("", text))
    if match is None or match[2] not in MONTHS:
        return {}
    first, name, middle, last = match.groups("")
    month = str(MONTHS[name])
    if len(first) == 4 and not middle:
        return {"": (first, month, last)}
    if (first and middle) or not (first or middle or len(last) == 4):
        return {}  # Jan-24 is a month or a day
    return {"": (last, month, first or middle or "1")}


def _days(year: str, month: str, day: str) -> int | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= FIRST_SHORT_YEAR else 2000
    try:
        return date(century + int(year), int(month), int(day)).toordinal() - EPOCH
    except ValueError:
        return None
