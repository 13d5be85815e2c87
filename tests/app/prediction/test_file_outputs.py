"""What /predict/file echoes, and the formats and dialects that it writes."""

import csv
import gzip
import io
import json
from datetime import date
from decimal import Decimal
from typing import get_args

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from svmd.app.prediction.output.batch import Batch, Labels
from svmd.app.prediction.output.formats import Output, open_writer
from tests.support.live import problem
from tests.support.replies import header_messages

ANSWERS = ["prediction", "decision_value", "distance", "inside_margin"]
LONG = 2**70 + 1
CSV = "phone,code,size\n+44 20 7946,007,-3.50\n+ve,,4\n"
TYPED = pa.table(
    {
        "size": pa.array([0.1, 4], pa.float32()),
        "^id$": pa.array([2**64 - 1, None], pa.uint64()),
        "price": pa.array([Decimal("12345678901234567890.10"), None]),
        "day": [date(2024, 1, 2), None],
        "at": pa.array([1, 10**9], pa.timestamp("ns", "Asia/Kolkata")),
        "took": pa.array([1500, None], pa.duration("ms")),
        "tags": [["=a", None], None],
        "point": [{"x": [1.5], "on": date(2024, 1, 2)}, None],
        "counts": pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        "kind": pa.array(["+ve", None]).dictionary_encode(),
    }
)
OBJECTS = [
    {"size": -1, "id": LONG, "mixed": 1, "tags": ["a"], "near": 2**53 + 1, "inner": {"a": 1}, "flag": True},
    {"size": 2.5, "id": None, "mixed": "1", "tags": [], "near": 0.5, "inner": None, "flag": 1.0},
]


@pytest.fixture(scope="module")
def model(server):
    body = {"X": [[-2], [-1], [1], [2]], "y": [1, 1, LONG, LONG], "feature_names": ["size"]}
    return server.train(body, kernel="linear")["id"]  # f is the size, or just beyond it


@pytest.fixture
def score(server, model):
    def post(file, **fields):
        response = server.upload("/predict/file", file, model_id=model, **fields)
        assert response.status_code == 200, response.text
        return response

    return post


def from_parquet(content):
    return parquet.read_table(io.BytesIO(content))


def from_jsonl(content, **options):
    return [json.loads(line, **options) for line in content.splitlines()]


def as_parquet(table):
    parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


def test_an_apostrophe_comes_with_a_warning(score):
    message = header_messages(score(CSV))["formula_escaped"]
    assert "2 cells of 'phone', such as '+44 20 7946'" in message
    assert "formula_escaped" not in header_messages(score(CSV, keep="code,size"))
    assert "1 cell of '=a'" in header_messages(score("size,=a\n1,b\n"))["formula_escaped"]


def test_keep_chooses_and_orders_the_files_columns(server, model, score):
    file = 'size,"a,b",prediction,c\n1,x,y,z\n'
    assert next(csv.reader(score(file, keep="C,a,b").text.splitlines())) == ["c", "a,b", *ANSWERS]
    refusal = problem(
        server.upload("/predict/file", file, model_id=model, keep="sise"), 422, "unknown_column"
    )
    assert refusal["field"] == "keep"


@pytest.mark.parametrize("output", ["parquet", "jsonl"])
def test_text_stays_as_written_and_labels_keep_their_type(score, output):
    response = score(CSV, output=output)
    rows = from_jsonl(response.content) if output == "jsonl" else from_parquet(response.content).to_pylist()
    assert [list(row.values())[:4] for row in rows] == [
        ["+44 20 7946", "007", "-3.50", 1],
        ["+ve", None, "4", LONG],
    ]
    assert list(rows[0])[3:] == ANSWERS
    assert "formula_escaped" not in header_messages(response)
    assert f"predictions.{output}" in response.headers["content-disposition"]


def test_parquet_keeps_its_types(score):
    file = as_parquet(TYPED)
    reply = from_parquet(score(gzip.compress(file), output="parquet").content)
    assert reply.drop_columns(ANSWERS).equals(from_parquet(file))


def test_parquets_values_are_whole_in_json(score):
    first, second = from_jsonl(score(as_parquet(TYPED), output="jsonl").content, parse_float=Decimal)
    assert list(first.values())[:10] == [
        *(Decimal("0.1"), 2**64 - 1, Decimal("12345678901234567890.10"), "2024-01-02"),
        *("1970-01-01T05:30:00.000000001+05:30", 1.5, ["=a", None], {"x": [1.5], "on": "2024-01-02"}),
        *({"a": 1}, "+ve"),
    ]
    assert list(second.values())[:10] == [4, None, None, None, "1970-01-01T05:30:01+05:30", *[None] * 5]


def test_json_keeps_its_values(score):
    file = "\n".join(map(json.dumps, OBJECTS))
    rows = from_jsonl(score(file, output="jsonl").content)
    assert json.dumps([{name: row[name] for name in OBJECTS[0]} for row in rows]) == json.dumps(OBJECTS)

    response = score(file, output="parquet")
    as_json = {"mixed": ["1", '"1"'], "near": [str(2**53 + 1), "0.5"], "flag": ["true", "1.0"]}
    expected = {name: [row[name] for row in OBJECTS] for name in OBJECTS[0]} | as_json
    assert from_parquet(response.content).drop_columns(ANSWERS).to_pydict() == expected
    assert "'mixed', 'near'" in header_messages(response)["written_as_json"]


def test_skipped_rows_are_left_out_of_the_reply(score):
    rows = [{"size": 9, "key": "a"}, {"size": -1, "key": "b"}, {"size": 1, "key": "c"}]
    for file in (json.dumps(rows), as_parquet(pa.Table.from_pylist(rows))):
        reply = from_jsonl(score(file, skip_rows=1, output="jsonl").content)
        assert [(row["key"], row["prediction"]) for row in reply] == [("b", 1), ("c", LONG)]


def test_a_libsvm_file_keeps_its_labels(score):
    rows = from_jsonl(score("3 1:-1\n4 1:2\n", output="jsonl").content)
    assert [(row["label"], row["features"]) for row in rows] == [(3, "1:-1"), (4, "1:2")]


@pytest.mark.parametrize(
    ("file", "encoding", "reply"),
    [
        ("\ufeffa;size\n=é;-1,5\n", "utf-8", "\ufeffa;size;prediction;*\n'=é;-1,5;1;-1,5"),
        ("a;size\nx,=1;-1\n", "utf-8", 'a;size;prediction;*\n"x,=1";-1;1;-1,0'),
        ("a;size\nx;-1.5\n", "utf-8", "a;size;prediction;*\nx;-1.5;1;-1.5"),
        ('a,size\nx,"-1,5"\n', "utf-8", 'a,size,prediction,*\nx,"-1,5",1,"-1,5'),
        ("\ufeffa\tsize\né\t-1.5\n", "utf-16-le", "\ufeffa\tsize\tprediction\t*\né\t-1.5\t1\t-1.5"),
        ('a b size\n"x y" "" -1.5\n', "utf-8", 'a b size prediction *\n"x y" "" -1.5 1 -1.5'),
    ],
)
def test_a_reply_may_follow_the_files_dialect(score, file, encoding, reply):
    header, row = score(file.encode(encoding), same_dialect=True).content.decode(encoding).splitlines()
    header_start, row_start = reply.split("*\n")
    assert header.startswith(header_start)
    assert row.startswith(row_start)


def test_the_dialect_is_followed_only_on_request(server, model, score):
    file = "a;size\ncafé;-1,5\n".encode("cp1252")
    assert score(file).content.startswith(b"a,size,prediction")
    assert score(file, same_dialect=True).content.decode().startswith("\ufeffa;size;")
    response = server.upload("/predict/file", file, model_id=model, same_dialect=True, output="jsonl")
    assert problem(response, 422, "option_does_not_apply")["field"] == "same_dialect"


@pytest.mark.parametrize("output", ["csv", "parquet", "jsonl"])
def test_a_writer_takes_batches(output):
    def written(*parts):
        writer = open_writer(output, file := io.BytesIO())
        for rows in parts:
            columns = [pl.Series(["=a", None, "=c"]), Labels([1, 2.5], np.array([0, 1, 0]))]
            writer.write(Batch(["key", "prediction"], [column[rows] for column in columns]))
        notices = writer.finish()
        return notices, from_parquet(file.getvalue()).to_pylist() if output == "parquet" else file.getvalue()

    assert written(slice(0, 1), slice(1, 3)) == written(slice(0, 3))


def test_the_openapi_document_declares_the_type_of_every_output(server, score):
    declared = server.get("/openapi.json")["paths"]["/predict/file"]["post"]["responses"]["200"]["content"]
    sent = [score(CSV, output=output).headers["content-type"] for output in get_args(Output)]
    assert [each.partition(";")[0] for each in sent] == list(declared)
