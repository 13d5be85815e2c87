"""Puts tables end to end. Each keeps the meaning that it had alone, whatever its format and locale.

The result is read by the conventions of the first table that came from text. Cells stay as they were written,
unless those conventions would misread them: such a number goes into `numbers`, and such a date becomes ISO.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import polars as pl
from scipy import sparse

from svmd.app.data.columns.dates import DAY
from svmd.app.data.columns.locale import ValueKind
from svmd.app.data.columns.lookup import match_names
from svmd.app.data.columns.parse import ParsedColumn
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.columns.zones import clock_times
from svmd.app.data.tables.label_spellings import merge_spellings
from svmd.app.data.tables.labels import label_text
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import Notice, ProblemError, quote
from svmd.solver.matrices import Floats

Tables = dict[str, Table] | dict[str, SparseTable]  # by the id of their dataset, in order
FIELD = "dataset_ids"
ISO = "%Y-%m-%d %H:%M:%S%.f"
MAX_EXACT = 2**53


class _Piece(NamedTuple):
    """One table's share of a column."""

    cells: pl.Series
    numbers: pl.Series | None = None  # as in Table.numbers


class _Part:
    """One of the tables. `own` maps the result's column names to its spellings, and `merged` maps back."""

    def __init__(self, dataset_id: str, table: Table, names: list[str]) -> None:
        self.id, self.table, self.parser = dataset_id, table, TableParser(table)
        found = zip(names, match_names(names, table.cells.columns), strict=True)
        self.own = {name: own for name, own in found if own is not None}
        self.merged = {own: name for name, own in self.own.items()}
        self.conventions = table.delimiter, table.decimal, table.date_order

    def piece(self, name: str) -> _Piece:
        if (own := self.own.get(name)) is None:
            return _Piece(pl.repeat(None, self.table.n_rows, dtype=pl.String, eager=True))
        return _Piece(self.parser.cells(own), self.table.numbers.get(own))

    def written_as(self, name: str) -> ValueKind | None:
        """What the column holds, if its cells are text."""
        own = self.own.get(name)
        return self.parser.looks_like(own) if own and self.parser.cells(own).dtype == pl.String else None

    def parse(self, name: str, kind: ValueKind, like: ParsedColumn | None = None) -> ParsedColumn:
        read = self.parser.numbers if kind == "numeric" else self.parser.dates
        return read(self.own[name], like.column.spec if like else None)

    def pattern(self, name: str) -> str | None:
        return self.table.date_patterns.get(self.own.get(name, ""))

    def zone(self, name: str) -> str | None:
        return self.table.time_zones.get(self.own.get(name, ""))


def concatenate(tables: Tables, names: list[str]) -> Table | SparseTable:
    """The result has these columns. Where a table lacks one, its rows have gaps."""
    if all(isinstance(table, SparseTable) for table in tables.values()):
        return _concatenate_sparse(cast("dict[str, SparseTable]", tables))
    parts = [_Part(key, cast(Table, table), names) for key, table in tables.items()]
    main = next((part for part in parts if not part.table.typed), parts[0])
    typed = all(part.table.typed for part in parts)
    cells, numbers, types, patterns, zones = {}, {}, {}, {}, {}
    for name in names:
        holders = [part for part in parts if name in part.own]
        first = main if name in main.own else holders[0]
        same_pattern = len({part.pattern(name) for part in holders}) == 1
        pieces = _aligned(name, parts, main, same_pattern)
        cells[name], mixed = _join(name, parts, pieces, typed)
        if mixed is not None:
            numbers[name] = mixed.rename(name)
        declared = first.table.declared_types.get(first.own[name])
        if declared and cells[name].dtype == first.piece(name).cells.dtype:
            types[name] = declared
        if same_pattern and (pattern := first.pattern(name)):
            patterns[name] = pattern
        if cells[name].dtype == pl.Datetime and (zone := first.zone(name)):
            zones[name] = zone
    labels = (part.merged.get(part.table.label_column or "") for part in parts)
    return Table(
        pl.DataFrame(cells),
        typed,
        has_header=any(part.table.has_header for part in parts),
        n_unnamed=sum(own in parts[0].merged for own in _unnamed(parts[0].table)),
        delimiter=main.table.delimiter,
        decimal=main.table.decimal,
        date_order=main.table.date_order,
        keep_case=next((part.table.keep_case for part in parts if part.table.keep_case is not None), None),
        numbers=numbers,
        declared_categories=frozenset(
            name for part in parts for name, own in part.own.items() if own in part.table.declared_categories
        ),
        declared_types=types,
        declared_roles={
            part.merged[own]: role
            for part in reversed(parts)
            for own, role in part.table.declared_roles.items()
            if own in part.merged
        },
        date_patterns=patterns,
        time_zones=zones,
        weights=_weights([part.table for part in parts]),
        label_column=next(filter(None, labels), None),
        warnings=_warnings(tables),
    )


def _unnamed(table: Table) -> list[str]:
    return table.cells.columns[: table.n_unnamed]


def _aligned(name: str, parts: list[_Part], main: _Part, same_pattern: bool) -> list[_Piece]:
    """Each part's piece, rewritten if it is not written as the main part's is."""
    pieces = [part.piece(name) for part in parts]
    kinds = [part.written_as(name) for part in parts]
    main_kind = kinds[parts.index(main)]
    reference = main.parse(name, main_kind) if main_kind else None
    units: dict[str, str] = {}
    for at, (part, kind) in enumerate(zip(parts, kinds, strict=True)):
        if kind is None:
            continue
        like = reference if kind == main_kind else None
        parsed = like if part is main and like else part.parse(name, kind)
        locale, (cells, _) = _locale(parsed), pieces[at]
        if kind == "numeric" and parsed.column.spec.unit:
            units.setdefault(parsed.column.spec.unit, part.id)
        keeps_pattern = same_pattern or not part.pattern(name)
        if parsed.ambiguity:
            if part.conventions == main.conventions:  # the whole column may settle it
                continue
            parsed = part.parse(name, kind, like)
            if parsed.ambiguity:
                parsed.ambiguity.problem.detail = f"Dataset {part.id}: {parsed.ambiguity.problem.detail}"
                parsed.ambiguity.problem.field = FIELD
                raise parsed.ambiguity
        elif keeps_pattern and (part is main or locale in (None, like and _locale(like))):
            continue
        values = parsed.column.values
        if kind == "numeric":
            has_mark = cells.str.contains("[.,]").fill_null(False)
            if has_mark.any():  # otherwise they read the same in every locale, and may be labels
                pieces[at] = _Piece(cells, pl.Series(values, nan_to_null=True))
        elif not parsed.column.spec.unit:  # a time of day has no locale
            pieces[at] = _Piece(_iso(values).fill_null(cells))
    if len(units) > 1:
        found = " and ".join(f"in {quote(unit)} in dataset {key}" for unit, key in units.items())
        detail = f"The column {quote(name)} is {found}. Units are not converted, so write them all in one."
        raise ProblemError("invalid_data", detail, field=FIELD)
    return pieces


def _locale(parsed: ParsedColumn) -> str | None:
    return parsed.column.spec.decimal or parsed.column.spec.date_order


def _iso(days: Floats) -> pl.Series:
    microseconds = pl.Series(np.rint(days * (DAY / 1000)) * 1000, nan_to_null=True).cast(pl.Int64)
    return _moment_texts(microseconds.cast(pl.Datetime("us")))


def _moment_texts(moments: pl.Series) -> pl.Series:
    return moments.dt.to_string(ISO).str.strip_suffix(" 00:00:00")


def _join(
    name: str, parts: list[_Part], pieces: list[_Piece], typed: bool
) -> tuple[pl.Series, pl.Series | None]:
    """The column's cells, and its entry in `Table.numbers`."""
    filled = [(part, piece.cells) for part, piece in zip(parts, pieces, strict=True) if piece.cells.count()]
    dtypes = {cells.dtype for _, cells in filled}
    common: pl.DataType | None = None
    if dtypes == {pl.Int64(), pl.Float64()}:
        common = pl.Float64()
    elif len(dtypes) == 1 and pl.String() not in dtypes and len({part.zone(name) for part, _ in filled}) == 1:
        (common,) = dtypes
    if common is not None:
        return pl.concat([piece.cells.cast(common) for piece in pieces], rechunk=True), None
    texts = [_as_text(name, piece, part.zone(name), typed) for part, piece in zip(parts, pieces, strict=True)]
    cells = pl.concat([piece.cells for piece in texts], rechunk=True)
    if all(piece.numbers is None for piece in texts):
        return cells, None
    numbers = [
        pl.repeat(None, len(own), dtype=pl.Float64, eager=True) if mixed is None else mixed
        for own, mixed in texts
    ]
    return cells, pl.concat(numbers, rechunk=True)


def _as_text(name: str, piece: _Piece, zone: str | None, typed: bool) -> _Piece:
    """Beside a text file's cells, a whole number is just its digits, so the labels 1 and "1" are one."""
    cells, numbers = piece
    if cells.dtype == pl.Datetime:
        return _Piece(_with_offsets(name, cells, zone) if zone else _moment_texts(cells))
    if cells.dtype == pl.Float64 and ((cells == cells.round()) & (cells.abs() < MAX_EXACT)).all():
        cells = cells.cast(pl.Int64)
    if cells.dtype == pl.Float64 or (typed and cells.dtype == pl.Int64):
        numbers = cells.cast(pl.Float64)
    return _Piece(cells.cast(pl.String), numbers)


def _with_offsets(name: str, utc: pl.Series, zone: str) -> pl.Series:
    """Keeps both the moment and the clock time, which `date_parts` reads."""
    clock = clock_times(name, utc, zone)
    minutes = (clock - utc).dt.total_minutes()
    offsets = {
        m: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes.drop_nulls().unique()
    }
    return clock.dt.to_string(ISO) + minutes.replace_strict(offsets, default=None, return_dtype=pl.String)


def _weights(tables: Sequence[Table]) -> pl.Series | None:
    if all(table.weights is None for table in tables):
        return None
    return pl.concat(
        [pl.ones(table.n_rows, eager=True) if table.weights is None else table.weights for table in tables]
    )


def _warnings(tables: Tables) -> list[Notice]:
    """Each names its dataset, because its row numbers are counted within that dataset."""
    return [
        Notice(code=warning.code, message=f"Dataset {dataset_id}: {warning.message}")
        for dataset_id, table in tables.items()
        for warning in table.warnings
    ]


def _concatenate_sparse(tables: dict[str, SparseTable]) -> SparseTable:
    matrices, labels = [table.X for table in tables.values()], [table.labels for table in tables.values()]
    width = max(X.shape[1] for X in matrices)
    widened = [sparse.csr_array((X.data, X.indices, X.indptr), (X.shape[0], width)) for X in matrices]
    joined = None if None in labels else [label for own in labels for label in own or ()]
    if joined and str in map(type, joined):  # as in one file, where any fraction makes all the labels text
        joined = merge_spellings(pl.Series(list(map(label_text, joined)))).to_list()
    return SparseTable(sparse.vstack(widened, format="csr"), joined, _warnings(tables))
