"""A value means the same as text and typed, in a table and in records."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmd.app.data.columns.categories import category_key
from svmd.app.data.columns.column import ColumnSpec, StringColumn
from svmd.app.data.columns.new_rows import read_columns, read_records
from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

quickly = settings(derandomize=True, database=None, deadline=None, max_examples=150)
SETTINGS = Settings()
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
MOMENTS = st.datetimes(datetime(1000, 1, 1))  # noqa: DTZ001
SCRAPS = st.sampled_from([None, True, "", " NA", "?", "None", "inf", "nan", "x", [1], "3 kg", "$4", "5%"])
NUMBERS = (
    st.text("0123456789.,-+e ", max_size=7)
    | st.from_regex(r"-?[0-9]{1,3}[.,][0-9]{3}", fullmatch=True)
    | FLOATS
    | FLOATS.map(repr)
    | st.integers()
)
DATES = st.builds(
    datetime.strftime,
    MOMENTS,
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S", "%d/%m/%Y", "%m/%d/%y", "%H:%M"]),
) | st.from_regex(r"2024-[01][0-9]-[0-3][0-9][T ][0-2][0-9]:[0-6]0:[0-6]0", fullmatch=True)


def meaning(read, rows, spec):
    try:
        (column,), warnings = read(rows, [spec])
    except ProblemError as error:
        return error.problem.code, error.problem.row
    if isinstance(column, StringColumn):
        return [category_key(column.levels[code]) if code >= 0 else None for code in column.codes]
    return [None if np.isnan(value) else value for value in column.values], [one.code for one in warnings]


def in_table(cells, spec, **options):
    return meaning(read_columns, Table(pl.DataFrame({"x": cells}), typed=False, **options), spec)


def in_records(cells, spec):
    return meaning(read_records, [{"x": cell} for cell in cells], spec)


@pytest.mark.parametrize(
    ("kind", "cells"), [("numeric", NUMBERS), ("date", DATES), ("categorical", NUMBERS | DATES)]
)
@quickly
@given(data=st.data())
def test_records_and_tables_agree_on_any_cells(kind, cells, data):
    records = [{"x": cell} for cell in data.draw(st.lists(cells | SCRAPS, min_size=1, max_size=5))]
    decimal, order = data.draw(st.sampled_from([(None, None), (".", "mdy"), (",", "dmy")]))
    spec = ColumnSpec("x", kind, 0, decimal, order)
    table = table_from_records(records, SETTINGS)
    assert meaning(read_columns, table, spec) == meaning(read_records, records, spec)


@quickly
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5),
    st.integers(0, 4),
    st.sampled_from([".", ",", ".,", ",.", ", ", ".'"]),
)
def test_a_written_number_is_read_right_or_refused(integers, places, marks):
    numbers = [integer / 10**places for integer in integers]
    locale = str.maketrans({".": marks[0], ",": marks[1:]})
    cells = [f"{number:,.{places}f}".translate(locale) for number in numbers]
    spec = ColumnSpec("x", "numeric", 0)
    assert in_table(cells, spec, decimal=marks[0]) == in_table(numbers, spec) == (numbers, [])
    assert in_table(cells, spec, delimiter=";")[0] in (numbers, "ambiguous_value")
    for cell, number in zip(cells, numbers, strict=True):
        assert in_records([cell], ColumnSpec("x", "numeric", 0, marks[0]))[0] == [number]


@quickly
@given(
    st.lists(MOMENTS.map(lambda moment: moment.replace(microsecond=0)), min_size=1, max_size=5),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%m-%d-%Y %I:%M:%S %p", "%a %b %d %H:%M:%S %Y"]
    ),
)
def test_a_written_date_equals_the_typed_one_or_is_refused(moments, pattern):
    cells = [moment.strftime(pattern) for moment in moments]
    order = "mdy" if pattern.startswith("%m") else "dmy"
    typed, _ = in_table(moments, ColumnSpec("x", "date", 0))
    assert in_table(cells, ColumnSpec("x", "date", 0))[0] in (typed, "ambiguous_value")
    assert [in_records([cell], ColumnSpec("x", "date", 0, None, order))[0][0] for cell in cells] == typed


@pytest.mark.parametrize(
    "alike", [[1, 1.0, "1", "1.0"], [True, "true", "TRUE"], [1e-7, "1E-07", "0.0000001"]]
)
def test_a_category_is_the_same_whatever_its_type(alike):
    spec = ColumnSpec("x", "categorical", 0)
    assert len({read([cell], spec)[0] for cell in alike for read in (in_table, in_records)}) == 1
