"""Numbers, as a verdict, an explanation or the report writes them."""

import math

UNDEFINED = "–"


def number(value: float | None, digits: int = 3) -> str:
    """Rounds to `digits` significant digits, but writes every digit of a number up to 10⁹."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0:,.{digits}g}"
    return text.replace("-", "−")


def r2_text(r2: float | None) -> str:
    """Never rounds up to a perfect score."""
    if r2 is None or not r2 > -10:
        return number(r2)
    return f"{r2 if r2 == 1 else min(r2, 0.999):.3f}".replace("-", "−")


def digits_to_resolve(size: float, difference: float) -> int:
    """Enough significant digits for a number of this size to show two digits of such a difference."""
    if not (size and difference):
        return 4
    return min(max(math.ceil(math.log10(abs(size)) - math.log10(abs(difference))) + 2, 4), 15)
