"""The ways in which each kind of column may have changed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.columns.column import ColumnSpec, StringColumn
from svmd.app.data.columns.dates import TIME_OF_DAY
from svmd.app.data.features.interface import Preparation
from svmd.app.data.features.one_hot import OneHotEncoder
from svmd.app.data.features.profile import Profile, count_nonzero, count_terms, series_blocks, text_series
from svmd.app.data.features.tfidf import TfidfEncoder
from svmd.app.diagnostics.drift.batch import Batch
from svmd.app.diagnostics.drift.series import SeriesComparison
from svmd.app.diagnostics.drift.signals import (
    LARGE,
    Signal,
    category_signals,
    percent,
    share_signal,
    smirnov_p_values,
    strongest,
)
from svmd.app.errors import quote
from svmd.solver.matrices import Indices

EXAMPLES, EXAMPLE_TEXTS = 3, 1000


@dataclass
class ColumnSignals:
    name: str
    kind: str
    signals: list[Signal]
    n_unseen: int | None = None
    n_unknown_words: int | None = None
    n_gaps: int | None = None  # of a column that is no feature, and so not in the batch
    # For a date or counter that has passed the training range: its feature, and the move in words.
    # That alone is not drift, so the detector judges it by its effect on the predictions.
    moved_on: tuple[int, str] | None = field(default=None, kw_only=True)


class ColumnComparison:
    """`n_training` counts all the model's rows, of which the profile may have only some."""

    def __init__(self, preparation: Preparation, profile: Profile, n_training: int, batch: Batch) -> None:
        self._preparation, self._encoding = preparation, preparation.encoding
        self._profile, self._n_training, self._batch = profile, n_training, batch
        self._nonzero = count_nonzero(batch.X)
        self._terms: dict[str, tuple[Indices, Indices]] = {}  # each row's number of terms, and of known ones
        for part in self._encoding.words:
            known = cast("csr_array", batch.X[:, self._encoding.spans[part.name]])
            self._terms[part.name] = count_terms(part, batch.strings[part.name]), np.diff(known.indptr)
        texts = [series for counts in self._terms.values() for series in text_series(*counts)]
        gaps = batch.gaps if profile.knows_gaps else {}
        self._series = SeriesComparison(
            profile, series_blocks(preparation, batch.X, profile.features, gaps, texts)
        )

    def __iter__(self) -> Iterator[ColumnSignals]:
        encoding, features = self._encoding, self._profile.features
        specs = {spec.name: spec for spec in self._specs()}
        for at, feature in enumerate(features.tolist()):
            name = encoding.numbers.columns[feature]
            if (span := encoding.numbers.vectors.get(name)) is None:
                yield self._number(name, at, specs.get(name))
            elif feature == span.start:
                yield self._vector(name, span)
        yield from self._rare_features()
        yield from map(self._categories, encoding.indicators)
        for number, part in enumerate(encoding.words):
            yield self._text(part, len(features) + 2 * number)

    def _specs(self) -> list[ColumnSpec]:
        """A sparse model may have a million columns, and no date is among them."""
        return self._preparation.column_specs if self._encoding.numbers.dates else []

    def _number(self, name: str, at: int, spec: ColumnSpec | None) -> ColumnSignals:
        series, write_date = self._series, self._encoding.numbers.dates.get(name)
        kind, gaps = "date" if write_date else "numeric", self._number_gaps(name, slice(at, at + 1))
        is_date = spec is not None and spec.kind == "date" and spec.unit != TIME_OF_DAY
        if (is_date or self._profile.rising[at]) and series.has_moved_on(at):
            moved_on = int(self._profile.features[at]), series.describe(at, write_date)
            return ColumnSignals(name, kind, gaps, moved_on=moved_on)
        distance, describe = float(series.distances[at]), partial(series.describe, at, write_date)
        values = Signal(distance, float(series.p_values[at]), distance >= LARGE, describe)
        return ColumnSignals(name, kind, [values, *gaps])

    def _vector(self, name: str, span: slice) -> ColumnSignals:
        series = self._series
        distances = series.distances[span]

        def describe(at: int) -> str:
            return f"component {at}, {series.describe(span.start + at)}"

        values = strongest(distances, series.p_values[span], distances >= LARGE, describe)
        return ColumnSignals(name, "vector", [values, *self._number_gaps(name, span)])

    def _number_gaps(self, name: str, series: slice) -> list[Signal]:
        profile, at = self._profile, series.start
        if profile.knows_gaps:
            return self._gaps(profile.n_rows - int(profile.at_most[at, -1]), self._batch.n_gaps(name))
        if name not in self._batch.gaps:
            return []
        # Training's gaps were not counted, so any row that has the fill value may have been one.
        fill = self._encoding.numbers.fill[profile.features[at]]
        cuts = profile.cuts[at]
        is_fill = np.isclose(cuts, fill, 1e-9, 1e-9 * (cuts[-1] - cuts[0]))
        most = ((profile.at_most[at] - profile.below[at]) * is_fill).max()
        return self._gaps(
            max(int(most), profile.n_rows // len(cuts)), self._batch.n_gaps(name), is_bound=True
        )

    def _gaps(self, before: int, after: int, is_bound: bool = False) -> list[Signal]:
        if not (before or after):
            return []
        counts = before, self._profile.n_rows, after, self._batch.n_rows
        return [share_signal(*counts, lambda _: "missing in", watch_rare=True, is_bound=is_bound)]

    def _rare_features(self) -> Iterator[ColumnSignals]:
        """Sparse features that the profile has no series for, if their share of nonzero rows changed much."""
        profile, batch, names = self._profile, self._batch, self._encoding.numbers.names
        before, after = profile.nonzero[: len(names)], self._nonzero[: len(names)]
        moved = np.abs(before / profile.n_rows - after / batch.n_rows) >= LARGE
        moved[profile.features] = False
        for at in np.flatnonzero(moved).tolist():
            signal = share_signal(before[at], profile.n_rows, after[at], batch.n_rows, lambda _: "nonzero in")
            yield ColumnSignals(names[at], "numeric", [signal])

    def _categories(self, part: OneHotEncoder) -> ColumnSignals:
        profile, column, n_levels = self._profile, self._batch.strings[part.name], len(part.levels)
        ones = profile.nonzero[self._encoding.spans[part.name]]
        before = np.append(ones[:n_levels], ones[n_levels] if part.rare else 0)
        sizes = np.bincount(column.codes + 1, minlength=len(column.levels) + 1)[1:]
        indices = part.indices(column.levels)
        places = np.array([n_levels if index is None else index for index in indices], np.intp)
        after = np.bincount(places, sizes, n_levels + 1).astype(np.intp)
        signals = category_signals(before, after, lambda at: f"{quote(part.levels[at])} in", pools=1)
        signals += self._gaps(int(ones[-1]) if part.gap_is_category else 0, self._batch.n_gaps(part.name))
        unseen = Counter(
            {level: int(n) for level, n, at in zip(column.levels, sizes, indices, strict=True) if at is None}
        )
        if unseen.total() or not signals:
            # Good–Turing: the share of training rows whose category occurs once predicts the unseen share.
            lone = min((len(part.rare) + np.count_nonzero(ones[:n_levels] <= 1)) / self._n_training, 1)
            counts = lone * profile.n_rows, profile.n_rows, unseen.total(), self._batch.n_rows
            name = f"unseen categories{such_as(unseen)} in"
            signals.append(share_signal(*counts, lambda _: name, watch_rare=True, is_bound=True))
        return ColumnSignals(part.name, "categorical", signals, n_unseen=unseen.total())

    def _text(self, part: TfidfEncoder, at: int) -> ColumnSignals:
        profile, series, batch = self._profile, self._series, self._batch
        lengths, n_known = self._terms[part.name]
        terms = "words" if part.is_bag_of_words else "terms"

        def describe_unknown() -> str:
            shares = f"{percent(series.old_medians[at + 1])} → {percent(series.new_medians[at + 1])}"
            examples = such_as(_unknown_terms(part, batch.strings[part.name]))
            return f"unknown {terms}{examples} are {shares} of the median text"

        longer, unknown = float(series.distances[at]), float(series.rises[at + 1])
        p_value = float(smirnov_p_values(unknown, series.n_before[at], series.n_after[at]))
        signals = [
            Signal(
                longer,
                float(series.p_values[at]),
                longer >= LARGE,
                lambda: f"number of {terms}, {series.describe(at)}",
            ),
            Signal(unknown, p_value, unknown >= LARGE, describe_unknown),
        ]
        if part.vocabulary:
            span = self._encoding.spans[part.name]
            counts = profile.nonzero[span], profile.n_rows, self._nonzero[span], batch.n_rows
            signals.append(share_signal(*counts, lambda term: f"{quote(part.vocabulary[term])} in"))
        if profile.knows_gaps or series.n_before[at]:
            signals += self._gaps(
                profile.n_rows - int(series.n_before[at]), int(np.count_nonzero(lengths == 0))
            )
        return ColumnSignals(part.name, "text", signals, n_unknown_words=int((lengths - n_known).sum()))


def _unknown_terms(part: TfidfEncoder, column: StringColumn) -> Counter[str]:
    known = set(part.vocabulary)
    codes = column.codes[column.codes >= 0][:EXAMPLE_TEXTS].tolist()
    found = (dict.fromkeys(part.terms(column.levels[code])) for code in codes)
    return Counter(term for terms in found for term in terms if term not in known)


def such_as(counts: Counter[str]) -> str:
    examples = [quote(text) for text, count in counts.most_common(EXAMPLES) if count]
    return f" ({', '.join(examples)}{', …' * (len(counts) > EXAMPLES)})" if examples else ""
