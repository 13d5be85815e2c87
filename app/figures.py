"""Numbers, as a verdict, an explanation or the report writes them."""

import math

UNDEFINED = "–"


def number(value: float | None, digits: int = 3) -> str:
    """Rounds to `digits` significant digits, but writes every digit of a number up to 10⁹."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0:,.{digits}g}"
    return text.replace("-", "−")


def score_text(score: float | None) -> str:
    """For a score whose best value is 1, such as R² or AUC. Never rounds up to 1."""
    if score is None or not score > -10:
        return number(score)
    return f"{score if score == 1 else min(score, 0.999):.3f}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounds up to 100%."""
    return f"{share if share == 1 else min(share, 0.999):.1%}"


def digits_to_resolve(size: float, difference: float) -> int:
    """Enough significant digits for a number of this size to show two digits of such a difference."""
    if not (size and difference):
        return 4
    return min(max(math.ceil(math.log10(abs(size)) - math.log10(abs(difference))) + 2, 4), 15)
