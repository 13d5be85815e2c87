"""Warnings that gather a phrase from each column, so that a wide table gives one of each kind."""

from app.errors import Notice

MOST_PHRASES = 10


def listing(phrases: list[str], most: int = MOST_PHRASES, separator: str = "; ") -> str:
    more = len(phrases) - most
    return separator.join(phrases[:most] + [f"and {more} more"] * (more > 0))


def imputed(phrases: list[str]) -> list[Notice]:
    return _gathered("values_imputed", "Gaps were filled from the training rows", phrases, "")


def unseen(phrases: list[str]) -> list[Notice]:
    advice = " Each counts as a rare category, or as none if training had no rare ones. Check the spelling."
    return _gathered("unseen_category", "Training never saw some categories", phrases, advice)


def pooled(phrases: list[str]) -> list[Notice]:
    return _gathered("categories_pooled", "Rare categories share one indicator in their column", phrases, "")


def _gathered(code: str, opening: str, phrases: list[str], advice: str) -> list[Notice]:
    return [Notice(code=code, message=f"{opening}: {listing(phrases)}.{advice}")] if phrases else []
