"""Warnings that gather a phrase from each column, so that a wide table gives one of each kind."""

from svmd.app.errors import Notice, listing


def imputed(phrases: list[str]) -> list[Notice]:
    return _gathered("values_imputed", "Gaps were filled from the training rows", phrases, "")


def unseen(phrases: list[str]) -> list[Notice]:
    advice = " Each counts as a rare category, or as none if training had no rare ones. Check the spelling."
    return _gathered("unseen_category", "Training never saw some categories", phrases, advice)


def pooled(phrases: list[str]) -> list[Notice]:
    return _gathered("categories_pooled", "Rare categories share one indicator in their column", phrases, "")


def _gathered(code: str, opening: str, phrases: list[str], advice: str) -> list[Notice]:
    message = f"{opening}: {listing(phrases, separator='; ')}.{advice}"
    return [Notice(code=code, message=message)] if phrases else []
