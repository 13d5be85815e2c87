from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.columns.lookup import find_column
from svmd.app.data.columns.new_rows import read_columns, read_records
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.table import Table
from svmd.app.errors import ProblemError

AGE, FARE = ColumnSpec("Age", "numeric", 0), ColumnSpec("Fare", "numeric", 1)


def csv(delimiter=",", has_header=True, **columns):
    return Table(pl.DataFrame(columns), typed=False, delimiter=delimiter, has_header=has_header)


def refusal(read, *arguments):
    with pytest.raises(ProblemError) as caught:
        read(*arguments)
    return caught.value.problem


def test_a_name_matches_exactly_or_else_without_doubt():
    assert find_column("age", ["Age", "age"]) == "age"
    assert find_column("age", ["x", " AGE\u00a0"]) == " AGE\u00a0"
    assert find_column("age", ["Age", "AGE"]) is None


def test_columns_match_by_name_in_any_order_and_case():
    from_file = read_columns(csv(extra=["x"], FARE=["2"], age=["1"]), [AGE, FARE])
    from_records = read_records([{"extra": "x", " FARE": 2, "age": 1}], [AGE, FARE])
    for columns, warnings in (from_file, from_records):
        assert [(column.spec, *column.values) for column in columns] == [(AGE, 1), (FARE, 2)]
        assert warnings == []


def test_a_missing_column_is_refused_with_the_nearest_name():
    for read, rows in ((read_columns, csv(Age=["1"], Fair=["2"])), (read_records, [{"Age": 1, "Fair": 2}])):
        problem = refusal(read, rows, [AGE, replace(FARE, name="Faire")])
        assert problem.code == "missing_column"
        assert "Is 'Fair' meant to be 'Faire'?" in problem.detail


def test_one_column_never_stands_for_two():
    assert refusal(read_records, [{"Age": 1}], [AGE, replace(FARE, name="age")]).code == "missing_column"


def test_a_key_that_only_some_records_lack_is_a_gap_with_a_warning():
    (_, fare), (warning,) = read_records([{"Age": 1, "Fare": 2}, {"Age": 3}], [AGE, FARE])
    np.testing.assert_array_equal(fare.values, [2, np.nan])
    assert "'Fare', first at row 1" in warning.message


@pytest.mark.parametrize("cells", [["9", "yes", "1", "8", "2"], ["9", "1", "8", "2"], ["1", "2"]])
def test_a_file_without_a_header_matches_by_position(cells):
    trained = TableParser(csv(id=["0"], label=["no"], a=["0"], unused=["0"], b=["0"]), target="label")
    specs = [trained.numbers(name).column.spec for name in "ab"]
    table = csv(has_header=False, **{f"column_{at}": [cell] for at, cell in enumerate(cells, 1)})
    columns, (warning,) = read_columns(table, specs)
    assert [column.values[0] for column in columns] == [1, 2]
    assert warning.code == "matched_by_position"


def test_another_width_is_refused_without_a_header():
    assert (
        refusal(read_columns, csv(has_header=False, column_1=["1"]), [AGE, FARE]).code
        == "wrong_feature_count"
    )


@pytest.mark.parametrize("cell", ["old", True, [1], float("inf"), 10**400], ids=lambda cell: str(cell)[:5])
def test_an_unreadable_cell_is_refused_alone_and_pointed_out_among_good_ones(cell):
    problem = refusal(read_records, [{"Age": cell}], [AGE])
    assert (problem.code, problem.row) == ("invalid_value", 0)
    (column,), (warning,) = read_records([{"Age": 1}, {"Age": cell}], [AGE])
    np.testing.assert_array_equal(column.values, [1, np.nan])
    assert "at row 1 is not a number" in warning.message


def test_training_settles_what_new_rows_cannot():
    trained = TableParser(csv(";", x=["0,5"], day=["13/02/2024"]))
    specs = [trained.numbers("x").column.spec, trained.dates("day").column.spec]
    (x, day), warnings = read_records([{"x": "1.234", "day": "02/01/1970"}], specs)
    assert (x.values[0], day.values[0]) == (1234, 1)
    assert [warning.code for warning in warnings] == ["ambiguous_value"] * 2


def test_a_files_own_evidence_beats_the_training_data():
    (column,), _ = read_columns(csv(Age=["1.234", "0.5"]), [replace(AGE, decimal=",")])
    assert column.values.tolist() == [1.234, 0.5]


@pytest.mark.parametrize(("decimal", "delimiter", "cell"), [(",", ",", "1.234"), (".", ";", "1,234")])
def test_a_file_from_another_locale_is_not_read_by_the_training_data(decimal, delimiter, cell):
    assert (
        refusal(read_columns, csv(delimiter, Age=[cell]), [replace(AGE, decimal=decimal)]).field == "decimal"
    )


def test_units_are_held_to_those_of_training():
    assert (
        "is not a number in 'kg'"
        in refusal(read_records, [{"Age": "3 lb"}], [replace(AGE, unit="kg")]).detail
    )
    (column,), (warning,) = read_records([{"Age": "12%"}], [AGE])
    assert (column.values[0], warning.code) == (0.12, "unit_in_cells")


@pytest.mark.parametrize(("cells", "code"), [(["NA", "EU"], 0), (["NA", "male"], -1)])
def test_na_means_what_it_meant_in_training(cells, code):
    spec = TableParser(csv(x=cells)).strings("x", "categorical").spec
    assert read_records([{"x": "NA"}], [spec])[0][0].codes.tolist() == [code]
