"""Numbers and dates as features: imputation, scaling, and warnings about out-of-range values."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from svmd.app.data.columns.column import ColumnSpec, NumberColumn, VectorColumn
from svmd.app.data.columns.dates import SECONDS_A_DAY, TIME_OF_DAY
from svmd.app.data.features.statistics import (
    moments,
    normalized_weights,
    power_of_two_scales,
    sparse_deviations,
)
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice, ProblemError, quote
from svmd.app.phrases import Count, Phrase, RowNumber, RowTotal
from svmd.solver.matrices import Floats, Indices, Mask

Scale: TypeAlias = Literal["standard", "minmax", "none"]

RANGE_SLACK = 3  # a value this many widths of the training range beyond it gets a warning
OUTSIDE_RANGE = "outside_training_range"
ARRAYS = ("fill", "shift", "spread", "low", "high")
DateFormatter: TypeAlias = Callable[[float], str]

EPOCH = datetime.fromisoformat("1970-01-01")
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999


@dataclass(frozen=True)
class NumericEncoder:
    """A feature is (x − shift) / spread, with `fill` if x is missing. Training saw `low` to `high`."""

    names: list[str]
    scale: Scale
    fill: Floats
    shift: Floats
    spread: Floats
    low: Floats
    high: Floats
    dates: Mapping[str, DateFormatter] = field(default_factory=dict)  # by column name
    vectors: Mapping[str, slice] = field(default_factory=dict)  # the features of each vector column

    @classmethod
    def fit(cls, X: Floats, names: list[str], scale: Scale, weights: Floats) -> "NumericEncoder":
        """X has no NaN. `fill` is the mean, which `Encoding.fit` replaces with the median for a table."""
        if not weights.all():
            X, weights = X[weights > 0], weights[weights > 0]
        low, high = X.min(axis=0), X.max(axis=0)
        shift, spread = np.zeros_like(low), np.ones_like(low)
        with np.errstate(over="ignore"):  # `apply` reports it
            mean = np.einsum("i,ij->j", normalized_weights(weights), X).clip(low, high)
            if scale == "standard":
                shift, spread = moments(X, weights, np.maximum(-low, high))
            elif scale == "minmax":
                shift, spread = low, high - low
        if scale != "none":
            constant = (low == high) | (spread == 0)
            shift, spread = np.where(constant, low, shift), np.where(constant, 1.0, spread)
        return cls(names, scale, mean, shift, spread, low, high)

    @classmethod
    def fit_sparse(cls, X: csr_array, names: list[str], scale: Scale, weights: Floats) -> "NumericEncoder":
        """Scales without shifting, so that zeros stay zeros. A missing value is 0, as in LIBSVM's format."""
        if not weights.all():
            X, weights = X[weights > 0], weights[weights > 0]
        low, high = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
        spread = np.ones_like(low)
        if scale == "standard":
            spread = sparse_deviations(
                X, normalized_weights(weights), power_of_two_scales(np.maximum(-low, high))
            )
        elif scale == "minmax":
            with np.errstate(over="ignore"):
                spread = high - low
            if not np.isfinite(spread).all():
                detail = f"Feature {names[spread.argmax()]} overflows when it is scaled. Use smaller units."
                raise ProblemError("overflow", detail)
        spread = np.where((low == high) | (spread == 0), 1.0, spread)
        return cls(names, scale, np.zeros_like(low), np.zeros_like(low), spread, low, high)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "NumericEncoder":
        """From the bundle of a `MatrixPreparation`."""
        arrays = {name: bundle.arrays[name] for name in ARRAYS}
        return cls(bundle.facts["features"], bundle.facts["scale"], **arrays)

    @classmethod
    def join(cls, parts: list["NumericEncoder"]) -> "NumericEncoder":
        """The encoder of their columns side by side."""
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS}
        dates = {name: formatter for part in parts for name, formatter in part.dates.items()}
        names: list[str] = []
        vectors = {}
        for part in parts:
            for name, span in part.vectors.items():
                vectors[name] = slice(len(names) + span.start, len(names) + span.stop)
            names += part.names
        return cls(names, parts[0].scale, dates=dates, vectors=vectors, **arrays)

    @cached_property
    def columns(self) -> list[str]:
        """For each feature, the name of the column that it came from."""
        columns = list(self.names)
        for name, span in self.vectors.items():
            columns[span] = [name] * (span.stop - span.start)
        return columns

    def to_cells(self, values: list[float]) -> dict[str, Any]:
        """Each column's cell, from a value for each feature. Further values are left out."""
        cells: dict[str, Any] = dict(zip(self.columns, values, strict=False))
        return cells | {name: values[span] for name, span in self.vectors.items()}

    def arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ARRAYS}

    def prepare(
        self, X: Floats, field: str | None = None, row_numbers: Indices | None = None
    ) -> tuple[Floats, list[Phrase], list[Notice]]:
        """Returns the features, a phrase for each column that had gaps, and any out-of-range warning."""
        lowest, highest = self._safe_range
        if np.count_nonzero((lowest <= X) & (highest >= X)) == X.size:  # the usual case
            if self.scale != "none":
                X = X - self.shift[None]  # NumPy is three times as fast on equal shapes
                X /= self.spread[None]
            return X, [], []
        imputed = []
        if (missing := np.isnan(X)).any():
            X, imputed = np.where(missing, self.fill, X), self.imputed_phrases(missing.sum(axis=0))
        return self.apply(X, field, row_numbers), imputed, self._out_of_range(X)

    def imputed_phrases(self, counts: Indices) -> list[Phrase]:
        """`counts` has the number of gaps in each column."""
        phrases = []
        for name, at in {self.columns[at]: at for at in np.flatnonzero(counts)}.items():
            if span := self.vectors.get(name):
                phrases.append(imputed_phrase(name, counts[span].max(), "the mean vector"))
            else:
                phrases.append(imputed_phrase(name, counts[at], self._show(at, self.fill[at])))
        return phrases

    def apply(self, X: Floats, field: str | None = None, row_numbers: Indices | None = None) -> Floats:
        if self.scale == "none":
            return X
        with np.errstate(over="ignore", invalid="ignore"):
            prepared = (X - self.shift) / self.spread
        if not np.isfinite(prepared).all():
            row, column = map(int, np.argwhere(~np.isfinite(prepared))[0])
            raise self._overflow(row if row_numbers is None else int(row_numbers[row]), column, field)
        return prepared

    def apply_sparse(self, X: csr_array) -> csr_array:
        if self.scale == "none":
            return X
        with np.errstate(over="ignore"):
            values = X.data / self.spread[X.indices]
        if not np.isfinite(values).all():
            entry = np.isfinite(values).argmin()
            raise self._overflow(int(X.tocoo().row[entry]), int(X.indices[entry]), None)
        return csr_array((values, X.indices, X.indptr), shape=X.shape)

    def restore(self, x: Floats) -> dict[str, Any]:
        cells = self.to_cells((x * self.spread + self.shift).tolist())
        return cells | {name: write(cells[name]) for name, write in self.dates.items()}

    def out_of_range_sparse(self, X: csr_array) -> list[Notice]:
        lowest, highest = self._plausible_range
        entries = np.flatnonzero((lowest[X.indices] > X.data) | (highest[X.indices] < X.data))
        if not len(entries):
            return []
        rows, first = X.tocoo().row[entries], entries[0]
        outliers = np.bincount(rows, minlength=X.shape[0]) > 0
        return [self._range_warning(outliers, rows[0], X.indices[first], X.data[first])]

    @cached_property
    def _plausible_range(self) -> tuple[Floats, Floats]:
        with np.errstate(over="ignore"):
            width = np.where(self.high > self.low, self.high - self.low, np.maximum(np.abs(self.low), 1))
            lowest, highest = self.low - RANGE_SLACK * width, self.high + RANGE_SLACK * width
        # New rows are expected to be later than the training rows.
        is_date = [self.dates.get(name) is _date for name in self.names] if self.dates else False
        return lowest, np.where(is_date, LAST_DAY + 1, highest)

    @cached_property
    def _safe_range(self) -> tuple[Floats, Floats]:
        """The plausible range, made empty where one of its ends would overflow when scaled."""
        ends = np.array(self._plausible_range)
        with np.errstate(over="ignore", invalid="ignore"):
            safe = np.isfinite((ends - self.shift) / self.spread).all(axis=0)
        return np.where(safe, ends[0], np.nan)[None], ends[1][None]

    def _out_of_range(self, X: Floats) -> list[Notice]:
        lowest, highest = self._plausible_range
        outliers = (lowest > X) | (highest < X)
        if not outliers.any():
            return []
        row, column = divmod(int(outliers.argmax()), X.shape[1])
        return [self._range_warning(outliers.max(axis=1), row, column, X[row, column])]

    def _range_warning(self, outliers: Mask, row: int, column: int, value: float) -> Notice:
        shown, low, high = (self._show(column, v) for v in (value, self.low[column], self.high[column]))
        message = Phrase(
            "{count} of {n_rows} rows hold values far outside the training range. "
            "The first is row {row}, where {example}. Check the units and the order of the columns.",
            count=Count(outliers.sum()),
            n_rows=RowTotal(len(outliers)),
            row=RowNumber(row),
            example=f"{quote(self.names[column])} is {shown}; training saw {low} to {high}",
        )
        return message.notice(OUTSIDE_RANGE)

    def _overflow(self, row: int, column: int, field: str | None) -> ProblemError:
        index = f"X at row {row}, column {column}" if field else f"{quote(self.names[column])} at row {row}"
        detail = f"{index} overflows when it is scaled. Use smaller units."
        return ProblemError("overflow", detail, field=field, row=row, column=column if field else None)

    def _show(self, column: Any, value: float) -> str:
        return self.dates.get(self.names[column], "{:g}".format)(value)


def imputed_phrase(name: str, count: int, fill: str) -> Phrase:
    return Phrase("{count} in {name} with {fill}", name, count=Count(count), name=quote(name), fill=fill)


def lay_out(specs: Iterable[ColumnSpec]) -> tuple[list[str], dict[str, slice]]:
    """The `names` and `vectors` of the NumericEncoder of these columns."""
    names: list[str] = []
    vectors = {}
    for spec in specs:
        if spec.kind == "vector":
            vectors[spec.name] = slice(len(names), len(names) + spec.width)
            names += [f"{spec.name}[{at}]" for at in range(spec.width)]
        elif spec.kind in ("numeric", "date"):
            names.append(spec.name)
    return names, vectors


def number_block(columns: Sequence[NumberColumn | VectorColumn], n_rows: int) -> Floats:
    if VectorColumn in map(type, columns):
        return np.column_stack([column.values for column in columns])
    by_column = np.array([column.values for column in columns]).reshape(len(columns), n_rows)
    return np.ascontiguousarray(by_column.T)


def date_formatters(specs: Iterable[ColumnSpec]) -> dict[str, DateFormatter]:
    dates = [spec for spec in specs if spec.kind == "date"]
    return {spec.name: _time if spec.unit == TIME_OF_DAY else _date for spec in dates}


def _date(days: float) -> str:
    moment = EPOCH + timedelta(seconds=round(min(max(days, FIRST_DAY), LAST_DAY) * SECONDS_A_DAY))
    return moment.isoformat().removesuffix("T00:00:00")


def _time(days: float) -> str:
    """A time of day such as 09:30:00, or a longer duration such as "1 day, 6:00:00"."""
    return str(timedelta(seconds=round(min(max(days, 0), LAST_DAY) * SECONDS_A_DAY))).zfill(8)
