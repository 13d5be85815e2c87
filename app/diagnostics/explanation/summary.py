"""An explanation in two or three sentences."""

import re
from typing import Any

from svmd.app.data.columns.cells import cell_text
from svmd.app.data.columns.lists import read_list
from svmd.app.data.tables.labels import Label, quote_label
from svmd.app.diagnostics.explanation.schemas import Change, Contribution, Flip
from svmd.app.errors import listing, quote
from svmd.app.figures import digits_to_resolve, number
from svmd.app.learning.decisions.schemas import Decision

MAX_REASONS, MAX_CHANGES, MAX_WORDS = 3, 4, 5  # the summary lists at most this many of each
MAX_COMPONENTS = 4  # a longer vector is named without its numbers
MINOR_SHARE = 0.2  # a column is not called unusual if it counts for less than this share of the first
PLAIN_NUMBER = re.compile(r"-?[\d.]{1,20}(e[+-]\d+)?")
NO_COUNTERFACTUAL = "No change that flips it was found, though one may exist."


def summarise_class(prediction: Label, rival: Label, contributions: list[Contribution]) -> str:
    favouring = [each for each in contributions if each.favours == prediction][:MAX_REASONS]
    reasons = f", most favoured by {', '.join(map(_reason, favouring))}" if favouring else ""
    return f"Predicted {quote_label(prediction)} rather than {quote_label(rival)}{reasons}."


def describe_rule(decision: Decision, score: float) -> str:
    cut = decision.decision_value
    digits = digits_to_resolve(score, score - cut) - 1
    return (
        f"Its score of {number(score, digits)} is {'above' if score > cut else 'not above'} the threshold of "
        f"{number(cut, digits)} that {decision.rule}={decision.value:g} chose."
    )


def summarise_anomaly(score: float, contributions: list[Contribution]) -> str:
    if score >= 0:
        return f"It is normal, with a score of {number(score)}."
    opening = f"It is an anomaly, with a score of {number(score)}."
    reasons = ", ".join(map(_reason, main_oddities(contributions)))
    return f"{opening} What is most unusual: {reasons}." if reasons else opening


def main_oddities(contributions: list[Contribution]) -> list[Contribution]:
    """The columns that do most to lower an anomaly's score."""
    lowering = [each for each in contributions if each.contribution < 0][:MAX_REASONS]
    return [each for each in lowering if each.contribution <= MINOR_SHARE * lowering[0].contribution]


def summarise_number(prediction: float, baseline: float, contributions: list[Contribution]) -> str:
    moving = [each for each in contributions if each.contribution][:MAX_REASONS]
    digits = digits_to_resolve(prediction, moving[0].contribution if moving else 0)
    opening = f"Predicted {number(prediction, digits)}, from a baseline of {number(baseline, digits)}."
    effects = [
        f"{'up' if each.contribution > 0 else 'down'} {number(abs(each.contribution))} for {_reason(each)}"
        for each in moving
    ]
    return f"{opening} The largest effects: {'; '.join(effects)}." if effects else opening


def describe_flip(flip: Flip | None) -> str:
    if flip is None:
        return NO_COUNTERFACTUAL
    changes = listing(list(map(_describe_change, flip.changes)), MAX_CHANGES, "; ")
    return f"These changes make it {quote_label(flip.prediction)}: {changes}."


def _reason(share: Contribution) -> str:
    if words := [each.word for each in share.words or () if each.contribution * share.contribution > 0]:
        return f"{_words(words[:MAX_REASONS])} in {share.column}"
    if isinstance(vector := read_list(share.value), list) and len(vector) > MAX_COMPONENTS:
        return share.column
    return f"{_column(share.column)} = {_value(share.value)}"


def _describe_change(change: Change) -> str:
    edits = {"without": change.words_removed, "with": change.words_added}
    if phrases := [f"{how} {_words(words)}" for how, words in edits.items() if words]:
        return f"{change.column} {' and '.join(phrases)}"
    if isinstance(change.after, list):
        return f"{change.column} moved by a distance of {number(change.by or 0)}"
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
