"""An explanation in two or three sentences."""

import re
from typing import Any

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.diagnostics.explanation.schemas import Change, Contribution, Flip
from svmd.app.errors import listing, quote

MAX_REASONS, MAX_CHANGES, MAX_WORDS = 3, 4, 5  # the summary lists at most this many of each
PLAIN_NUMBER = re.compile(r"-?[\d.]{1,20}(e[+-]\d+)?")
NO_COUNTERFACTUAL = "No change that flips it was found, though one may exist."


def summarise(
    prediction: Label, rival: Label, contributions: list[Contribution], counterfactual: Flip | None
) -> str:
    favouring = [each for each in contributions if each.favours == prediction][:MAX_REASONS]
    reasons = f", most favoured by {', '.join(map(_reason, favouring))}" if favouring else ""
    opening = f"Predicted {quote_label(prediction)} rather than {quote_label(rival)}{reasons}."
    if counterfactual is None:
        return f"{opening} {NO_COUNTERFACTUAL}"
    changes = listing(list(map(_describe_change, counterfactual.changes)), MAX_CHANGES, "; ")
    return f"{opening} These changes make it {quote_label(counterfactual.prediction)}: {changes}."


def _reason(share: Contribution) -> str:
    if words := [each.word for each in share.words or () if each.contribution * share.contribution > 0]:
        return f"{_words(words[:MAX_REASONS])} in {share.column}"
    return f"{_column(share.column)} = {_value(share.value)}"


def _describe_change(change: Change) -> str:
    edits = {"without": change.words_removed, "with": change.words_added}
    if phrases := [f"{how} {_words(words)}" for how, words in edits.items() if words]:
        return f"{change.column} {' and '.join(phrases)}"
    return f"{_column(change.column)} from {_value(change.before)} to {_value(change.after)}"


def _column(name: str) -> str:
    return f"feature {name}" if name.isdigit() else name


def _words(words: list[str]) -> str:
    return listing(list(map(quote, words)), MAX_WORDS)


def _value(value: Any) -> str:
    text = f"{value:.7g}" if isinstance(value, float) else cell_text(value).strip()
    if PLAIN_NUMBER.fullmatch(text):
        return text
    return quote(text) if text else "a gap"
