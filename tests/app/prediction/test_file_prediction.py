import csv
import io
import json
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmd.app.errors import Notice
from svmd.app.http.warnings import warnings_header
from svmd.app.prediction.output.batch import Batch
from svmd.app.prediction.output.spreadsheet import CsvDialect, CsvWriter
from tests.support.live import problem
from tests.support.replies import header_messages

ANSWERS = ["prediction", "decision_value", "distance", "inside_margin"]
RECORDS = [
    {"size": row - 9.5, "shade": ["red", "blue"][row % 2], "label": "=big" if row > 9 else "small"}
    for row in range(20)
]


@pytest.fixture(scope="module")
def model(server):
    return server.train({"records": RECORDS, "target": "label"}, kernel="linear")["id"]


def as_csv(columns, separator=","):
    writer = CsvWriter(file := io.BytesIO(), CsvDialect(separator))
    writer.write(Batch(list(columns), list(map(pl.Series, columns.values()))))
    return file.getvalue().decode()


def written(cells, separator=","):
    lines = as_csv({"first": ["a"] * len(cells), "cell": cells}, separator)
    return [row[1] for row in csv.reader(io.StringIO(lines, newline=""), delimiter=separator)][1:]


def test_a_file_keeps_its_rows_and_columns_and_answers_as_records_do(server, model):
    file = 'note,SHADE,size\n"a, ""b""\nc",red,-7.50\n007,blue,8\n007,blue,8\n,red,\n'
    rows = server.predict_file(model, file)
    assert list(rows[0]) == ["note", "SHADE", "size", *ANSWERS]
    assert [row["note"] for row in rows] == ['a, "b"\nc', "007", "007", ""]
    assert [row["size"] for row in rows] == ["-7.50", "8", "8", ""]
    assert [row["prediction"] for row in rows[:3]] == ["small", "'=big", "'=big"]

    cells = [("red", -7.5), ("blue", 8), ("blue", 8), ("red", None)]
    answer = server.predict_records(model, [{"size": size, "shade": shade} for shade, size in cells])
    assert answer["predictions"][:3] == ["small", "=big", "=big"]
    for name in ("decision_value", "distance"):
        assert [float(row[name]) for row in rows] == pytest.approx(answer[f"{name}s"])
    assert [json.loads(row["inside_margin"]) for row in rows] == answer["inside_margin"]


def test_a_long_file_comes_back_whole_and_in_order(server, model):
    file = "row,size,shade\n" + "".join(f"{row},{5 if row % 3 else -5},red\n" for row in range(100_000))
    rows = server.predict_file(model, file)
    assert [(int(row["row"]), row["prediction"]) for row in rows] == [
        (row, "'=big" if row % 3 else "small") for row in range(100_000)
    ]


def test_the_files_own_columns_keep_their_names(server, model):
    file = "size,shade,Prediction,prediction_2,=SUM(A1),^s.*$\n-5,red,old,older,=1+1,x\n"
    response = server.upload("/predict/file", file, model_id=model)
    header, row = csv.reader(response.text.splitlines())
    assert header[2:7] == ["Prediction", "prediction_2", "'=SUM(A1)", "^s.*$", "prediction_3"]
    assert row[:7] == ["-5", "red", "old", "older", "'=1+1", "x", "small"]
    assert "'prediction_3'" in header_messages(response)["answer_renamed"]


def test_the_model_and_the_warnings_are_in_headers(server, model):
    response = server.upload("/predict/file", 'size,shade\n900,"緑\r\nSet-Cookie: a"\n', model_id=model)
    assert response.headers["content-type"] == "text/csv; charset=utf-8"
    assert response.headers["svmd-model-id"] == model
    assert "set-cookie" not in response.headers
    assert "outside_training_range" in header_messages(response)
    assert any("緑" in message for message in header_messages(response).values())


def test_warnings_that_do_not_fit_are_counted():
    header = warnings_header([Notice(code="long", message="é\x7f\n" * 50)] * 100)
    *shown, last = json.loads(header)
    assert len(header) < 3500
    assert header.isascii()
    assert header.isprintable()
    assert f"{100 - len(shown)} long" in last["message"]


def test_a_libsvm_file_that_lacks_the_first_and_last_feature(server):
    model = server.train_file("0 1:1\n0 1:2\n1 2:1\n1 2:2\n2 3:1\n2 3:2\n", kernel="linear", C=100)
    rows = server.predict_file(model["id"], "1 2:1.5\n0 2:3\n")
    assert list(rows[0]) == ["label", "features", "prediction", "distance", "inside_margin"]
    assert [list(row.values())[:3] for row in rows] == [["1", "2:1.5", "1"], ["0", "2:3", "1"]]


def test_a_model_from_a_matrix_takes_files_and_records(server):
    model = server.train(feature_names=["a", "b"])["id"]
    assert [row["prediction"] for row in server.predict_file(model, "b,a\n0,0\n3,3\n")] == ["0", "1"]
    assert server.predict_records(model, [{"b": 3, "a": 3}])["predictions"] == [1]


def test_a_failure_is_a_problem_and_not_half_a_file(server, model):
    lacking = server.upload("/predict/file", "size,other\n1,a\n", model_id=model)
    assert (lacking.status_code, lacking.headers["content-type"]) == (422, "application/problem+json")
    assert "'shade'" in lacking.json()["detail"]
    problem(server.upload("/predict/file", "a\n1\n", model_id="nothing"), 404, "model_not_found")
    assert problem(server.upload("/predict/file", "a\n1\n"), 422, "missing_field")["field"] == "model_id"


def test_predict_takes_either_a_matrix_or_records(server, model):
    problem(server.http.post("/predict", json={"model_id": model}), 422, "missing_field")
    both = {"model_id": model, "X": [[1]], "records": RECORDS}
    problem(server.http.post("/predict", json=both), 422, "option_does_not_apply")


def test_formulas_become_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "\t=1", "\r=1", "\n=1", "\ufeff=1", "＝1", "-1\n=2"]
    formulas += ["-inf", "-1e5+cmd|'/c x'!A0", '=T("$1")']
    assert written(formulas) == [f"'{formula}" for formula in formulas]
    numbers = ["-1", "+1", " -2.5 ", "-.5", "-1e-7", "-1.234,5", "-1 234,5", "-5%", "-$5", "-", "a=b"]
    assert written(numbers) == numbers
    assert as_csv({"@a": [1], "b;=1": [2], "-1": [3]}) == '\'@a,"b;=1",-1\n1,2,3\n'


def test_typed_cells_are_written_plainly():
    cells = [-1.5, float("nan"), -3, True, date(2024, 1, 2), datetime.fromisoformat("2024-01-02T03:04:05")]
    _, row = as_csv({str(place): [cell] for place, cell in enumerate(cells)}).splitlines()
    assert row == "-1.5,,-3,true,2024-01-02,2024-01-02 03:04:05"


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text("=+-@ \t\r\n\",;'$1a", max_size=6), min_size=1), st.sampled_from(",;\t| =§"))
def test_any_text_survives_and_none_starts_a_formula(cells, separator):
    for cell, field in zip(cells, written(cells, separator), strict=True):
        assert field in (cell, f"'{cell}")
        if field.lstrip().startswith(tuple("=+-@")):
            assert set(field.strip()[1:]) <= set("1,'$ ")
            assert field.lstrip()[0] in "+-"
