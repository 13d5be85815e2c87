"""Splits a text into the terms that tf-idf counts: words or characters, and runs of them."""

import re
import unicodedata
from collections.abc import Iterable

from svmd.app.data.columns.cells import PASSAGE_LENGTH, normalize
from svmd.app.data.columns.column import Analyzer

MAX_WORD_LENGTH = 64
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # accents and Indic vowel signs, which \w leaves out
WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[{MARKS}]){{1,{MAX_WORD_LENGTH}}}|[{UNSPACED}]")


def split_words(text: str) -> Iterable[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    return WORD.findall(text) if len(text) <= PASSAGE_LENGTH else (word[0] for word in WORD.finditer(text))


def split_terms(text: str, analyzer: Analyzer, ngrams: int) -> Iterable[str]:
    """Every run of 1 to `ngrams` words or characters, as with scikit-learn's ngram_range=(1, ngrams)."""
    if analyzer == "char":
        return _runs(normalize(text).casefold(), "", ngrams)
    return split_words(text) if ngrams == 1 else _runs(split_words(text), " ", ngrams)


def term_length(term: str, analyzer: Analyzer) -> int:
    """In words or characters."""
    return len(term) if analyzer == "char" else term.count(" ") + 1


def edit_text(text: str, removed: Iterable[str], added: Iterable[str]) -> str:
    """The text without any use of the words in `removed`, and with `added` at its end."""
    gone = set(removed)
    kept = WORD.sub(
        lambda word: word[0] if gone.isdisjoint(split_words(word[0])) else "",
        unicodedata.normalize("NFKC", text),
    )
    return " ".join([*kept.split(), *added])


def _runs(units: Iterable[str], separator: str, longest: int) -> Iterable[str]:
    """Holds only the last few units, as a text may be very long."""
    ending: list[str] = []  # the runs that end at the latest unit, shortest first
    for unit in units:
        ending = [unit, *[f"{run}{separator}{unit}" for run in ending[: longest - 1]]]
        yield from ending
