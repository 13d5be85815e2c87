"""The stored form of a table: a bundle of its metadata, with the cells as Parquet."""

import io
from typing import Any

import numpy as np
import polars as pl

from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.db.bundles import Bundle
from svmd.app.errors import Notice

PLAIN_FACTS = ("typed", "has_header", "delimiter", "decimal", "date_order")


def table_to_bytes(table: Table | SparseTable) -> bytes:
    facts: dict[str, Any] = {"warnings": [warning.model_dump() for warning in table.warnings]}
    if isinstance(table, SparseTable):
        return Bundle(facts | {"labels": table.labels}, {"X": table.X}).to_bytes()
    facts |= {name: getattr(table, name) for name in PLAIN_FACTS}
    facts |= {
        "columns": table.cells.columns,
        "label_column": table.label_column,
        "mixed_columns": list(table.numbers),
        "declared_categories": sorted(table.declared_categories),
    }
    # Keyed by position, because a mixed column and its entry in `numbers` share a name.
    series = [*table.cells.iter_columns(), *table.numbers.values()]
    parquet = io.BytesIO()
    frame = pl.DataFrame({str(position): column for position, column in enumerate(series)})
    frame.write_parquet(parquet, compression="lz4", statistics=False)
    return Bundle(facts, {"cells": np.frombuffer(parquet.getbuffer(), np.uint8)}).to_bytes()


def table_from_bytes(data: bytes) -> Table | SparseTable:
    bundle = Bundle.from_bytes(data)
    facts = bundle.facts
    warnings = [Notice(**warning) for warning in facts["warnings"]]
    if "X" in bundle.arrays:
        return SparseTable(bundle.arrays["X"], facts["labels"], warnings)
    series = pl.read_parquet(bundle.arrays["cells"].tobytes()).get_columns()
    width = len(facts["columns"])
    mixed = zip(facts["mixed_columns"], series[width:], strict=True)
    return Table(
        pl.DataFrame(dict(zip(facts["columns"], series[:width], strict=True))),
        numbers={name: numbers.rename(name) for name, numbers in mixed},
        declared_categories=frozenset(facts["declared_categories"]),
        label_column=facts.get("label_column"),  # 0.1.0 did not store it
        warnings=warnings,
        **{name: facts[name] for name in PLAIN_FACTS},
    )
