import numpy as np
import polars as pl
import pytest

from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table


def values_of(cells, delimiter=",", beside=None, **options):
    columns = {"x": cells} | ({"other": beside} if beside else {})
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return TableParser(Table(frame, typed=False, delimiter=delimiter, **options))


def codes(parsed):
    return [warning.code for warning in parsed.warnings]


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        (12, ["12", " 12 ", "\t12\u00a0", "12.0", "12,0", "12.", "+12", "1.2E+01", "１２", "١٢", "\u200e12"]),
        (12, ["$12", "12 €", "EUR 12", "12 kg", "12°C", "12 m²", "12 months", "R$ 12,00", "012"]),
        (12, ["12,-", "12,- €", "€ 12,--", "CHF 12.–", "12\0"]),
        (-1200, ["-1.200,- €"]),
        (0, ["$ -", " $-   ", "- €"]),
        (0.125, ["0.125", "0,125", ".125", ",125", "12.5%", "12,5 %", "1,25e-1"]),
        (-3.5, ["-3.5", "−3.5", "–3,5", "(3.5)", "3.5-", "($3.50)", "$(3.50)", "-$3.5", "$-3.5", "(3,5 €)"]),
        (1234567.5, ["1,234,567.5", "1.234.567,5", "1 234 567,5", "1\u202f234\u202f567.5", "12,34,567.5"]),
        (1234567, ["1,234,567", "1.234.567", "1'234'567", "1’234’567", "1\u00a0234\u00a0567"]),
        (1234.567, ["1234.567", "1234,567", "1,234.567", "1.234,567", "1.234567e3"]),
    ],
)
def test_spellings_of_a_number(expected, spellings):
    for spelling in spellings:
        parsed = values_of([spelling], ";").numbers("x")
        assert (parsed.column.values.tolist(), parsed.ambiguity) == ([expected], None), spelling


@pytest.mark.parametrize(
    "cell",
    [
        *("about 3", "inf", "-Infinity", "1e999", "1_000", "0x10", "1.2.3", "12,34,5", "1 2", "--3", "(3"),
        *("-3-", "5k", "$5M", "12A", "10²", "½", "<5", "3-4", "true", "2024-01-31", "1,234 567", "9" * 5000),
    ],
    ids=lambda cell: cell[:12],
)
def test_one_bad_cell_is_a_gap_with_a_warning(cell):
    values = values_of(["1", cell, "3"])
    parsed = values.numbers("x")
    assert values.looks_like("x") == "numeric"
    np.testing.assert_array_equal(parsed.column.values, [1, np.nan, 3])
    assert parsed.unreadable.tolist() == [1]
    assert "at row 1 is not a number" in parsed.warnings[0].message
    assert not values.missing("x").any()


@pytest.mark.parametrize("mark", [None, " ", "NA", "n/a", "?", "NaN", "none", "NULL", "#N/A", "#DIV/0!", "-"])
def test_missing_marks_are_gaps_without_a_warning(mark):
    values = values_of(["1", mark, mark, mark, "2"])
    assert values.looks_like("x") == "numeric"
    assert values.missing("x").tolist() == [False, True, True, True, False]
    assert values.numbers("x").warnings == []


def test_a_few_numbers_are_found_among_many_marks():
    assert values_of(["NA"] * 50_000 + ["1.5", "2.5"]).looks_like("x") == "numeric"


@pytest.mark.parametrize(
    ("cells", "options", "expected", "warned"),
    [
        (["1.234", "0.5"], {"delimiter": ";"}, 1.234, False),
        (["1.234", "0,5"], {"delimiter": ";"}, 1234, True),
        (["1,234", "0,5"], {}, 1.234, False),
        (["1,234", "1,234,567"], {"delimiter": ";"}, 1234, True),
        (["1,234", "7"], {"delimiter": ";", "beside": ["0,5", "1"]}, 1.234, False),
        (["€1.234", "€7"], {"delimiter": ";", "beside": ["0,5", "1"]}, 1234, True),
        (["1.234", "0.5"], {"decimal": ","}, 1234, False),
        (["1.234", "7"], {}, 1.234, False),
        (["1,234", "7"], {}, 1234, True),
    ],
)
def test_a_mark_before_three_digits_is_settled(cells, options, expected, warned):
    parsed = values_of(cells, **options).numbers("x")
    assert (parsed.column.values[0], parsed.ambiguity) == (expected, None)
    assert ("ambiguous_value" in codes(parsed)) == warned


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["7", "1.234"], ";"),
        (["7", "1,234"], "\t"),
        (["0.5", "1,234", "0,5"], ";"),
        (["7", "1.234", "2.345", "0,5"], ","),  # one typo must not multiply a column by 1,000
    ],
)
def test_an_unsettled_mark_names_the_value_and_the_option(cells, delimiter):
    problem = values_of(cells, delimiter).numbers("x").ambiguity.problem
    assert (problem.code, problem.field, problem.row) == ("ambiguous_value", "decimal", 1)
    assert f"'{cells[1]}'" in problem.detail


def test_a_second_unit_is_unreadable():
    parsed = values_of(["1 kg", "2 lb", "3kg", "4"]).numbers("x")
    np.testing.assert_array_equal(parsed.column.values, [1, np.nan, 3, 4])
    assert codes(parsed) == ["unit_in_cells", "unreadable_values"]


def test_a_true_number_is_never_regrouped():
    cells = pl.DataFrame({"x": ["1.234", "1.234", "0,5"]})
    table = Table(cells, typed=True, numbers={"x": pl.Series([1.234, None, None])})
    assert TableParser(table).numbers("x").column.values.tolist() == [1.234, 1234, 0.5]
