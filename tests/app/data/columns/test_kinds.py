import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from svmd.app.data.tables.table import Table
from svmd.app.datasets.description import describe_columns

N = 200
RNG = np.random.default_rng(0)
GIVEN = [
    "Ada",
    "Bo",
    "Cyril",
    "Dana",
    "Émile",
    "Farah",
    "Gus",
    "Hana",
    "Ivo",
    "Jo",
    "Kit",
    "Lev",
    "Mo",
    "Nia",
]
WORDS = [
    "the",
    "parcel",
    "came",
    "late",
    "and",
    "was",
    "broken",
    "good",
    "price",
    "for",
    "what",
    "it",
    "does",
]


def describe(name, cells, **options):
    """Puts the column first of three, which is where an identifier is most likely."""
    texts = pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    filler = [str(row % 2) for row in range(len(texts))]
    table = Table(pl.DataFrame({name: texts, "other": filler, "y": filler}), typed=False, **options)
    summaries, warnings = describe_columns(table)
    return summaries[0], warnings


CASES = {
    "R's row names": ("column_1", range(1, 9), "identifier"),
    "pandas' index after a split": ("Unnamed: 0", RNG.permutation(9000)[:40], "identifier"),
    "row.names with gaps": ("row.names", [1, 2, 4, 7, 8], "identifier"),
    "a named id": ("PassengerId", RNG.permutation(10**6)[:N], "identifier"),
    "a count of the rows": ("case", range(50), "identifier"),
    "shuffled serial numbers": ("customer", 5000 + RNG.permutation(250)[:N], "identifier"),
    "account numbers": ("Account No", 10**7 + RNG.permutation(10**6)[:N], "identifier"),
    "ids longer than a float": ("tweet_id", [10**18 + row for row in range(N)], "identifier"),
    "codes with letters": ("ref", [f"{row}-AB" for row in range(N)], "identifier"),
    "padded serial numbers": ("part", [f"{7 * row:06}" for row in range(N)], "identifier"),
    "people": ("who", [f"{a}son, Dr. {b}" for a in GIVEN for b in GIVEN], "identifier"),
    "distinct decimals": ("length", RNG.normal(size=N), "numeric"),
    "distinct whole numbers": ("area", RNG.permutation(10**5)[:N], "numeric"),
    "the same, sorted and unnamed": ("column_1", np.sort(RNG.permutation(10**5)[:N]), "numeric"),
    "consecutive years": ("Year", range(1900, 2020), "numeric"),
    "a short series": ("dose", range(1, 11), "numeric"),
    "an inner diameter": ("pipe ID", RNG.uniform(1, 2, N).round(3), "numeric"),
    "a name that ends in id": ("amount_paid", RNG.permutation(10**5)[:N], "numeric"),
    "an index that measures": ("price index", RNG.permutation(10**4)[:N], "numeric"),
    "lines of code": ("lines_of_code", RNG.integers(1, 900, N), "numeric"),
    "one stray zero": ("weight", ["07", *RNG.integers(10, 99, N)], "numeric"),
    "postcodes": ("area", ["02134", "94105", "10001"] * 9, "categorical"),
    "one postcode with a zero": ("area", ["02134", *["94105", "10001"] * 99], "categorical"),
    "ids that repeat": ("store_id", RNG.integers(1, 9, N), "categorical"),
    "counts with an open end": ("children", ["0", "1", "2", "0", "3+"] * 9, "categorical"),
    "tickets": ("ticket", [f"{'PC ' * (row % 4 == 0)}{37 * row}" for row in range(N)], "identifier"),
    "a limit of detection": ("lead", [*RNG.random(70).round(4), *["<0.01"] * 30], "numeric"),
    "a short table": ("colour", ["red", "green", "blue", "grey"], "categorical"),
    "set answers": (
        "view",
        ["I do not agree with this at all", "I agree with most of it"] * 50,
        "categorical",
    ),
    "a tick box": ("member", ["x", None, None] * 20, "categorical"),
    "a tick box of ones": ("member", [1, None, None] * 20, "categorical"),
    "dates": ("joined", np.datetime64("2020-01-01") + np.arange(N), "date"),
    "reviews": ("review", [" ".join(RNG.choice(WORDS, 7)) for _ in range(N)], "text"),
    "capitals": ("payee", [" ".join(RNG.choice(WORDS, 3)).upper() for _ in range(N)], "text"),
    "no spaces": (
        "review",
        ["".join(RNG.choice(list("物流很快质量不好价格"), 12)) for _ in range(N)],
        "text",
    ),
    "one number in two spellings": ("rate", ["1", "1.0"] * 9, "constant"),
    "one word in two spellings": ("country", ["Peru"] * 16 + [" PERU"] * 2, "constant"),
    "one value and a gap": ("country", [None, *["Peru"] * 50], "constant"),
    "nothing": ("notes", [None] * 9, "constant"),
    "no rows": ("notes", [], "constant"),
}


@pytest.mark.parametrize(("name", "cells", "kind"), CASES.values(), ids=CASES)
def test_kinds(name, cells, kind):
    summary, _ = describe(name, cells)
    assert summary.kind == kind
    assert summary.reason.endswith(".")


@pytest.mark.parametrize("n_rows", [10, 100, 1000])
def test_whole_measurements_are_never_identifiers(n_rows):
    rng = np.random.default_rng(n_rows)
    for scale in np.geomspace(10, 1e9, 40):
        cells = (scale * rng.lognormal(size=n_rows)).astype(np.int64)
        assert describe("column_1", cells)[0].kind == "numeric"


@pytest.mark.parametrize("n_rows", [6, 200])
def test_one_bad_cell_leaves_a_column_numeric_and_is_named(n_rows):
    cells = [f"{row}.5" for row in range(n_rows)]
    cells[3] = "twelve"
    summary, (warning,) = describe("length", cells)
    assert (summary.kind, summary.n_missing, summary.n_distinct) == ("numeric", 1, n_rows - 1)
    assert all(part in warning.message for part in ("'length'", "'twelve'", "row 3"))


def test_a_summary_counts_values_rather_than_spellings():
    summary, _ = describe("sex", ["male", " Male", "female", None, "?", "female"])
    assert (summary.n_missing, summary.n_distinct, summary.examples) == (2, 2, ["male", "Male", "female"])


def test_a_sorted_column_has_different_examples():
    summary, _ = describe("bean", ["seker"] * 500 + ["cali"] * 500 + ["sira"])
    assert summary.examples == ["seker", "cali", "sira"]


def test_a_column_of_very_many_values_is_counted_by_the_same_rules():
    summary, _ = describe("ref", [*(f"k{row}" for row in range(60_000)), " K7", "NA", None, "?"])
    assert (summary.kind, summary.n_missing, summary.n_distinct) == ("identifier", 3, 60_000)


@pytest.mark.parametrize("cells", [["1", "-2", "2"], ["1.5", "1.500", "2e3"], ["20240131", "20240229", None]])
def test_padding_changes_no_summary(cells):
    padded = [cell and f" {cell} " for cell in cells]
    assert describe("x", cells) == describe("x", padded)


def test_numbers_that_the_format_calls_nominal_are_categories():
    assert describe("grade", [1, 2, 3] * 5, declared_categories=("grade",))[0].kind == "categorical"


def test_an_ambiguous_column_is_a_warning_in_a_dataset():
    summary, (warning,) = describe("joined", ["01/02/2020", "03/04/2021", "05/06/2022"])
    assert summary.kind == "date"
    assert "date_order" in warning.message


def test_the_summaries_load_no_data_frame_library():
    code = "import sys, svmd.app.data.columns.schemas; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
