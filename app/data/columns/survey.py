"""Makes the decisions that depend on a whole column, for a file that is parsed in batches.

They are the locale and the unit of each column, and whether most of it is unreadable.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.columns.locale import LocaleHints, Token, ValueKind, evidence_of
from svmd.app.data.columns.new_rows import match_columns
from svmd.app.data.columns.parse import coerce, parse_tokens, unreadable_error
from svmd.app.data.columns.table_parser import SAMPLE_ROWS, TableParser, sample_rows
from svmd.app.data.columns.vectorized import Scan
from svmd.app.data.columns.vectors import ParsedVectors
from svmd.app.data.tables.table import Reading, Table, with_first_rows
from svmd.app.errors import Notice, ProblemError
from svmd.app.phrases import rows_from


@dataclass
class _Evidence:
    """A summary of a column: for each of the few values of `evidence_of`, its first token and its rows."""

    kind: ValueKind
    spec: ColumnSpec
    tokens: dict[Hashable, Token] = field(default_factory=dict)
    has_infinity: bool = False

    def add(self, scan: Scan, first_row: int) -> None:
        self.has_infinity |= bool(np.isinf(scan.values).any())
        for token, coerced in zip(scan.tokens, coerce(scan.tokens, self.spec)[0], strict=True):
            sort, row = (evidence_of(coerced), coerced is token), first_row + token.row
            known = self.tokens.get(sort)
            first = known if known and known.row <= row else token._replace(row=row)
            self.tokens[sort] = first._replace(n_rows=token.n_rows + (known.n_rows if known else 0))


def survey(tables: Iterable[Table], specs: list[ColumnSpec]) -> tuple[dict[str, Reading], list[Notice]]:
    """The `readings` of the batches, and the warnings about them. It raises what `read_columns` would."""
    names, _ = match_columns(next(iter(tables)), specs)
    columns = dict(zip(names, specs, strict=True))
    evidence = {
        name: _Evidence(spec.kind, spec) for name, spec in columns.items() if spec.kind in ("numeric", "date")
    }
    for first_row, table in with_first_rows(tables if evidence else ()):
        parser = TableParser(table)
        for name, found in evidence.items():
            found.add(parser.scan(found.kind, name, found.spec), first_row)

    hints, readings, warnings = file_hints(tables), {}, []
    doubtful = {name: spec for name, spec in columns.items() if spec.kind == "vector"}
    for name, found in evidence.items():
        parsed = parse_tokens(found.kind, list(found.tokens.values()), found.spec, hints, training=False)
        if parsed.ambiguity:
            raise parsed.ambiguity
        readings[name] = parsed.reading
        warnings += parsed.warnings
        if found.has_infinity or any(map(math.isinf, parsed.values)):
            doubtful[name] = found.spec
    if doubtful:
        _check_readable((replace(table, readings=readings) for table in tables), doubtful)
    return readings, warnings


def _check_readable(tables: Iterable[Table], columns: dict[str, ColumnSpec]) -> None:
    excess: Counter[str] = Counter()  # of unreadable cells over readable ones
    errors: dict[str, ProblemError] = {}
    for first_row, table in with_first_rows(tables):
        parser = TableParser(table)
        for name, spec in columns.items():
            parsed = parser.values(name, spec)
            if isinstance(parsed, ParsedVectors):
                if parsed.error and not parsed.n_unreadable:
                    with rows_from(first_row):
                        raise parsed.error
                n_unreadable, row = parsed.n_unreadable, parsed.first_unreadable
                n_read = table.n_rows - parsed.n_missing
            else:
                n_unreadable, row = len(parsed.unreadable), int(next(iter(parsed.unreadable), 0))
                n_read = int(np.isfinite(parsed.column.values).sum())
            excess[name] += n_unreadable - n_read
            if n_unreadable and name not in errors:
                errors[name] = unreadable_error(spec, first_row + row, parser.cells(name)[row], "file")
    for name in columns:
        if excess[name] > 0:
            raise errors[name]


def file_hints(tables: Iterable[Table]) -> LocaleHints:
    """Hints from all the batches, which sample the same cells as a `TableParser` of the whole file would."""
    first = next(iter(tables))
    return LocaleHints(lambda: _text_samples(tables), first.delimiter, first.decimal, first.date_order)


def _text_samples(tables: Iterable[Table]) -> Iterable[list[str]]:
    counts: Counter[str] = Counter()
    for table in tables:
        counts.update({name: len(cells) for name, cells in _texts(table).items()})
    wanted = {name: sample_rows(n) if n > SAMPLE_ROWS else np.arange(n) for name, n in counts.items()}
    samples: dict[str, list[str]] = {name: [] for name in wanted}
    for table in tables:
        for name, cells in _texts(table).items():
            rows = wanted[name]
            samples[name] += cells.gather(rows[rows < len(cells)]).to_list()
            wanted[name] = rows[rows >= len(cells)] - len(cells)
    return samples.values()


def _texts(table: Table) -> dict[str, pl.Series]:
    """The cells that are present, and were not numbers in the file."""
    columns = {cells.name: cells for cells in table.cells if cells.dtype == pl.String}
    columns |= {name: columns[name].filter(numbers.is_null()) for name, numbers in table.numbers.items()}
    return {name: cells.drop_nulls() for name, cells in columns.items()}
