"""The stored form of a table: parts that are written and read one at a time, each with some of its columns.

The first part is a bundle of the metadata, with the first columns as Parquet. The others are plain Parquet.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice

PLAIN_FACTS = (
    *("typed", "has_header", "n_unnamed", "delimiter", "decimal", "date_order"),
    *("label_column", "keep_case", "declared_types", "declared_roles", "date_patterns", "time_zones"),
)
# What 0.1.0 did not store. It always ignored letter case.
DEFAULT_FACTS: dict[str, Any] = {
    "label_column": None,
    "keep_case": False,
    "declared_types": {},
    "declared_roles": {},
    "date_patterns": {},
    "time_zones": {},
    "has_weights": False,
    "n_unnamed": 0,
}
PART_CELLS = 1 << 22  # a part has at least one whole column


def table_to_parts(table: Table | SparseTable) -> Iterator[bytes]:
    facts: dict[str, Any] = {"warnings": [warning.model_dump() for warning in table.warnings]}
    if isinstance(table, SparseTable):
        yield Bundle(facts | {"labels": table.labels}, {"X": table.X}).to_bytes()
        return
    facts |= {name: getattr(table, name) for name in PLAIN_FACTS}
    facts |= {
        "columns": table.cells.columns,
        "mixed_columns": list(table.numbers),
        "declared_categories": sorted(table.declared_categories),
        "has_weights": table.weights is not None,
    }
    series = [*table.cells.iter_columns(), *table.numbers.values()]
    series += [] if table.weights is None else [table.weights]
    step = max(PART_CELLS // max(table.n_rows, 1), 1)
    yield Bundle(facts, {"cells": np.frombuffer(_to_parquet(series[:step]), np.uint8)}).to_bytes()
    for start in range(step, len(series), step):
        yield _to_parquet(series[start : start + step])


def table_from_parts(parts: Iterator[bytes]) -> Table | SparseTable:
    bundle = Bundle.from_bytes(next(parts))
    facts = bundle.facts
    warnings = [Notice(**warning) for warning in facts["warnings"]]
    if "X" in bundle.arrays:
        return SparseTable(bundle.arrays["X"], facts["labels"], warnings)
    series = pl.read_parquet(bundle.arrays.pop("cells").tobytes()).get_columns()
    facts = DEFAULT_FACTS | facts
    width = len(facts["columns"])
    while len(series) < width + len(facts["mixed_columns"]) + facts["has_weights"]:
        series += pl.read_parquet(next(parts)).get_columns()
    weights = series.pop() if facts["has_weights"] else None
    mixed = zip(facts["mixed_columns"], series[width:], strict=True)
    return Table(
        pl.DataFrame(dict(zip(facts["columns"], series[:width], strict=True))),
        numbers={name: numbers.rename(name) for name, numbers in mixed},
        declared_categories=frozenset(facts["declared_categories"]),
        weights=weights,
        warnings=warnings,
        **{name: facts[name] for name in PLAIN_FACTS},
    )


def _to_parquet(series: list[pl.Series]) -> bytes:
    """Keyed by position, because a mixed column and its entry in `numbers` share a name."""
    parquet = io.BytesIO()
    frame = pl.DataFrame({str(position): column for position, column in enumerate(series)})
    frame.write_parquet(parquet, compression="lz4", statistics=False)
    return parquet.getvalue()
