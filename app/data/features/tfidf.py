"""Free text as tf-idf, by the formula of scikit-learn's TfidfVectorizer(sublinear_tf=True).

A term used c times in a text, and found in d of n training rows, gets (1 + ln c)(1 + ln((1 + n)/(1 + d))).
Each text's vector is then scaled to length 1. A term is a word unless `ngrams` or `analyzer` says otherwise.
"""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svmd.app.data.columns.column import Analyzer, ColumnSpec, StringColumn
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.terms import split_terms, term_length
from svmd.app.errors import quote
from svmd.app.phrases import Phrase, affected_rows
from svmd.solver.matrices import Floats, Indices

MAX_WORDS = 50_000  # a column keeps its commonest terms and ignores the others
MAX_COUNTED = 2_000_000  # distinct terms held while counting. Past this, the rarer half is forgotten
WORD_LENGTH = 6  # typical, with its space


@dataclass(frozen=True)
class Vectors:
    """The sparse vectors of a column's distinct texts, concatenated."""

    indices: Indices
    values: Floats
    starts: Indices  # for each row of the column
    lengths: Indices
    unknown: list[int]  # the codes of the texts that have no known word

    def entries(self) -> tuple[Indices, Indices, Floats]:
        """(row, feature, value) for each term of each row."""
        rows = np.arange(len(self.lengths)).repeat(self.lengths)
        picks = np.arange(len(rows)) + (self.starts + self.lengths - self.lengths.cumsum())[rows]
        return rows, self.indices[picks], self.values[picks]


@dataclass(frozen=True)
class TfidfEncoder:
    name: str
    vocabulary: list[str]
    idf: Floats
    analyzer: Analyzer = "word"
    ngrams: int = 1

    @classmethod
    def of(cls, spec: ColumnSpec, vocabulary: list[str], idf: Floats) -> "TfidfEncoder":
        return cls(spec.name, vocabulary, idf, spec.analyzer, spec.ngrams)

    @classmethod
    def fit(cls, column: StringColumn, counts: Floats) -> "TfidfEncoder":
        weights = np.bincount(column.codes + 1, counts, len(column.levels) + 1)[1:].tolist()
        texts = [(text, weight) for text, weight in zip(column.levels, weights, strict=True) if weight]
        rows_with = _commonest_terms(texts, column.spec)
        vocabulary = sorted(rows_with)
        frequencies = np.array([rows_with[term] for term in vocabulary])
        return cls.of(column.spec, vocabulary, 1 + np.log((1 + counts.sum()) / (1 + frequencies)))

    @property
    def features(self) -> list[str]:
        return [f"{self.name}:{term}" for term in self.vocabulary]

    @property
    def is_bag_of_words(self) -> bool:
        """Whether each feature is one word, which a text can gain or lose by itself."""
        return (self.analyzer, self.ngrams) == ("word", 1)

    @property
    def terms_a_word(self) -> int:
        """Roughly, for estimating the work of encoding a text."""
        return self.ngrams * (WORD_LENGTH if self.analyzer == "char" else 1)

    def terms(self, text: str) -> Iterable[str]:
        return split_terms(text, self.analyzer, self.ngrams)

    def vector(self, text: str) -> tuple[list[int], list[float]]:
        """The text's features in ascending order, and their values."""
        known, idf = self._lookups
        uses = Counter(map(known.get, self.terms(text)))
        found = sorted(index for index in uses if index is not None)
        weights = [(1 + math.log(uses[index])) * idf[index] for index in found]
        length = math.hypot(*weights)
        return found, [weight / length for weight in weights]

    def vectors(self, column: StringColumn, max_cells: int) -> Vectors:
        indices, values, unknown = array("q"), array("d"), []
        spans = [(0, 0)] * (len(column.levels) + 1)  # the last is for the missing code, −1
        codes = column.codes
        for code in set(codes.tolist()) - {-1}:
            found, weights = self.vector(text := column.levels[code])
            spans[code] = len(indices), len(found)
            indices.extend(found)
            values.extend(weights)
            check_cells(len(codes), len(indices), max_cells, so_far=True)
            if not found or (self.analyzer == "char" and self._knows_no_letter(text, found)):
                unknown.append(code)
        starts, lengths = np.array(spans)[codes].T
        return Vectors(np.asarray(indices), np.asarray(values), starts, lengths, unknown)

    def unseen_phrases(self, column: StringColumn, vectors: Vectors) -> list[Phrase]:
        if not vectors.unknown:
            return []
        codes = column.codes
        rows = np.flatnonzero(np.isin(codes, vectors.unknown))
        text, where = quote(column.levels[codes[rows[0]]]), affected_rows(len(rows), len(codes), rows[0])
        return [
            Phrase("{name} has {text} ({where})", self.name, name=quote(self.name), text=text, where=where)
        ]

    def raw_weights(self, text: str) -> Floats:
        """Each term's tf-idf in `text` before normalisation. An absent term is counted as used once."""
        known, counts = self._lookups[0], np.ones(len(self.idf))
        for term, uses in Counter(self.terms(text)).items():
            if term in known:
                counts[known[term]] = uses
        weights: Floats = (1 + np.log(counts)) * self.idf
        return weights

    def restore(self, x: Floats) -> str:
        """The text's known words or longest runs of characters, by falling weight. Their order is lost."""
        found = np.flatnonzero(x > 0)
        terms = [self.vocabulary[index] for index in found[np.argsort(-x[found], kind="stable")]]
        length = max(map(len, terms), default=0) if self.analyzer == "char" else 1
        return " ".join(term.strip() for term in terms if term_length(term, self.analyzer) == length)

    def _knows_no_letter(self, text: str, found: list[int]) -> bool:
        """A text in another script still shares its spaces and punctuation with the training texts."""
        known = (character for index in found for character in self.vocabulary[index])
        return not any(map(str.isalnum, known)) and any(map(str.isalnum, text))

    @cached_property
    def _lookups(self) -> tuple[dict[str, int], list[float]]:
        return {term: index for index, term in enumerate(self.vocabulary)}, self.idf.tolist()


def _commonest_terms(texts: list[tuple[str, float]], spec: ColumnSpec) -> dict[str, float]:
    """The number of rows that have each of the commonest terms. `texts` come with their numbers of rows."""
    rows_with: defaultdict[str, float] = defaultdict(float)
    forgot = False
    for text, weight in texts:
        for term in set(split_terms(text, spec.analyzer, spec.ngrams)):
            rows_with[term] += weight
        if len(rows_with) > MAX_COUNTED:
            rows_with, forgot = defaultdict(float, _largest(rows_with, MAX_COUNTED // 2, spec.analyzer)), True
    commonest = _largest(rows_with, MAX_WORDS, spec.analyzer)
    if forgot:  # a term that was forgotten and then met again has too low a count
        commonest = dict.fromkeys(commonest, 0.0)
        for text, weight in texts:
            for term in commonest.keys() & split_terms(text, spec.analyzer, spec.ngrams):
                commonest[term] += weight
    return commonest


def _largest(counts: dict[str, float], most: int, analyzer: Analyzer) -> dict[str, float]:
    """Of equally common terms, the shorter are kept, so that phrases do not crowd out words."""
    if len(counts) <= most:
        return counts
    least = float(np.partition(np.fromiter(counts.values(), float, len(counts)), -most)[-most])
    kept = {term: count for term, count in counts.items() if count > least}
    tied = ((term_length(term, analyzer), term) for term, count in counts.items() if count == least)
    return kept | {term: least for _, term in heapq.nsmallest(most - len(kept), tied)}
