"""Parses a number with any digit grouping, sign, currency or unit, such as 1.234,5, (3), $12 or 12%."""

import math
import re

from svmd.app.data.columns.cells import MISSING, UNREADABLE, Cell, normalize
from svmd.app.data.columns.missing import MISSING_AMONG_NUMBERS

CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[RCAS])?\$|[€£¥₹₩₽₺₪₫₴₦฿¢円元]|zł|Kč|kr\.?|Rs\.?"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR"
)
SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "円": "¥", "INR": "₹"}
# Only these count as units, since 12A is a seat and 5k is not 5. They are in NFKC form: m² is m2.
UNITS = (
    r"%|°[CF]?|[kmμ]?g|lbs?|oz|[kcmμn]?m[23]?|in|ft|mi|sq ?ft|[mcd]?l|mL|km/h|m/s|mph|rpm|bpm|hp|cc"
    r"|ms|s|secs?|mins?|h|hrs?|(?:second|minute|hour|day|week|month|year|yr|mile)s?"
    r"|[kM]Wh?|[kMG]?Hz|[kKMGT]B|[hkM]?Pa|bar|psi|mmHg|kcal|ppm|dB|mg/d[lL]|mmol/[lL]"
)
NUMBER = re.compile(
    rf"(?P<before>[-+( ]*)(?:(?P<currency>{CURRENCY})(?P<between>[-+( ]*))?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)(?:[eE](?P<exponent>[-+]?\d{1,4}))?"
    rf"(?P<after>[-) ]*)(?:(?P<unit>{CURRENCY}|{UNITS})(?P<last>[-) ]*))?",
    re.ASCII,
)
NO_CENTS = re.compile(r"(?<=\d[.,])--?(?!\d)")  # 12,- is twelve, not minus twelve
ACCOUNTING_ZERO = re.compile(rf"(?:{CURRENCY}) ?-|- ?(?:{CURRENCY})")  # as a spreadsheet shows 0
SIGNS = {"_": "", "+_": "", "-_": "-", "_-": "-", "(_)": "-"}
LOOK_ALIKES = str.maketrans("−–‐‒’٫٬٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "----'.'" + "0123456789" * 2)
SUPERSCRIPT = re.compile(r"\d[⁰¹²³⁴-⁹]")  # NFKC would turn 10² into 102
MAX_NUMBER_LENGTH = 400
MAX_FLOAT = 1e308  # a JSON number below this is certain to fit a float


def _digits_pattern(mark: str, other: str) -> re.Pattern[str]:
    """Digits with this decimal mark: ungrouped, in thousands, or in Indian grouping (12,34,567)."""
    threes = rf"[1-9]\d{{0,2}}(?P<group>[{other}' ])\d{{3}}(?:(?P=group)\d{{3}})*"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return re.compile(rf"(?P<whole>\d*|{threes}{lakhs})(?:[{mark}](?P<fraction>\d*))?")


DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
NO_GROUPING = str.maketrans("", "", ".,' ")


def read_number(text: str) -> Cell:
    if not text.isascii():
        if SUPERSCRIPT.search(text):
            return UNREADABLE
        text = text.translate(LOOK_ALIKES)
    text = normalize(text)
    if text.isascii() and text.isdigit():
        return finite_cell(float(text))
    if text.lower() in MISSING_AMONG_NUMBERS:
        return MISSING
    if "-" in text:
        text = text.replace("-", "0") if ACCOUNTING_ZERO.fullmatch(text) else NO_CENTS.sub("00", text)
    match = NUMBER.fullmatch(text) if len(text) <= MAX_NUMBER_LENGTH else None
    if match is None:
        return UNREADABLE
    before, currency, between, digits, exponent, after, unit, last = match.groups("")
    sign = SIGNS.get(f"{before}{between}_{after}{last}".replace(" ", ""))
    if sign is None or (currency and unit):
        return UNREADABLE
    unit = _unit_name(currency or unit)
    power = int(exponent or 0) - 2 * (unit == "%")  # a spreadsheet stores 12% as 0.12
    by_locale = {}
    for mark, pattern in DIGITS.items():
        parts = pattern.fullmatch(digits)
        if parts and not (exponent and parts["group"]):
            whole = parts["whole"].translate(NO_GROUPING)
            by_locale[mark] = float(f"{sign}{whole}.{parts['fraction'] or 0}e{power}")
    if not by_locale or not all(map(math.isfinite, by_locale.values())):
        return UNREADABLE
    if "." in digits or "," in digits:
        return Cell(by_locale=by_locale, unit=unit)
    return Cell(by_locale["."], unit=unit)


def finite_cell(value: float) -> Cell:
    """The cell for a float: missing if NaN, unreadable if infinite."""
    if math.isnan(value):
        return MISSING
    return Cell(value) if math.isfinite(value) else UNREADABLE


def _unit_name(unit: str) -> str:
    if len(unit) > 2:
        unit = unit.removesuffix("s")  # 1 year, 2 years
    return SAME_CURRENCY.get(unit, unit.removesuffix("."))
