"""Wide tables, in every format, for benchmarks and tests."""

import io
import json
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import openpyxl
import polars as pl

Columns: TypeAlias = dict[str, list[Any]]

FORMATS = ("csv", "parquet", "xlsx", "jsonl", "arff")


def wide_columns(width: int, style: str = "decimals", n_rows: int = 30) -> Columns:
    """`width` columns, of which the last is `label`. A mixed table has counts, categories and gaps too."""
    random, y = np.random.default_rng(0), np.arange(n_rows) % 2
    X = (random.normal(size=(width - 1, n_rows)) + y).round(3)
    columns = {}
    for at, values in enumerate(X):
        cells = values.tolist()
        if style == "counts" or (style == "mixed" and at % 10 in (1, 2)):
            cells = np.exp(values + 2).astype(int).tolist()
        elif style == "categories" or (style == "mixed" and at % 10 == 3):
            cells = np.array(["AA", "AB", "BB"])[np.digitize(values, [0, 1])].tolist()
        elif style == "commas":
            cells = [str(cell).replace(".", ",") for cell in cells]
        if style == "mixed" and at % 3:
            cells[at % n_rows] = None
        columns[f"gene{at}"] = cells
    return columns | {"label": np.array(["healthy", "ill"])[y].tolist()}


def records_of(columns: Columns) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def written(columns: Columns, kind: str) -> bytes:
    rows, file = list(zip(*columns.values(), strict=True)), io.BytesIO()
    if kind == "parquet":
        pl.DataFrame(columns).write_parquet(file)
    elif kind == "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [list(columns), *rows]:
            sheet.append(row)
        book.save(file)
    elif kind == "jsonl":
        file.write("\n".join(map(json.dumps, records_of(columns))).encode())
    elif kind == "arff":
        header = [f"@attribute {name} {_arff_type(cells)}" for name, cells in columns.items()]
        file.write("\n".join(["@relation wide", *header, "@data", *_lines(rows, ",", "?")]).encode())
    else:
        has_commas = any("," in str(cell) for cell in rows[0])
        file.write("\n".join(_lines([list(columns), *rows], ";" if has_commas else ",", "NA")).encode())
    return file.getvalue()


def _lines(rows: Iterable[Iterable[Any]], delimiter: str, gap: str) -> list[str]:
    return [delimiter.join(gap if cell is None else str(cell) for cell in row) for row in rows]


def _arff_type(cells: list[Any]) -> str:
    categories = sorted({cell for cell in cells if isinstance(cell, str)})
    return "{" + ",".join(categories) + "}" if categories else "numeric"
