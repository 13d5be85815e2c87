"""ARFF as Weka reads it, every Arrow type in Parquet, and the types that both declare."""

import io
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from svmd.app.data.columns.column import ColumnSpec
from svmd.app.data.columns.date_patterns import date_reader
from svmd.app.data.columns.table_parser import TableParser
from svmd.app.data.tables.serialization import table_from_parts, table_to_parts
from svmd.app.datasets.description import describe_columns
from svmd.app.errors import ProblemError

at = datetime.fromisoformat
HEAD = "@relation r\n@attribute a real\n@attribute c {x,y,'y z',5%}\n@data\n"
MOMENT = at("2024-01-02 15:04:05")
OFFSET = pa.timestamp("us", "+05:30")


def days(moment):
    return (moment - at("1970-01-01")) / timedelta(days=1)


def parquet(columns, **options):
    write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def kinds(table):
    return {column.name: column.kind for column in describe_columns(table)[0]}


@pytest.mark.parametrize(
    ("line", "cells", "weight"),
    [
        ("1,y,{2}", ("1", "y"), 2),
        ("1\ty\t{ 0.5 } % it's heavy", ("1", "y"), 0.5),
        ("1 , 'y z'% a, b", ("1", "y z"), 1),
        ("1,y%note, {3}", ("1", "y"), 1),
        ("1,5%", ("1", "5%"), 1),
        ("1  y,", ("1", "y"), 1),
        (", y", (None, "y"), 1),
        ("?\t?", (None, None), 1),
        ("{1\ty}, {3} % note", ("0", "y"), 3),
        ("{}", ("0", "x"), 1),
    ],
)
def test_arff_rows(read, line, cells, weight):
    table = table_from_parts(table_to_parts(read(f"{HEAD}{line}\n2,x,{{4}}")))
    assert (table.cells.row(0), table.weights.to_list()) == (cells, [weight, 4])


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        *[
            (f"1,y,{weight}", "has a weight")
            for weight in ("{-1}", "{nan}", "{inf}", "{a}", "{2", "{", "{2} 3")
        ],
        *[(line, "one value for each") for line in ("1", "1 % y", "1,{2}", "1,y z")],
        ("1,Y", "'Y', that 'c' does not list"),
        ("{0 1", "no sparse"),
    ],
)
def test_faulty_arff_rows_are_named(read, line, fault):
    with pytest.raises(ProblemError, match=f"Row 0, on line 5, .*{fault}"):
        read(HEAD + line)


@pytest.mark.parametrize(
    "values",
    ["\n  {x,y}", " % it's {the} class\n{x,\n% more\n y} % {z}", "{ x, % first\n\n'y'\n}", "\t{x\ty}"],
)
def test_an_arff_list_may_take_several_lines(read, values):
    table = read(f"@relation r\n@attribute c{values}\n@attribute a\n real\n@data % rows\n{{}}\ny,1")
    assert (table.cells.rows(), table.weights) == ([("x", "0"), ("y", "1")], None)


@pytest.mark.parametrize(
    ("pattern", "form"),
    [
        ("ddMMyyyyHHmmss", "%d%m%Y%H%M%S"),
        ("yyyy-dd-MM'T'HH:mm:ss", "%Y-%d-%mT%H:%M:%S"),
        ("MM/dd/yy h:mm:ss a", "%m/%d/%y %I:%M:%S %p"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "%a %b %d %H:%M:%S UTC %Y"),
        ("yyyyDDD 'day''s' HH.mm.ss.SSS", "%Y%j day's %H.%M.%S.000"),
        ("YYYY-'W'ww-u HH:mm:ssXXX", "%G-W%V-%u %H:%M:%SZ"),
    ],
)
def test_date_patterns_agree_with_strftime(pattern, form):
    seeded = random.Random(0)
    for _ in range(100):
        moment = MOMENT + timedelta(seconds=seeded.randint(-(10**9), 10**9))
        assert date_reader(pattern)(moment.strftime(form)).value == days(moment)


@pytest.mark.parametrize(
    ("pattern", "text", "moment"),
    [
        ("yyyy-mm-dd", "2024-03-02", at("2024-03-02")),
        ("YYYY/DD/MM", "2024/03/02", at("2024-02-03")),
        ("yyyy", "1815", at("1815-01-01")),
        ("dd.MM.yyyy HHmm Z", "02.01.2024 0600 +0530", at("2024-01-02 00:30:00")),
        ("ddMMyyyy", "2024-03-02", at("2024-03-02")),
    ],
)
def test_date_patterns_as_people_write_them(pattern, text, moment):
    assert date_reader(pattern)(text).value == days(moment)


def test_arff_types_outrank_the_look_of_the_cells(read):
    head = {
        "padded": "real",
        "amount": "integer",
        "zip_code": "numeric",
        "code": "string",
        "year": "date yyyy",
        "opened": 'date "MM/dd/yyyy" % American',
        "closed": "date 'dd/MM/yyyy'",
    }
    rows = [
        f"{n * 37:05},2024010{n},{n % 3},{n % 2 + 7},199{n},01/0{n}/2024,01/0{n}/2024" for n in range(1, 10)
    ]
    table = read("\n".join([*(f"@attribute {name} {kind}" for name, kind in head.items()), "@data", *rows]))
    table = table_from_parts(table_to_parts(table))
    assert list(kinds(table).values()) == ["numeric"] * 3 + ["categorical"] + ["date"] * 3
    opened, closed = (TableParser(table).dates(name).column for name in ("opened", "closed"))
    assert (opened.values[1], closed.values[1]) == (days(at("2024-01-02")), days(at("2024-02-01")))
    assert (opened.spec.date_order, opened.spec.date_pattern) == ("mdy", None)


def test_a_model_that_learnt_swapped_dates_keeps_reading_them_so(read):
    head = "@attribute a date MM/dd/yyyy\n@attribute b date dd/MM/yyyy\n@data\n"
    parser = TableParser(read(head + "01/02/2024,25/03/2024"))
    released = ColumnSpec("a", "date", 0, date_order="dmy")  # as 0.1.0 trained it on this file
    assert parser.dates("a", released).column.values[0] == days(at("2024-02-01"))
    day_first = parser.dates("b").column.spec
    assert parser.dates("a", day_first).column.values[0] == days(at("2024-01-02"))


def test_parquet_types_outrank_the_look_of_the_cells(read):
    n = np.arange(28)
    columns = {
        "amount": 20240101 + n * 3 % 27,
        "store_id": n % 3,
        "grade": pa.array(n % 3).dictionary_encode(),
        "code": (n % 3).astype(str),
        "version": ["1.5", "2.25"] * 14,
        "account": (n * 977).astype(str),
        "price": (n / 4).astype(str),
        "day": [str(date(2024, 1, 1 + day)) for day in range(28)],
    }
    table = read(parquet(columns))
    assert list(kinds(table).values()) == ["numeric", *["categorical"] * 4, "identifier", "numeric", "date"]
    assert [warning.code for warning in describe_columns(table)[1]] == ["numbers_in_strings"]


ARROW_TYPES = [
    (OFFSET, MOMENT, MOMENT),
    (pa.timestamp("ns", "Asia/Kathmandu"), MOMENT, MOMENT),
    (pa.decimal256(60, 2), Decimal("1.25"), 1.25),
    (pa.decimal256(20, 0), Decimal(7), 7),
    (pa.decimal256(60, 0), Decimal(10**40 + 1), str(10**40 + 1)),
    (pa.decimal32(5, 2), Decimal("1.25"), 1.25),
    (pa.list_view(pa.float64()), [0.5, 2.5], "[0.5, 2.5]"),
    (pa.large_list_view(pa.list_view(pa.string())), [["a"], None], '[["a"], null]'),
    (pa.list_(pa.int8(), 2), [1, 2], "[1, 2]"),
    (pa.struct({"a": pa.decimal256(50, 1), "b": pa.string()}), {"a": 2, "b": "c"}, '{"a": 2.0, "b": "c"}'),
    (pa.map_(pa.string(), pa.list_view(pa.int8())), [("a", [1])], '{"a": [1]}'),
    (pa.dictionary(pa.int8(), pa.string()), "a", "a"),
    *[(kind, "é", "é") for kind in (pa.string(), pa.large_string(), pa.string_view(), pa.json_())],
    *[(kind, b"\xff", "ff") for kind in (pa.binary(), pa.binary_view(), pa.binary(1))],
    (pa.uuid(), b"\xff" * 16, "ff" * 16),
    (pa.float16(), 0.5, 0.5),
    (pa.uint64(), 2**64 - 1, str(2**64 - 1)),
    (pa.bool_(), True, True),
    (pa.date32(), MOMENT.date(), MOMENT.date()),
    (pa.time32("s"), MOMENT.time(), "15:04:05"),
    (pa.duration("ms"), timedelta(seconds=2), 2.0),
    (pa.null(), None, None),
]


@pytest.mark.parametrize(("kind", "value", "cell"), ARROW_TYPES, ids=[str(each[0]) for each in ARROW_TYPES])
def test_each_arrow_type_is_read_alike_beside_one_that_polars_lacks(read, kind, value, cell):
    column = {"^a.b$": pa.array([value, None, value], kind)}
    for columns in (column, column | {"at": pa.array([MOMENT] * 3, OFFSET)}):
        assert read(parquet(columns, row_group_size=2)).cells.to_series().to_list() == [cell, None, cell]


def test_sparks_times_may_be_late(read):
    content = parquet({"until": [at("9999-12-31")]}, use_deprecated_int96_timestamps=True)
    assert read(content).cells.item() == at("9999-12-31")


@pytest.mark.parametrize("cell", ["x" * 10_000, ["x" * 10_000]], ids=["text", "list"])
def test_repeated_text_is_bounded_beside_an_offset(read, cell):
    content = parquet({"a": [cell] * 200, "at": pa.array([MOMENT] * 200, OFFSET)})
    with pytest.raises(ProblemError, match="SVMD_MAX_EXPANDED_BYTES"):
        read(content, limits={"max_expanded_bytes": 10**6})


def test_row_weights_train_as_a_weight_column_does(server):
    rows = [(1, "x", 2), (2, "x", 1), (3, "?", 9), (2.5, "y", 0.25), (4, "y", 1)]
    arff = HEAD + "\n".join(f"{a},{c},{{{weight}}}" for a, c, weight in rows)
    csv = "a,c,w\n" + "\n".join(",".join(map(str, row)) for row in rows)
    dataset = server.upload("/datasets/file", arff).json()
    models = [
        server.train_file(csv, target="c", weight_column="w"),
        server.train_file(arff, target="c"),
        server.train({"dataset_id": dataset["id"], "target": "c"}),
        server.train_file(csv, target="c", ignore="w"),
    ]
    column, file, stored, unweighted = (
        server.predict(each["id"], [[2]])["decision_values"] for each in models
    )
    assert column == file == stored != unweighted
    assert "row_weights" in [warning["code"] for warning in models[2]["warnings"]]


def test_a_model_remembers_a_date_pattern_and_a_class_called_null(server):
    rows = "05012024,null\n11022024,null\n03032024,y\n20042024,y"
    arff = f"@relation r\n@attribute day date ddMMyyyy\n@attribute ok {{null,y}}\n@data\n{rows}"
    model = server.train_file(arff, target="ok", C=100)
    copy = server.upload("/models/import", server.http.get(f"/models/{model['id']}/export").content).json()
    reply = server.predict_records(copy["id"], [{"day": "11022024"}, {"day": "2024-02-11"}])
    assert reply["predictions"] == ["null", "null"]
    assert len(set(reply["decision_values"])) == 1
    for file in (arff, f"day,ok\n{rows}"):
        assert [row["prediction"] for row in server.predict_file(copy["id"], file)] == [
            "null",
            "null",
            "y",
            "y",
        ]
