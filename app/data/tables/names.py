"""Escapes column names such as ^a$, which Polars treats as regular expressions even on a lone Series.

A trailing space prevents that. Lookups still work, because names are matched without their padding.
"""

from dataclasses import replace

import polars as pl

from svmd.app.data.tables.table import Table


def escape_names(table: Table) -> Table:
    """Call this on every new table, before any Polars operation on its columns."""
    names = {name: name for name in table.cells.columns}
    if not (patterns := list(filter(_is_pattern, names))):
        return table
    for name in patterns:
        while names[name] in names:
            names[name] += " "
    return replace(
        table,
        cells=pl.DataFrame({names[column.name]: column for column in table.cells}),
        numbers={names[name]: column.rename(names[name]) for name, column in table.numbers.items()},
        declared_categories=frozenset(names[name] for name in table.declared_categories),
        declared_types={names[name]: kind for name, kind in table.declared_types.items()},
        declared_roles={names[name]: role for name, role in table.declared_roles.items()},
        date_patterns={names[name]: pattern for name, pattern in table.date_patterns.items()},
        time_zones={names[name]: zone for name, zone in table.time_zones.items()},
    )


def original_names(table: Table) -> list[str]:
    return [bare if _is_pattern(bare := name.rstrip(" ")) else name for name in table.cells.columns]


def _is_pattern(name: str) -> bool:
    return name.startswith("^") and name.endswith("$")
