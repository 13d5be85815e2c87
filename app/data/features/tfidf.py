"""Free text as tf-idf, by the formula of scikit-learn's TfidfVectorizer(sublinear_tf=True).

A word used c times in a text, and found in d of n training rows, gets (1 + ln c)(1 + ln((1 + n)/(1 + d))).
Each text's vector is then scaled to length 1.
"""

import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.columns.cells import PASSAGE_LENGTH
from svmd.app.data.columns.column import StringColumn
from svmd.solver.matrices import Floats, Indices

MAX_WORDS = 50_000  # a column keeps its commonest words and ignores the others
MAX_WORD_LENGTH = 64
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han, where each character counts as a word
MARKS = "\u0300-\u036f\u0900-\u0963\u0981-\u0dff"  # accents and Indic vowel signs, which \w leaves out
WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[{MARKS}]){{1,{MAX_WORD_LENGTH}}}|[{UNSPACED}]")


def split_words(text: str) -> Iterable[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    return WORD.findall(text) if len(text) <= PASSAGE_LENGTH else (word[0] for word in WORD.finditer(text))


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
    """The sparse vectors of a column's distinct texts, concatenated."""

    indices: Indices
    values: Floats
    starts: Indices  # for each row of the column
    lengths: Indices

    def entries(self) -> tuple[Indices, Indices, Floats]:
        """(row, feature, value) for each word of each row."""
        rows = np.arange(len(self.lengths)).repeat(self.lengths)
        picks = np.arange(len(rows)) + (self.starts + self.lengths - self.lengths.cumsum())[rows]
        return rows, self.indices[picks], self.values[picks]


@dataclass(frozen=True)
class TfidfEncoder:
    name: str
    vocabulary: list[str]
    idf: Floats

    @classmethod
    def fit(cls, column: StringColumn, counts: Floats) -> "TfidfEncoder":
        weights = np.bincount(column.codes + 1, counts, len(column.levels) + 1)[1:].tolist()
        rows_with: defaultdict[str, float] = defaultdict(float)
        for text, weight in zip(column.levels, weights, strict=True):
            if weight:
                for word in set(split_words(text)):
                    rows_with[word] += weight
        commonest = sorted(sorted(rows_with), key=rows_with.__getitem__, reverse=True)[:MAX_WORDS]
        vocabulary = sorted(commonest)
        frequencies = np.array([rows_with[word] for word in vocabulary])
        return cls(column.spec.name, vocabulary, 1 + np.log((1 + counts.sum()) / (1 + frequencies)))

    @property
    def features(self) -> list[str]:
        return [f"{self.name}:{word}" for word in self.vocabulary]

    def vectors(self, column: StringColumn) -> Vectors:
        known, idf = self._lookups
        indices, values = array("q"), array("d")
        spans = [(0, 0)] * (len(column.levels) + 1)  # the last is for the missing code, −1
        for code in set(column.codes.tolist()) - {-1}:
            uses = Counter(map(known.get, split_words(column.levels[code])))
            found = sorted(index for index in uses if index is not None)
            weights = [(1 + math.log(uses[index])) * idf[index] for index in found]
            length = math.hypot(*weights)
            spans[code] = len(indices), len(found)
            indices.extend(found)
            values.extend([weight / length for weight in weights])
        starts, lengths = np.array(spans)[column.codes].T
        return Vectors(np.asarray(indices), np.asarray(values), starts, lengths)

    def raw_weights(self, text: str) -> Floats:
        """Each word's tf-idf in `text` before normalisation. An absent word is counted as used once."""
        known, counts = self._lookups[0], np.ones(len(self.idf))
        for word, uses in Counter(split_words(text)).items():
            if word in known:
                counts[known[word]] = uses
        weights: Floats = (1 + np.log(counts)) * self.idf
        return weights

    def restore(self, x: Floats) -> str:
        """The text's known words, by falling weight. Their order and counts are lost."""
        found = np.flatnonzero(x > 0)
        return " ".join(self.vocabulary[index] for index in found[np.argsort(-x[found], kind="stable")])

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], list[float]]:
        return {word: index for index, word in enumerate(self.vocabulary)}, self.idf.tolist()
