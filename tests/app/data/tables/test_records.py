import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from svmd.app.data.tables.records import table_from_records
from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.data.tables.table import SparseTable, Table
from svmd.app.errors import Notice
from svmd.app.settings import Settings

SETTINGS = Settings()
CELLS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.integers())
RECORDS = st.lists(
    st.dictionaries(st.sampled_from(["a", "A", "", "*", "^a$", "0", "column_0"]), CELLS, min_size=1),
    min_size=1,
)


@pytest.mark.parametrize(
    ("values", "dtype", "cells", "numbers"),
    [
        ([1, None, 2**63 - 1], pl.Int64, [1, None, 2**63 - 1], None),
        ([1, 2.5, float("nan")], pl.Float64, [1.0, 2.5, None], None),
        ([True, None], pl.Boolean, [True, None], None),
        (["1", ""], pl.String, ["1", ""], None),
        ([None], pl.String, [None], None),
        (
            [1.234, "1.234", None, True],
            pl.String,
            ["1.234", "1.234", None, "true"],
            [1.234, None, None, None],
        ),
        ([2**70, 1], pl.String, [str(2**70), "1"], [2.0**70, 1.0]),
        ([["é"], {"b": 1}], pl.String, ['["é"]', '{"b": 1}'], None),
    ],
)
def test_a_column_keeps_its_json_types(values, dtype, cells, numbers):
    table = table_from_records([{"a": value} for value in values], SETTINGS)
    assert (table.cells["a"].dtype, table.cells["a"].to_list()) == (dtype, cells)
    assert (table.numbers["a"].to_list() if table.numbers else None) == numbers


def test_keys_may_come_in_any_order_or_not_at_all():
    table = table_from_records([{"a": 1}, {}, {"b": 2, "a": 3}, {"c": 4}], SETTINGS)
    assert table.cells.rows() == [(1, None, None), (None, None, None), (3, 2, None), (None, None, 4)]


def test_spellings_of_a_key_are_merged_unless_a_row_has_both():
    table = table_from_records([{"Age": 1, "x": 1, "X": 2}, {"age ": 2}], SETTINGS)
    assert table.cells.to_dict(as_series=False) == {"Age": [1, 2], "x": [1, None], "X": [2, None]}
    assert [warning.code for warning in table.warnings] == ["keys_merged"]


def facts(table):
    numbers = {name: column.to_list() for name, column in table.numbers.items()}
    return vars(table) | {"cells": (table.cells.schema, table.cells.rows()), "numbers": numbers}


@given(RECORDS)
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
def test_any_records_give_a_table_that_survives_storing(records):
    table = table_from_records(records, SETTINGS)
    assert table.cells.height == len(records)
    assert facts(table_from_parts(table_to_parts(table))) == facts(table)


def test_storing_keeps_how_a_file_was_read():
    warnings = [Notice(code="a", message="b")]
    options = {"delimiter": ";", "decimal": ",", "date_order": "dmy", "keep_case": True, "n_unnamed": 1}
    table = Table(
        pl.DataFrame({"a": ["1,5"]}), False, False, declared_categories={"a"}, warnings=warnings, **options
    )
    assert facts(table_from_parts(table_to_parts(table))) == facts(table)
    for labels in ([1, -1], ["1", "x"], None):
        stored = table_from_parts(
            table_to_parts(SparseTable(csr_array([[0, 1.5], [0, 0]]), labels, warnings))
        )
        assert stored.X.toarray().tolist() == [[0, 1.5], [0, 0]]
        assert (stored.labels, stored.warnings) == (labels, warnings)
