import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table


def words(cells, kind="categorical"):
    column = TableParser(Table(pl.DataFrame({"x": cells}), typed=False)).strings("x", kind)
    return [column.levels[code] if code >= 0 else None for code in column.codes]


@pytest.mark.parametrize(
    "spellings",
    [
        ["New York", " new  york ", "NEW\u00a0YORK", "Ｎｅｗ Ｙｏｒｋ", "New York.", "\ufeffNew York"],
        ["Café", "Cafe\u0301", "CAFÉ"],
        ["Straße", "STRASSE"],
        ["1", "1.0", "1,00", "+1", "１", "1.0E+00"],
        ["0", "-0.0"],
        ["true", "TRUE"],
        ["2024-01-31", "2024-01-31T00:00:00"],
    ],
)
def test_spellings_of_one_category_merge(spellings):
    assert words(spellings) == [spellings[0]] * len(spellings)


def test_different_categories_stay_apart():
    cells = ["7", "007", "1E3", "1000", "1,000", "10", "A+", "A-", "cafe", "café", "None", "-", "unknown"]
    cells += ["12345678901234567890123456789012.0", "12345678901234567890123456789013.0"]
    assert words(cells) == cells


@pytest.mark.parametrize(
    ("others", "is_category"),
    [(["US", "DE"], True), (["EMEA", "APAC"], True), (["male", "female"], False), (["YES", "NO"], False)],
)
def test_na_is_a_category_only_among_codes(others, is_category):
    assert words([*others, "NA", "?", " ", "#N/A"]) == [*others, "NA" if is_category else None, *[None] * 3]


def test_text_is_kept_as_written():
    assert words(["Call me", "call ME.", "N/A", None], "text") == ["Call me", "call ME.", None, None]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text() | st.text("01.,-+eE ßİ´"))
def test_a_key_is_its_own_key(text):
    assert category_key(category_key(text)) == category_key(text)


def test_spellings_of_yes_and_no_merge_only_in_a_column_of_them():
    assert words(["yes", "TRUE", "1", "Y", "no", "0", "NA"]) == ["yes"] * 4 + ["no"] * 2 + [None]
    for cells in (["t", "y", "n"], ["yes", "1", "2"]):
        assert words(cells) == cells
