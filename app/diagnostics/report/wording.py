"""Jinja filters that format numbers and names."""

from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from svmd.app.data.tables.labels import Label, label_text
from svmd.app.figures import UNDEFINED, number, score_text

LONGEST_NAME = 48


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100%."""
    if share is None:
        return UNDEFINED
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{number(100 * share)}%" if share >= 1 or share == 0 else f"{share:.1%}"


def name(label: Label) -> Markup:
    """A user's label or column name, in <bdi> so that right-to-left text does not reorder its line."""
    text = label_text(label)
    if len(text) <= LONGEST_NAME:
        return Markup("<bdi>{}</bdi>").format(text if text.strip() else f"“{text}”")
    half = LONGEST_NAME // 2  # long names tend to differ at one end or the other
    return Markup('<bdi title="{}">{}…{}</bdi>').format(text, text[:half], text[-half:])


def words(code: str) -> str:
    return code.replace("_", " ")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (number, score_text, percent, name, words)
}
