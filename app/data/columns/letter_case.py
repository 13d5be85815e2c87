"""Decides whether spellings that differ only in letter case are one value, as labels or as categories."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from svmd.app.data.columns.booleans import BOOLEANS, are_booleans
from svmd.app.errors import Notice, listing, quote

ALPHABET_PAIRS = 6  # with this many pairs like "a" and "A", the values are letters
COMMON_ROWS = 3
# Typing a word in capitals or in lower case is a common slip, so its second spelling needs a larger share.
CODE_SHARE, WORD_SHARE = 0.1, 0.25
MAX_CODE_LENGTH = 3
SEXES = ({"f", "m"}, {"female", "male"})  # often typed in either case, with no difference in meaning

Clashes = dict[str, Counter[str]]  # for each key with several spellings, the number of rows with each


class CaseRule(NamedTuple):
    keep_case: bool | None = None  # the user's option
    declared: bool = False  # whether the file lists the column's values


def find_clashes(keys: Iterable[str], spellings: Iterable[str], counts: Iterable[int]) -> Clashes:
    groups: Clashes = defaultdict(Counter)
    for key, spelling, count in zip(keys, spellings, counts, strict=True):
        groups[key][spelling] += count
    return {key: group for key, group in groups.items() if len(group) > 1}


def kept_apart(
    name: str, clashes: Clashes, keys: Collection[str], rule: CaseRule
) -> tuple[set[str], list[Notice]]:
    """The keys whose spellings are different values. `keys` are all of the column's."""
    if rule.keep_case is not None or rule.declared:
        return set() if rule.keep_case is False else set(clashes), []
    kept = _deliberate(clashes, keys)
    shown = [" from ".join(map(quote, sorted(clashes[key])[:4])) for key in sorted(kept)]
    message = (
        f"Letter case looks deliberate in {quote(name)}, so it tells {listing(shown, 5)}. "
        "If they mean the same, send keep_case=false."
    )
    return kept, [Notice(code="case_kept", message=message)] if kept else []


def _deliberate(clashes: Clashes, keys: Collection[str]) -> set[str]:
    if sum(len(key) == 1 for key in clashes) >= ALPHABET_PAIRS:
        return set(clashes)
    if are_booleans(keys) and len({BOOLEANS[key] for key in keys}) == 2:
        return set()  # Yes and yes
    if set(keys) in SEXES:
        return set()
    common = {key for key, group in clashes.items() if _has_two_common(group)}
    # Among many mistyped values, a few have two common spellings by chance.
    if 2 * sum(clashes[key].total() for key in common) < sum(group.total() for group in clashes.values()):
        return set()
    # Where case tells some codes apart, it does so for the rarer ones too.
    has_codes = any(_are_codes(clashes[key]) for key in common)
    return common | {key for key, group in clashes.items() if has_codes and _are_codes(group)}


def _has_two_common(group: Counter[str]) -> bool:
    share = CODE_SHARE if _are_codes(group) else WORD_SHARE
    return group.most_common(2)[1][1] >= max(COMMON_ROWS, share * group.total())


def _are_codes(spellings: Iterable[str]) -> bool:
    """Whether they are short, as Aa is, or one has a capital inside it, as AaBb does."""
    return any(
        len(text) <= MAX_CODE_LENGTH
        or not all(word.isupper() or word[1:] == word[1:].lower() for word in text.split())
        for text in spellings
    )
