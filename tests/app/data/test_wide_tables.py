"""Columns that are read in batches give the results of reading each alone, and take few calls."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from benchmarks.wide_tables import FORMATS, wide_columns, written
from svmd.app.data.columns import leaks, plain, table_parser, vectorized
from svmd.app.data.columns.column import ColumnSpec, column_cells
from svmd.app.data.columns.new_rows import read_columns
from svmd.app.data.features import statistics
from svmd.app.data.features.column_choices import ColumnChoices
from svmd.app.data.features.examples import Examples
from svmd.app.data.features.selection import examples_from_table
from svmd.app.data.features.targets import Classes
from svmd.app.data.readers.files import read_file
from svmd.app.data.tables import stacking
from svmd.app.data.tables.records import table_from_columns
from svmd.app.data.tables.table import FileOptions, Table
from svmd.app.datasets.description import describe
from svmd.app.db.bundles import Bundle
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

NAMES = ["gene", "gene", "gene", "id", "zip", "serial", "year", "index"]
GAPS = [None, "NA", "?", "nan", "NaN", "-", "None", ".", " ", " na ", "#N/A"]
ODD = [
    "1,234",
    "1.234",
    "0,5",
    "0.5",
    "1.000",
    "007",
    " 3 ",
    "+2",
    "1.",
    ".5",
    "1e5",
    "1e00005",
    "1e999",
    "inf",
]
ODD += [
    "12%",
    "$3",
    "1.234,5",
    "yes",
    "3+",
    "20240131",
    "2024-01-31",
    "01/02/2024",
    "٣",
    "\t4",
    "9" * 45,
    "-0",
]


def random_cells(random, n, mark, typed):
    numbers = [
        random.normal(size=n).round(random.integers(1, 6)),
        random.uniform(1, 9, n).round(2) + 0.001,
        random.poisson(5, n),
        random.integers(2, size=n),
        random.integers(2, size=n).astype(float),
        np.arange(n),
        random.permutation(n) + 10_000,
        20240101 + random.integers(28, size=n),
        np.full(n, 7),
        random.choice(["AA", "AB", "yes", "13/02/2024"], n),
    ][random.integers(10)].tolist()
    cells = [round(cell, 3) if isinstance(cell, float) else cell for cell in numbers]
    if not typed or random.random() < 0.3:
        cells = [str(cell).replace(".", mark) for cell in cells]
    for others, chance in ((GAPS, 0.5), (ODD, 0.25)):
        if random.random() < chance:
            other = others[random.integers(len(others))]
            for row in random.integers(n, size=random.choice([1, 3, 3 * n])):
                cells[row] = other
    return cells


def random_table(random, names):
    n, mark, typed = random.choice([3, 30, 30, 260]), random.choice([".", ","]), random.random() < 0.3
    columns = {name: random_cells(random, n, mark, typed) for name in names}
    columns["label"] = [["a", "b"][row % 2] for row in range(n)]
    if typed:
        return table_from_columns(columns)
    cells = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    decimal = [None, None, None, ".", ","][random.integers(5)]
    return Table(cells, typed=False, delimiter=str(random.choice([",", ";", "\t"])), decimal=decimal)


def outcome(read, *arguments):
    try:
        result = read(*arguments)
    except ProblemError as error:
        return error.problem
    if isinstance(result, Examples):
        return result.to_bundle().facts, result.data_hash()
    columns, warnings = result
    return [(column.spec, column_cells(column).tobytes()) for column in columns], warnings


@pytest.mark.parametrize("seed", range(60))
def test_batches_give_the_results_of_single_columns(seed, monkeypatch):
    random = np.random.default_rng(seed)
    names = [f"{'abcdefgh'[at]}_{random.choice(NAMES)}" for at in range(random.integers(1, 9))]
    table = random_table(random, names)
    specs = [
        ColumnSpec(
            name, "numeric", 0, [None, ".", ","][random.integers(3)], zero_or_one=random.random() < 0.3
        )
        for name in names
    ]

    def results():
        trained = [
            outcome(examples_from_table, table, ColumnChoices("label", **options), Classes(10))
            for options in ({}, {"numeric": names[:1], "categorical": names[1:2]})
        ]
        return describe(table), trained, [outcome(read_columns, table, [spec]) for spec in specs]

    monkeypatch.setattr(stacking, "BATCH_CELLS", random.choice([100, 10_000]))
    together = results()
    monkeypatch.setattr(plain, "MAX_ROWS", 0)
    monkeypatch.setattr(vectorized, "SHORT_ROWS", 0)
    assert together == results()


@pytest.mark.parametrize("seed", range(20))
def test_medians_and_leaks_of_a_batch_are_those_of_each_column(seed):
    random = np.random.default_rng(seed)
    X = random.integers(random.integers(1, 40, 12), size=(25, 12)).astype(float)
    X[random.random(X.shape) < random.random(12) ** 3] = np.nan
    X[:, 0] = np.nan
    counts, y, is_number = random.integers(4, size=25), np.arange(25) % 3, random.random(12) < 0.5
    repeated = [column[~np.isnan(column)] for column in X.repeat(counts, axis=0).T]
    expected = [np.median(column) if len(column) else 0 for column in repeated]
    assert statistics.medians(X, counts / 7).tolist() == expected
    alone = [leaks._rule_errors(X.T[[at]], is_number[[at]], y)[0] for at in range(12)]
    assert leaks._rule_errors(X.T, is_number, y).tolist() == alone


@pytest.mark.parametrize(
    ("kind", "style"), [*((kind, "mixed") for kind in FORMATS), ("csv", "commas"), ("csv", "counts")]
)
def test_slow_calls_do_not_grow_with_the_width(kind, style, tmp_path, monkeypatch):
    """Polars runs a query for most of a Series' methods. Parsing a cell in Python is slow too."""
    calls = Counter()

    def count(owner, name):
        def counted(*arguments, real=getattr(owner, name), **options):  # noqa: B008
            calls[name] += 1
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    def calls_at(width):
        (tmp_path / "file").write_bytes(written(wide_columns(width, style), kind))
        calls.clear()
        table = read_file(tmp_path / "file", None, FileOptions(), Settings())
        describe(table)
        examples = examples_from_table(table, ColumnChoices("label"), Classes(2))
        read_columns(table, [column.spec for column in examples.rows])
        assert len(examples.rows) == width - 1
        return calls["select_seq"] + calls["select"], calls["scan_numbers"], len(examples.to_bundle().arrays)

    count(pl.DataFrame, "select_seq")
    count(pl.DataFrame, "select")
    count(table_parser, "scan_numbers")
    narrow, wide = calls_at(100), calls_at(400)
    assert wide == narrow
    assert narrow[0] > 0


def test_examples_that_were_queued_with_an_array_for_each_column_still_load():
    table = table_from_columns(wide_columns(12, "mixed"))
    examples = examples_from_table(table, ColumnChoices("label"), Classes(2))
    bundle = examples.to_bundle()
    arrays = {name: array for name, array in bundle.arrays.items() if name not in ("values", "codes")}
    arrays |= {f"column{at}": column_cells(column) for at, column in enumerate(examples.rows)}
    for stored in (bundle, Bundle(bundle.facts, arrays)):
        assert Examples.from_bundle(Bundle.from_bytes(stored.to_bytes())).data_hash() == examples.data_hash()
