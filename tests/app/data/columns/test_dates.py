from datetime import UTC, datetime

import polars as pl
import pytest

from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table


def values_of(cells, beside=None, **options):
    columns = {"x": cells} | ({"other": beside} if beside else {})
    return TableParser(Table(pl.DataFrame(columns), typed=False, delimiter=",", **options))


def days(iso):
    return pytest.approx(datetime.fromisoformat(iso).replace(tzinfo=UTC).timestamp() / 86400, abs=1e-9)


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2024-01-31", ["2024-01-31", " 2024/1/31 ", "2024.01.31", "20240131", "31/01/2024", "1/31/2024"]),
        ("2024-01-31", ["31.1.2024", "31. 1. 2024", "31-01-2024", "1/31/24", "31/01/24", "2024年1月31日"]),
        ("2024-01-31", ["31 Jan 2024", "31-JAN-24", "31JAN2024", "Jan. 31, 2024", "January 31st, 2024"]),
        ("2024-01-31", ["Wednesday, 31 January 2024", "31st of January 2024", "2024-Jan-31", "31.01.24"]),
        ("2024-03-05", ["5. März 2024", "5 mars 2024", "5 de marzo de 2024", "2024-03-05 12:00 AM"]),
        ("2024-03-01", ["2024-03", "03/2024", "March 2024", "1er mars 2024"]),
        ("1985-06-15", ["15-Jun-85", "6/15/85"]),
        ("2024-01-31 14:30", ["2024-01-31T14:30:00Z", "2024-01-31 14:30", "1/31/2024 2:30 PM"]),
        ("2024-01-31 14:30", ["2024-01-31T20:00:00+05:30", "2024-01-31 09:30:00-0500", "20240131T143000Z"]),
        ("2024-01-31 14:30", ["Wed, 31 Jan 2024 14:30:00 GMT", "Wed Jan 31 09:30:00 EST 2024"]),
        ("2024-01-31 14:00", ["Jan 31, 2024 at 2 p.m.", "31.01.2024, 14:00", "2024-01-31T15:00+01"]),
        ("2024-01-31 14:30:05.25", ["2024-01-31T14:30:05.25", "2024-01-31 14:30:05,250000000"]),
        ("2024-01-31 14:30", ["Wed Jan 31 2024 15:30:00 GMT+0100 (Central European Standard Time)"]),
        ("2024-01-31 14:30", ["2024-01-31T15:30+01:00[Europe/Paris]", "31JAN2024:14:30:00"]),
        ("2024-01-31", ["Mi, 31. Jan 2024", "Mittwoch, 31. Januar 2024", "mercredi 31 janvier 2024"]),
        ("1970-01-02 06:00", ["30:00:00", "1 day, 6:00:00", "1 days 06:00:00"]),
        ("1970-01-01 14:30", ["14:30", "14:30:00", "2:30 pm"]),
    ],
)
def test_spellings_of_a_date(expected, spellings):
    for spelling in spellings:
        values = values_of([spelling])
        parsed = values.dates("x")
        assert values.looks_like("x") == "date", spelling
        assert (parsed.column.values[0], parsed.ambiguity) == (days(expected), None), spelling


@pytest.mark.parametrize(
    "cell",
    ["2023-02-29", "2023-02-29 10:00:00", "13/13/2024", "2024-01-31 25:00:00", "4532", "Jan-24", "14:30"],
)
def test_what_is_no_date_is_unreadable(cell):
    parsed = values_of(["2024-01-01", "2024-01-02 10:00:00", cell]).dates("x")
    assert parsed.unreadable.tolist() == [2]
    assert "is not a date" in parsed.warnings[0].message


@pytest.mark.parametrize("cells", [["May", "June"], ["1.2.10", "1.3.11"], ["10-14", "15-19"], ["A/5 21171"]])
def test_words_and_codes_are_not_dates(cells):
    assert values_of(cells).looks_like("x") is None


@pytest.mark.parametrize(
    ("cells", "options", "expected", "warned"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01", False),
        (["01/02/2024", "02/13/2024"], {}, "2024-01-02", False),
        (["01/02/2024"], {"date_order": "mdy"}, "2024-01-02", False),
        (["01/02/03"], {"date_order": "ymd"}, "2001-02-03", False),
        (["01/02/2024"], {"beside": ["13/02/2024"]}, "2024-02-01", True),
        (["01.02.2024"], {}, "2024-02-01", True),
        (["01/02/24", "13/02/24"], {}, "2024-02-01", True),
    ],
)
def test_the_order_is_settled(cells, options, expected, warned):
    parsed = values_of(cells, **options).dates("x")
    assert (parsed.column.values[0], parsed.ambiguity) == (days(expected), None)
    assert bool(parsed.warnings) == warned


@pytest.mark.parametrize("cells", [["01/02/2024"], ["01/02/2024", "13/01/2024", "01/13/2024"], ["24-01-31"]])
def test_an_unsettled_order_names_the_value_and_the_option(cells):
    problem = values_of(cells).dates("x").ambiguity.problem
    assert (problem.code, problem.field, problem.row) == ("ambiguous_value", "date_order", 0)
    assert f"'{cells[0]}'" in problem.detail


def test_a_date_that_contradicts_the_option_is_unreadable():
    assert values_of(["01/02/2024", "13/02/2024"], date_order="mdy").dates("x").unreadable.tolist() == [1]
