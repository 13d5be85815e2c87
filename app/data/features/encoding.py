"""Encodes a table's columns as one matrix: numbers, dates and vectors; indicators; date parts; tf-idf."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.columns.column import Column, NumberColumn, StringColumn, VectorColumn, column_cells
from svmd.app.data.features.date_parts import DatePartEncoder
from svmd.app.data.features.limits import check_cells
from svmd.app.data.features.numbers import NumericEncoder, Scale, date_formatters, number_block
from svmd.app.data.features.one_hot import NO_INDICATOR, OneHotEncoder
from svmd.app.data.features.statistics import medians, row_counts
from svmd.app.data.features.tfidf import TfidfEncoder
from svmd.app.data.features.vectors import fit_vector
from svmd.app.errors import Notice, listing
from svmd.app.phrases import Phrase, Phrases
from svmd.solver.matrices import Floats, Indices, Matrix, slices

MAX_DENSE_INDICATORS = 500  # with more, or with any text column, the matrix is sparse
BLOCK_CELLS = 1 << 22  # a larger table is worked on in blocks, which bounds its temporary copies
Numeric: TypeAlias = NumberColumn | VectorColumn


@dataclass(frozen=True)
class Encoding:
    numbers: NumericEncoder
    indicators: list[OneHotEncoder]
    words: list[TfidfEncoder]
    date_parts: list[DatePartEncoder] = field(default_factory=list)

    @classmethod
    def fit(cls, columns: list[Column], scale: Scale, weights: Floats) -> "Encoding":
        numeric, categorical, text = _by_kind(columns)
        numbers = [_fit_numbers(block, scale, weights) for block in _blocks(numeric, len(weights))]
        counts = row_counts(weights)
        return cls(
            NumericEncoder.join(numbers),
            [OneHotEncoder.fit(column, counts) for column in categorical],
            [TfidfEncoder.fit(column, counts) for column in text],
            [DatePartEncoder.fit(column, counts) for column in _with_date_parts(numeric)],
        )

    @property
    def parts(self) -> list[OneHotEncoder | DatePartEncoder | TfidfEncoder]:
        return [*self.indicators, *self.date_parts, *self.words]

    @cached_property
    def starts(self) -> list[int]:
        """The index of the first feature of each of `parts`, followed by the total number of features."""
        widths = [len(part.idf if isinstance(part, TfidfEncoder) else part.features) for part in self.parts]
        return list(accumulate(widths, initial=len(self.numbers.names)))

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The features of each categorical or text column, and those of each date's parts."""
        names = [part.name for part in self.parts]
        return dict(zip(names, map(slice, self.starts, self.starts[1:]), strict=True))

    @cached_property
    def sparse(self) -> bool:
        return bool(self.words) or self.starts[-1] - self.starts[0] > MAX_DENSE_INDICATORS

    def encode(
        self, columns: list[Column], max_cells: int, row_numbers: Indices | None = None
    ) -> tuple[Matrix, list[Notice]]:
        numeric, categorical, text = _by_kind(columns)
        n, n_numbers = len(column_cells(columns[0])), self.starts[0]
        vectors = [part.vectors(column, max_cells) for part, column in zip(self.words, text, strict=True)]
        n_ones = len(categorical) + sum(len(part.levels) for part in self.date_parts)
        row_cells = n_numbers + n_ones if self.sparse else self.starts[-1]
        check_cells(n, n * row_cells + sum(int(found.lengths.sum()) for found in vectors), max_cells)

        scaled, imputed, outliers = self.numbers.prepare(number_block(numeric, n), None, row_numbers)
        rows, indices, unseen = self._set_indicators(categorical, imputed)
        if self.date_parts:
            rows, indices = self._add_date_parts(numeric, rows, indices, unseen)
        warnings = imputed_warning(imputed) + unseen + outliers
        if not self.sparse:
            prepared = np.zeros((n, self.starts[-1]))
            prepared[:, :n_numbers], prepared[rows, indices] = scaled, 1
            return prepared, warnings

        filled = scaled.nonzero()
        blocks = [(filled[0], filled[1], scaled[filled]), (rows, indices, np.ones(len(rows)))]
        unknown = []
        for part, column, found in zip(self.words, text, vectors, strict=True):
            rows, indices, values = found.entries()
            blocks.append((rows, indices + self.spans[part.name].start, values))
            unknown += part.unseen_phrases(column, found)
        return _sparse_rows(blocks, (n, self.starts[-1])), warnings + _unseen_words_warning(unknown)

    def encode_in_blocks(self, columns: list[Column], max_cells: int, row_numbers: Indices) -> Matrix:
        """What `encode` gives, without its warnings. A dense result needs little memory besides itself."""
        n, width = len(row_numbers), self.starts[-1]
        if self.sparse or n * width <= BLOCK_CELLS:
            return self.encode(columns, max_cells, row_numbers)[0]
        check_cells(n, n * width, max_cells)
        X = np.empty((n, width))
        for rows in slices(n, max(BLOCK_CELLS // width, 1)):
            X[rows] = self.encode([column.take(rows) for column in columns], max_cells, row_numbers[rows])[0]
        return X

    def imputation_warnings(self, columns: list[Column], n_rows: int) -> list[Notice]:
        numeric, categorical, _ = _by_kind(columns)
        gaps = [np.isnan(number_block(block, n_rows)).sum(axis=0) for block in _blocks(numeric, n_rows)]
        imputed = self.numbers.imputed_phrases(np.concatenate(gaps))
        return imputed_warning(imputed + self._imputed_categories(categorical))

    def _imputed_categories(self, columns: list[StringColumn]) -> list[Phrase]:
        pairs = zip(self.indicators, columns, strict=True)
        return [phrase for part, column in pairs for phrase in part.imputed_phrases(column)]

    def _add_date_parts(
        self, numeric: list[Numeric], rows: Indices, indices: Indices, warnings: list[Notice]
    ) -> tuple[Indices, Indices]:
        """The rows and features of the 1s, with those of the date parts added. Appends to `warnings`."""
        all_rows, all_indices, unseen = [rows], [indices], []
        for part, column in zip(self.date_parts, _with_date_parts(numeric), strict=True):
            rows, indices, phrases = part.ones(column)
            all_rows.append(rows)
            all_indices.append(indices + self.spans[part.name].start)
            unseen += phrases
        advice = " Such a part adds nothing to the prediction. Train on dates that cover it."
        warnings += _combined_warning(
            "unseen_date_part", "Training never saw some date parts", unseen, advice
        )
        return np.concatenate(all_rows), np.concatenate(all_indices)

    def _set_indicators(
        self, columns: list[StringColumn], imputed: list[Phrase]
    ) -> tuple[Indices, Indices, list[Notice]]:
        """The row and feature of every 1, for all columns at once. Appends its phrases to `imputed`."""
        if not columns:
            return np.empty(0, np.intp), np.empty(0, np.intp), []
        features: list[int] = []  # for each column: the feature for missing, then one for each level
        offsets, unseen = [], []
        for part, column, start in zip(self.indicators, columns, self.starts, strict=False):
            offsets.append(len(features) + 1)
            indices = part.indices(column.levels)
            if None in indices:
                unseen += part.unseen_phrases(column)
            for index in (part.gap_place, *indices):
                known = part.unseen_index if index is None else index
                features.append(NO_INDICATOR if known == NO_INDICATOR else start + known)
        codes = np.array([column.codes for column in columns]).T
        if np.count_nonzero(codes < 0):
            imputed += self._imputed_categories(columns)
        chosen = np.array(features)[codes + offsets]
        is_set = chosen != NO_INDICATOR
        return is_set.nonzero()[0], chosen[is_set], _unseen_categories_warning(unseen)


def _by_kind(columns: list[Column]) -> tuple[list[Numeric], list[StringColumn], list[StringColumn]]:
    numeric: list[Numeric] = []
    categorical, text = [], []
    for column in columns:
        if not isinstance(column, StringColumn):
            numeric.append(column)
        elif column.spec.kind == "text":
            text.append(column)
        else:
            categorical.append(column)
    return numeric, categorical, text


def _with_date_parts(columns: list[Numeric]) -> list[NumberColumn]:
    return [column for column in columns if column.spec.date_parts and isinstance(column, NumberColumn)]


def _blocks(columns: list[Numeric], n_rows: int) -> list[list[Numeric]]:
    """At least one, which may be empty. A vector column is a block by itself."""
    blocks = []
    for are_vectors, group in groupby(columns, lambda column: isinstance(column, VectorColumn)):
        run = list(group)
        blocks += [
            run[part] for part in slices(len(run), 1 if are_vectors else max(BLOCK_CELLS // n_rows, 1))
        ]
    return blocks or [[]]


def _fit_numbers(columns: list[Numeric], scale: Scale, weights: Floats) -> NumericEncoder:
    if columns and isinstance(columns[0], VectorColumn):
        return fit_vector(columns[0], scale, weights)
    X = number_block(columns, len(weights))
    fill = medians(X, weights)
    np.copyto(X, fill, where=np.isnan(X))
    numbers = NumericEncoder.fit(X, [column.spec.name for column in columns], scale, weights)
    return replace(numbers, fill=fill, dates=date_formatters(column.spec for column in columns))


def _sparse_rows(blocks: list[tuple[Indices, Indices, Floats]], shape: tuple[int, int]) -> csr_array:
    """Builds CSR from blocks of sorted (rows, features, values), given from left to right."""
    rows, features, values = map(np.concatenate, zip(*blocks, strict=True))
    order = rows.argsort(kind="stable")
    starts = rows[order].searchsorted(np.arange(shape[0] + 1))
    return csr_array((values[order], features[order], starts), shape=shape)


def imputed_warning(phrases: list[Phrase]) -> list[Notice]:
    return _combined_warning("values_imputed", "Gaps were filled from the training rows", phrases, "")


def _unseen_categories_warning(phrases: list[Phrase]) -> list[Notice]:
    advice = " Each counts as a rare category, or as none if training had no rare ones. Check the spelling."
    return _combined_warning("unseen_category", "Training never saw some categories", phrases, advice)


def _unseen_words_warning(phrases: list[Phrase]) -> list[Notice]:
    advice = " The model learnt nothing about such a text. Check its language and spelling."
    return _combined_warning("unseen_words", "Some texts have no word that the model knows", phrases, advice)


def pooled_warning(pools: list[str]) -> list[Notice]:
    message = f"Rare categories share one indicator in their column: {listing(pools, separator='; ')}."
    return [Notice(code="categories_pooled", message=message)] if pools else []


def _combined_warning(code: str, opening: str, phrases: list[Phrase], advice: str) -> list[Notice]:
    """Joins a phrase from each column, so that a wide table gives one warning of each kind."""
    if not phrases:
        return []
    template = "{opening}: {phrases}.{advice}"
    return [Phrase(template, opening=opening, phrases=Phrases(phrases), advice=advice).notice(code)]
