"""Formats other than CSV and xlsx, and how a file's format is detected."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import tarfile
import zipfile
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count

import numpy as np
import polars as pl
import pytest
from scipy.sparse import random_array
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from svmd.app.data.readers.files import read_file
from svmd.app.data.tables.table import FileOptions, SparseTable
from svmd.app.errors import ProblemError
from svmd.app.settings import Settings

ROWS = [{"size": 1.5, "colour": "red"}, {"size": 2.5, "colour": "bleu pâle"}, {"size": 4.5, "colour": "red"}]
FRAME = pl.DataFrame(ROWS)
ARFF_HEAD = "@relation r\n@attribute size numeric\n@attribute colour {red, 'bleu pâle'}\n@data\n"
LIBSVM = "+1 1:0.5 3:2\n-1 2:1e-3\n"


def parquet(frame, **options):
    frame.write_parquet(file := io.BytesIO(), **options)
    return file.getvalue()


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, "a,b\n1,2\n")
    return file.getvalue()


def tarred():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


SAMPLES = {
    "csv": FRAME.write_csv().encode(),
    "parquet": parquet(FRAME),
    "jsonl": FRAME.write_ndjson().encode(),
    "array": json.dumps(ROWS, indent=2).encode(),
    "arff": f"% note\n{ARFF_HEAD}1.5,red\n2.5, 'bleu pâle'\n\n% note\n4.5,red".encode(),
}


def assert_is_the_sample(table):
    assert table.cells.cast({"size": pl.Float64}).to_dicts() == ROWS


@pytest.mark.parametrize("name", [None, "a.csv", "a.xlsx", "a.parquet", "a.json", "a.arff", "a.libsvm.gz"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_content_tells_the_format_whatever_the_name(read, kind, pack, name):
    assert_is_the_sample(read(pack(SAMPLES[kind]), name))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_text_formats_take_any_encoding_and_line_end(read, encoding, line_end):
    for kind in ("jsonl", "array", "arff"):
        assert_is_the_sample(read(SAMPLES[kind].decode().replace("\n", line_end).encode(encoding)))
    assert read(LIBSVM.replace("\n", line_end).encode(encoding)).labels == [1, -1]


@pytest.mark.parametrize("first", ["BMI", "PAR1", "PK", "[kg]", "{id}", "@id", "%fat", "<5", "# id", "1:2"])
def test_a_header_is_not_taken_for_another_format(read, first):
    assert read(f"{first},kind\n1,a\n2,b\n3,a\n", header=True).cells.height == 3


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "image"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Save it as xlsx"),
        (b"\n<!DOCTYPE html>\n<html>", "web page"),
        (zipped("a.csv"), "zip archive. Unpack"),
        (zipped("[Content_Types].xml"), "no xlsx workbook"),
        (zipped("xl/workbook.xml")[:-30], "incomplete"),
        (tarred(), "archive"),
        (bz2.compress(b"a,b"), "bzip2"),
        (lzma.compress(b"a,b"), "xz"),
        (pickle.dumps(ROWS), "pickle"),
        (gzip.compress(gzip.compress(b"a,b")), "twice"),
        (gzip.compress(SAMPLES["csv"])[:-6], "incomplete"),
        (SAMPLES["parquet"][:-20], "incomplete"),
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"[]", "no JSON object"),
        (b"{}\n{}", "no columns"),
        (ARFF_HEAD, "no data rows"),
        (parquet(FRAME.clear()), "no data rows"),
        ('{"a": 1}\n{"a": 2,}', "Row 1 is not valid JSON.*line 2"),
        ('{"a": 1}\n7', "Row 1, on line 2, is not a JSON object"),
        ('[{"a": 1}, {"a": 2}', "cut short"),
        ('[{"a": 1}]\n[{"a": 2}]', "more follows"),
        ('{"a": ' + "1" * 50_000, "too long a number"),
        ('{"a": "\\ud83d"}', "surrogate"),
        ('{"\\ud83d": 1}', "surrogate"),
        ('{"columns": ["a", "b"], "data": [[1, 2], [3]]}', "Row 1 has 1 values"),
        (ARFF_HEAD + "1,red\n\n2,green", "Row 1, on line 7, holds a value"),
        (ARFF_HEAD + "1,red,3", "one value for each attribute"),
        (ARFF_HEAD + "{5 1}", "Row 0"),
        (ARFF_HEAD + "1,'red", "Row 0"),
        (ARFF_HEAD.removesuffix("@data\n"), "no @data"),
        (ARFF_HEAD.replace("numeric", "relational"), "Line 2"),
        (ARFF_HEAD.replace("colour", "size"), "again"),
        (LIBSVM + "1 2:x", "Line 3.*'2:x'"),
        (LIBSVM + "1 2:nan", "Line 3.*finite"),
        (LIBSVM + "1 -2:1", "Line 3"),
        (LIBSVM + "1 2:1 2:3", "Line 3.*once"),
        (LIBSVM + "2:1", "Line 3.*no label"),
        (LIBSVM + "1,2 2:1", "several labels"),
        (LIBSVM + f"1 {'9' * 400}:1", "SVMD_MAX_LIBSVM_INDEX"),
    ],
    ids=count(),
)
def test_a_refusal_says_what_is_wrong(read, content, words):
    with pytest.raises(ProblemError, match=words) as refusal:
        read(content)
    assert (refusal.value.problem.status, refusal.value.problem.field) == (422, "file")


@pytest.mark.parametrize(
    ("kind", "option", "words"),
    [
        ("csv", {"sheet": "a"}, "sheet is for xlsx"),
        ("parquet", {"encoding": "utf-8"}, "read as parquet"),
        ("jsonl", {"delimiter": ";"}, "delimiter is for csv"),
        ("csv", {"format": "parquet"}, "not parquet"),
        ("parquet", {"format": "csv"}, "the file is parquet"),
    ],
)
def test_an_option_that_does_not_fit_is_named(read, kind, option, words):
    with pytest.raises(ProblemError, match=words) as refusal:
        read(SAMPLES[kind], **option)
    assert {refusal.value.problem.field} == set(option)


def test_the_options_for_values_reach_every_table(read):
    for content in SAMPLES.values():
        table = read(content, decimal=".", date_order="dmy")
        assert (table.decimal, table.date_order) == (".", "dmy")


def test_small_files_that_describe_huge_tables_are_refused(read):
    declared = "".join(f"@attribute a{i} real\n" for i in range(500))
    long_word = pl.Series(["x" * 10_000] * 500, dtype=pl.Categorical)
    for content in (
        gzip.compress(b"1,2\n" * 300_000),
        parquet(pl.DataFrame({"a": np.zeros(200_000)})),
        parquet(pl.DataFrame({"a": ["x" * 2_000_000]})),
        parquet(pl.DataFrame({"a": long_word})),
        parquet(pl.DataFrame({"a": long_word}).select(pl.struct("a").implode())),
        parquet(pl.DataFrame({"a": [[0] * 200_000]})),
        "".join(f'{{"k{i}": 1}}\n' for i in range(500)),
        f"@relation r\n{declared}@data\n" + "{0 1}\n" * 500,
    ):
        assert len(content) < 100_000
        with pytest.raises(ProblemError, match="SVMD_MAX_EXPANDED_BYTES"):
            read(content, limits={"max_expanded_bytes": 1_000_000})


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_limit_on_columns_holds_in_every_format(read, kind):
    assert_is_the_sample(read(SAMPLES[kind], limits={"max_columns": 2}))
    with pytest.raises(ProblemError, match="SVMD_MAX_COLUMNS"):
        read(SAMPLES[kind], limits={"max_columns": 1})


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "array", "arff", "libsvm"])
def test_a_damaged_file_is_read_or_refused(read, kind):
    random, outcomes = np.random.default_rng(0), []
    for _ in range(80):
        content = bytearray(SAMPLES.get(kind, LIBSVM.encode()))
        content[random.integers(len(content))] = random.integers(128)
        with suppress(ProblemError):
            outcomes.append(read(bytes(content)))
    assert 0 < len(outcomes) < 80


@pytest.mark.parametrize(
    "whole",
    [
        {"data": ROWS},
        {"count": 3, "results": ROWS},
        {"columns": FRAME.columns, "index": [0, 1, 2], "data": FRAME.rows()},
        FRAME.to_dict(as_series=False),
        {column.name: dict(enumerate(column)) for column in FRAME},
        dict(enumerate(ROWS)),
    ],
)
def test_a_json_file_may_hold_its_table_in_one_object(read, whole):
    assert_is_the_sample(read(json.dumps(whole)))


def test_a_single_json_object_is_a_row(read):
    assert read(json.dumps(ROWS[0])).cells.to_dicts() == ROWS[:1]


NOON = datetime.fromisoformat("2024-03-01 12:00")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pl.Series([7], dtype=pl.UInt8), 7),
        (pl.Series([7], dtype=pl.UInt64), 7),
        (pl.Series([2**64 - 1], dtype=pl.UInt64), str(2**64 - 1)),
        (pl.Series([0.1], dtype=pl.Float32), 0.1),
        (pl.Series([0.5], dtype=pl.Float16), 0.5),
        (pl.Series([float("nan")]), None),
        (pl.Series([Decimal("1.10")]), 1.1),
        (pl.Series([Decimal(3)]), 3),
        (pl.Series([True]), True),
        (pl.Series([None]), None),
        (pl.Series(["a"], dtype=pl.Categorical), "a"),
        (pl.Series(["a"], dtype=pl.Enum(["b", "a"])), "a"),
        (pl.Series([b"text"]), "text"),
        (pl.Series([b"\xff\0"]), "ff00"),
        (pl.Series([date(2024, 3, 1)]), date(2024, 3, 1)),
        (pl.Series([NOON], dtype=pl.Datetime("ns")), NOON),
        (pl.Series([NOON]).dt.replace_time_zone("Europe/Paris"), NOON - timedelta(hours=1)),
        (pl.Series([timedelta(milliseconds=1500)]), 1.5),
        (pl.Series([time(9, 30)]), "09:30:00"),
        (pl.Series([[1, 2]]), "[1, 2]"),
        (pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), "[1, 2]"),
        (pl.Series([{"on": date(2024, 3, 1)}]), '{"on": "2024-03-01"}'),
    ],
    ids=count(),
)
def test_each_parquet_type_becomes_one_of_a_tables(read, column, expected):
    table = read(parquet(pl.DataFrame({"^a*$": column.extend_constant(None, 1)})))
    cells = table.cells.get_column("^a*$ ")
    assert cells.to_list() == [expected, None]
    assert type(cells[0]) is type(expected)
    assert cells.dtype in (pl.String, pl.Int64, pl.Float64, pl.Boolean, pl.Date, pl.Datetime("us"))
    assert bool(table.warnings) == (column.dtype.is_nested() and expected != "[1, 2]")  # a vector
    assert bool(table.declared_categories) == (column.dtype in (pl.Categorical, pl.Enum))


def test_parquet_loses_the_index_of_pandas_and_refuses_impossible_dates(read):
    table = read(parquet(FRAME.with_row_index("__index_level_0__")))
    assert_is_the_sample(table)
    assert [warning.code for warning in table.warnings] == ["index_left_out"]
    with pytest.raises(ProblemError, match="'on' at row 1"):
        read(parquet(pl.DataFrame({"on": pl.Series([0, 2**31 - 1]).cast(pl.Date)})))


def test_arff_keeps_dates_fractions_gaps_and_sparse_rows(read):
    table = read(
        "@RELATION\tr\n@ATTRIBUTE\t'it\\'s n'\tINTEGER\n@attribute on date \"dd/MM/yyyy HH:mm\"\n"
        "@attribute note string % free text\n@attribute k{b,a}\n@DATA\n"
        "1.5,'01/02/2024 10:00','x, y',a\n?,?,?,?\n{1 ?, 2 z}\n"
    )
    assert table.cells.columns == ["it's n", "on", "note", "k"]
    assert table.cells.rows() == [
        ("1.5", "01/02/2024 10:00", "x, y", "a"),
        (None,) * 4,
        ("0", None, "z", "b"),
    ]
    assert (table.date_order, table.decimal, table.declared_categories) == ("dmy", ".", {"k"})


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_agrees_with_scikit_learn(read, zero_based, monkeypatch):
    monkeypatch.setattr("svmd.app.data.readers.libsvm.BATCH_CHARACTERS", 300)
    random, file = np.random.default_rng(0), io.BytesIO()
    X, y = random_array((60, 30), density=0.1, rng=random, format="csr"), random.integers(-1, 3, 60)
    dump_svmlight_file(X, y, file, zero_based=zero_based, comment="a note")
    table = read(file.getvalue())
    expected, _ = load_svmlight_file(io.BytesIO(file.getvalue()), zero_based=True)
    assert np.array_equal(table.X.toarray(), expected.toarray())
    assert table.labels == y.tolist()


@pytest.mark.parametrize(
    ("content", "X", "labels"),
    [
        ("1.0 2:3 0:1 # note\n\n-1\n", [[1, 0, 3], [0, 0, 0]], [1, -1]),
        ("1\tqid:4\t1:2\n2 qid:4\n", [[0, 2], [0, 0]], [1, 2]),
        ("1:2\n\n 0:4 \n\n", [[0, 2], [0, 0], [4, 0]], None),
        ("ham 1:2\nspam 0:1\n", [[0, 2], [1, 0]], ["ham", "spam"]),
        ("01 1:2\n1 0:1\n", [[0, 2], [1, 0]], [1, 1]),
        ("1 1:2\n01\n1.0\n+1\n1e0\n-0\n", [[0, 2], *[[0, 0]] * 5], [1, 1, 1, 1, 1, 0]),
        ("1.0 1:2\n01\n1\n.50\n0.5\n2.50\n", [[0, 2], *[[0, 0]] * 5], ["1", "1", "1", ".50", ".50", "2.50"]),
        ("01 1:2\nham\n1\n", [[0, 2], [0, 0], [0, 0]], ["1", "ham", "1"]),
    ],
)
def test_libsvm_as_people_write_it(read, content, X, labels):
    table = read(content, "rows.svm")
    assert (table.X.toarray().tolist(), json.dumps(table.labels)) == (X, json.dumps(labels))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("files/titanic.parquet", (891, 12)),
        ("files/credit-g.arff", (1000, 21)),
        ("files/heart_scale", (270, 14)),
        ("files/vehicle.scale", (846, 19)),
        ("bench/sector.train.libsvm.gz", (6412, 55_198)),
    ],
)
def test_public_files_have_their_known_shape(shared_data, name, shape):
    table = read_file(shared_data / name, None, FileOptions(), Settings())
    assert (table.X if isinstance(table, SparseTable) else table.cells).shape == shape


@pytest.mark.parametrize("kind", ["jsonl", "array"])
@pytest.mark.parametrize("name", [None, "a.jsonl"])
@pytest.mark.parametrize("layout", ["# export\n%s", "// a, b\r\n\r\n%s", "```json\n%s\n```\n", "# a\r%s"])
def test_comments_and_fences_around_json_are_skipped(read, kind, name, layout):
    table = read(layout % SAMPLES[kind].decode(), name)
    assert_is_the_sample(table)
    assert [warning.code for warning in table.warnings] == ["notes_skipped"]


def test_a_fault_in_json_below_a_comment_keeps_its_line_number(read):
    with pytest.raises(ProblemError, match="line 3"):
        read('# export\n{"a": "# kept"}\n{"a": }\n')


@pytest.mark.parametrize("kind", ["csv", "jsonl", "arff", "libsvm"])
def test_every_text_format_says_that_it_assumed_an_encoding(read, kind):
    text = f"# bleu pâle\n{LIBSVM}" if kind == "libsvm" else SAMPLES[kind].decode()
    assert [warning.code for warning in read(text.encode("cp1252")).warnings] == ["encoding_assumed"]
    assert read(text.encode("cp1252"), encoding="cp1252").warnings == []
