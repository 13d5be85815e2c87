"""Free text as tf-idf: a word's feature is (1 + ln count) · idf, and each text is scaled to length 1."""

import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.columns.column import StringColumn
from svmd.solver.matrices import Floats, Indices

MAX_WORDS = 50_000
LONGEST_WORD = 64
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # accents and Indic vowel signs, which \w leaves out
WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[{MARKS}]){{1,{LONGEST_WORD}}}|[{UNSPACED}]")


def split_words(text: str) -> list[str]:
    return WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def edit_text(text: str, removed: list[str], added: list[str]) -> str:
    """The text without any use of the words in `removed`, and with `added` at its end."""
    gone = set(removed)
    kept = WORD.sub(
        lambda word: word[0] if gone.isdisjoint(split_words(word[0])) else "",
        unicodedata.normalize("NFKC", text),
    )
    return " ".join(kept.split() + added)


@dataclass(frozen=True)
class Vectors:
    """The sparse vectors of a column's different texts, end to end."""

    places: Indices
    values: Floats
    starts: Indices  # for each row of the column
    lengths: Indices

    def entries(self) -> tuple[Indices, Indices, Floats]:
        """(row, feature, value) for each word of each row."""
        rows = np.arange(len(self.lengths)).repeat(self.lengths)
        picks = np.arange(len(rows)) + (self.starts + self.lengths - self.lengths.cumsum())[rows]
        return rows, self.places[picks], self.values[picks]


@dataclass(frozen=True)
class TfidfEncoder:
    name: str
    vocabulary: list[str]
    idf: Floats

    @classmethod
    def fit(cls, column: StringColumn, counts: Floats) -> "TfidfEncoder":
        sizes = np.bincount(column.codes + 1, counts, len(column.levels) + 1)[1:].tolist()
        rows_with: defaultdict[str, float] = defaultdict(float)
        for text, size in zip(column.levels, sizes, strict=True):
            if size:
                for word in set(split_words(text)):
                    rows_with[word] += size
        commonest = sorted(sorted(rows_with), key=rows_with.__getitem__, reverse=True)[:MAX_WORDS]
        vocabulary = sorted(commonest)
        frequencies = np.array([rows_with[word] for word in vocabulary])
        return cls(column.spec.name, vocabulary, 1 + np.log((1 + counts.sum()) / (1 + frequencies)))

    @property
    def features(self) -> list[str]:
        return [f"{self.name}:{word}" for word in self.vocabulary]

    def vectors(self, column: StringColumn) -> Vectors:
        known, idf = self._lookups
        places, values = array("q"), array("d")
        spans = [(0, 0)] * (len(column.levels) + 1)  # the last is for gaps, whose code is −1
        for code in set(column.codes.tolist()) - {-1}:
            uses = Counter(map(known.get, split_words(column.levels[code])))
            found = sorted(place for place in uses if place is not None)
            sizes = [(1 + math.log(uses[place])) * idf[place] for place in found]
            length = math.hypot(*sizes)
            spans[code] = len(places), len(found)
            places.extend(found)
            values.extend([size / length for size in sizes])
        starts, lengths = np.array(spans)[column.codes].T
        return Vectors(np.asarray(places), np.asarray(values), starts, lengths)

    def raw_weights(self, text: str) -> Floats:
        """Each word's feature before scaling: as `text` uses it, or else if it were used once."""
        known, counts = self._lookups[0], np.ones(len(self.idf))
        for word, uses in Counter(split_words(text)).items():
            if word in known:
                counts[known[word]] = uses
        sizes: Floats = (1 + np.log(counts)) * self.idf
        return sizes

    def restore(self, x: Floats) -> str:
        """The text's known words, the weightiest first. Their order and counts are lost."""
        found = np.flatnonzero(x > 0)
        return " ".join(self.vocabulary[place] for place in found[np.argsort(-x[found], kind="stable")])

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], list[float]]:
        return {word: place for place, word in enumerate(self.vocabulary)}, self.idf.tolist()
