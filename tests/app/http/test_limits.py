"""Each limit, lowered by its setting and then passed."""

import gzip
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from tests.support.large_bodies import JSON
from tests.support.live import LINE, Server, problem

LIMITS = {
    "max_json_bytes": 100_000,
    "max_upload_bytes": 100_000,
    "max_expanded_bytes": 1_000_000,
    "max_nesting": 6,
    "max_columns": 50,
    "max_libsvm_index": 1000,
    "max_prepared_cells": 100,
    "max_classes": 3,
    "max_grid_cells": 4,
    "max_wait_seconds": 0.2,
}
EXPANDS = (413, "file_too_large", "max_expanded_bytes")
LONG = "x" * 10_000


@pytest.fixture(scope="module")
def limited(server):
    """It shares the models and workers of `server`, which has the usual limits."""
    with closing(Server(server.folder, workers=0, **LIMITS)) as limited:
        yield limited.ready()
        assert "Traceback" not in limited.log()


def refused(response, status, code, setting):
    assert f"SVMD_{setting.upper()}" in problem(response, status, code)["detail"]


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def fixed_length(width, n_rows):
    write_table(pa.table({"a": pa.array([b"x" * width] * n_rows, pa.binary(width))}), file := io.BytesIO())
    return file.getvalue()


def prefixed(texts):
    encoding = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    write_table(pa.table({"a": texts, "b.c": texts}), file := io.BytesIO(), **encoding)
    return file.getvalue()


def merged_down(text, n_rows):
    sheet = openpyxl.Workbook().active
    for row in range(n_rows):
        sheet.append([None if row else text, row])
    sheet.merge_cells(f"A1:A{n_rows}")
    sheet.parent.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "media_type"),
    [("/train", "application/json"), ("/train/file", "multipart/form-data; boundary=b")],
)
def test_a_declared_size_is_refused_before_any_of_the_body_is_sent(limited, path, media_type):
    url = limited.http.base_url
    head = f"POST {path} HTTP/1.1\r\nHost: {url.host}\r\nContent-Type: {media_type}\r\n"
    with socket.create_connection((url.host, url.port), timeout=30) as client:
        client.sendall(f"{head}Content-Length: {1 << 40}\r\nExpect: 100-continue\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_the_body_limit_holds_with_and_without_a_length(limited):
    for content in (b" " * 200_000, iter([b" " * 60_000] * 2)):
        problem(limited.http.post("/train", content=content, headers=JSON), 413, "body_too_large")


@pytest.mark.parametrize(
    ("file", "status", "code", "setting"),
    [
        (gzip.compress(b"1,2\n" * 300_000), *EXPANDS),
        (parquet(a=[0] * 200_000), *EXPANDS),
        (parquet(a=[LONG] * 200), *EXPANDS),
        (parquet(a=pl.repeat(LONG, 200, dtype=pl.Categorical, eager=True)), *EXPANDS),
        (fixed_length(len(LONG), 200), *EXPANDS),
        (prefixed([LONG] * 200), *EXPANDS),
        (merged_down(LONG, 200), *EXPANDS),
        (parquet(a=[[[[[[[1]]]]]]]), 422, "nested_too_deeply", "max_nesting"),
        (json.dumps({"a": nested(6)}), 422, "nested_too_deeply", "max_nesting"),
        ('{"a": ' + "[" * 50_000, 422, "nested_too_deeply", "max_nesting"),
        ("1," * 50 + "1\n", 422, "too_many_columns", "max_columns"),
        ("0 1:1\n1 1001:1\n", 422, "too_many_columns", "max_libsvm_index"),
    ],
    ids=count(),
)
def test_a_file_past_a_limit_is_refused(limited, file, status, code, setting):
    refused(limited.upload("/datasets/file", file), status, code, setting)


@pytest.mark.parametrize(
    ("body", "code", "setting"),
    [
        ({"records": [{"a": nested(4)}]}, "nested_too_deeply", "max_nesting"),
        ({"records": [{f"k{at}": 1} for at in range(51)]}, "too_many_columns", "max_columns"),
        ({"X": [[0] * 1001] * 2, "y": [0, 1]}, "too_many_columns", "max_libsvm_index"),
        ({"X": [[0] * 26] * 4, "y": LINE["y"]}, "too_many_cells", "max_prepared_cells"),
        (LINE | {"y": [0, 1, 2, 3]}, "too_many_classes", "max_classes"),
        (
            LINE | {"tune": True, "C_grid": [1, 2, 3], "gamma_grid": [1, 2]},
            "grid_too_large",
            "max_grid_cells",
        ),
    ],
)
def test_a_training_past_a_limit_is_refused_before_it_is_queued(limited, body, code, setting):
    refused(limited.http.post("/train?wait=0", json=body), 422, code, setting)


def test_what_is_just_within_the_limits_is_taken(limited):
    records = [{"a": nested(3), "b": '\\"' + "[{" * 50}]
    assert limited.http.post("/datasets", json={"records": records}).status_code == 200
    for file in (
        json.dumps({"a": nested(5)}),
        parquet(a=[[[[[[1]]]]]]),
        parquet(a=pl.Series([LONG, None] * 90, dtype=pl.Categorical)),
        prefixed([LONG, None] * 45),
        "0 1:1\n1 1000:1\n",
    ):
        assert limited.upload("/datasets/file", file).status_code == 200


def test_nesting_past_the_parsers_own_bound_is_refused_alike(server):
    response = server.http.post("/predict", content='{"X": ' + "[" * 1_000_000, headers=JSON)
    refused(response, 422, "nested_too_deeply", "max_nesting")


def test_a_table_sent_as_the_body_is_refused_without_being_parsed(server):
    by_row = {str(row): {"a": 1} for row in range(1001)}
    assert "'records'" in problem(server.http.post("/train", json=by_row), 422, "unknown_field")["detail"]
    assert server.http.post("/datasets", json={"records": list(by_row.values())}).status_code == 200
    problem(server.http.post("/predict", json={"model_id": ":" * 2000, "X": [[0]]}), 404, "model_not_found")


def test_new_rows_are_held_to_the_limit_of_the_server_that_takes_them(server, limited):
    model, X = server.train()["id"], [[0, 0]] * 51
    assert len(server.predict(model, X)["predictions"]) == 51
    assert len(limited.predict(model, X[:50])["predictions"]) == 50
    for response in (
        limited.http.post("/predict", json={"model_id": model, "X": X}),
        limited.http.post("/predict", json={"model_id": model, "records": [{"x0": 0, "x1": 0}] * 51}),
        limited.upload("/predict/file", "x0,x1\n" + "0,0\n" * 51, model_id=model),
        limited.upload("/predict/file", "0 1:1\n" * 51, model_id=model),
        limited.http.post(f"/models/{model}/evaluate", json={"X": X, "y": [0] * 51}),
        limited.http.post(f"/models/{model}/explain", json={"X": X}),
    ):
        refused(response, 422, "too_many_cells", "max_prepared_cells")


def test_a_wait_over_the_limit_is_refused_unless_it_is_the_default(limited):
    jobs = limited.get("/jobs")["total"]
    refused(limited.http.post("/train?wait=1", json=LINE), 422, "invalid_value", "max_wait_seconds")
    problem(limited.http.post("/train?wait=nan", json=LINE), 422, "invalid_value")
    assert limited.get("/jobs")["total"] == jobs
    job = limited.http.post("/train?wait=30", json=LINE).json()
    refused(limited.http.get(f"/jobs/{job['id']}?wait=1"), 422, "invalid_value", "max_wait_seconds")


@pytest.mark.also_on_postgres
def test_a_full_queue_takes_no_new_job_but_answers_a_retry(launch):
    server = launch(workers=0, max_queued_jobs=3).ready()

    def send(key):
        return server.http.post("/train?wait=0", json=LINE, headers={"Idempotency-Key": str(key)})

    with ThreadPoolExecutor(10) as threads:
        replies = list(threads.map(send, range(10)))
    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [202] * 3 + [429] * 7
    taken, turned_away = statuses.index(202), statuses.index(429)
    refused(replies[turned_away], 429, "queue_full", "max_queued_jobs")
    assert int(replies[turned_away].headers["Retry-After"]) > 0
    problem(server.http.post("/compare", json=LINE), 429, "queue_full")

    job_id = replies[taken].json()["id"]
    assert send(taken).json()["id"] == job_id
    server.http.post(f"/jobs/{job_id}/cancel").raise_for_status()
    assert send(turned_away).status_code == 202
