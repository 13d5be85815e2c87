"""Several datasets as one."""

import io
from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from svmd.app.datasets.sources.rows import MIN_SHARED_CELLS, MIN_SHARED_ROWS
from tests.support.live import Worker, problem


def rows(start, stop):
    return [
        {
            "price": (at * 37 % 101) / 8 + 1.001,
            "day": date(2011, 1, 1) + timedelta(at * 7 % 90),
            "colour": ["red", "green", "blue"][at % 3],
            "y": at % 2,
        }
        for at in range(start, stop)
    ]


def as_json(records):
    return [row | {"day": row["day"].isoformat()} for row in records]


def as_csv(records, delimiter=",", mark=".", dates="%Y-%m-%d"):
    def write(cell):
        return cell.strftime(dates) if isinstance(cell, date) else str(cell).replace(".", mark)

    return "\n".join(delimiter.join(map(write, row)) for row in [records[0], *map(dict.values, records)])


def as_parquet(frame):
    file = io.BytesIO()
    pl.DataFrame(frame).write_parquet(file)
    return file.getvalue()


def store(server, data, **options):
    if isinstance(data, list):
        response = server.http.post("/datasets", json={"records": data})
    else:
        response = server.upload("/datasets/file", data, **options)
    assert response.is_success, response.text
    return response.json()["id"]


FORMS = {
    "german": lambda records: (as_csv(records, ";", ",", "%d.%m.%Y"), {"decimal": ","}),
    "american": lambda records: (as_csv(records, dates="%m/%d/%Y"), {"date_order": "mdy"}),
    "british": lambda records: (as_csv(records, dates="%d/%m/%Y"), {}),
    "json": lambda records: ([dict(reversed(row.items())) for row in as_json(records)], {}),
    "parquet": lambda records: (as_parquet(records), {}),
}


@pytest.mark.parametrize(
    "forms",
    [
        ("british", "british"),
        ("german", "json"),
        ("parquet", "german", "american"),
        ("american", "british", "german", "json"),
        ("parquet", "json"),
    ],
    ids="-".join,
)
def test_any_mix_of_formats_is_the_same_table(server, forms):
    made = [FORMS[form](rows(30 * at, 30 * at + 30)) for at, form in enumerate(forms)]
    ids = [store(server, data, **options) for data, options in made]
    model = server.train({"dataset_ids": ids, "target": "y"})
    whole = server.train_file(as_csv(rows(0, 30 * len(forms))), target="y")
    assert (model["data_hash"], model["classes"], model["dataset_ids"]) == (whole["data_hash"], [0, 1], ids)
    evaluation = server.http.post(f"/models/{whole['id']}/evaluate", json={"dataset_ids": ids}).json()
    assert evaluation["metrics"]["accuracy"] == whole["training_accuracy"]


def test_a_zoned_time_keeps_its_moment_and_its_clock_beside_text(server):
    times = pl.Series([datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=5 * at) for at in range(40)])
    frame = pl.DataFrame({"at": times.dt.convert_time_zone("Asia/Kolkata"), "y": [0, 1] * 20})
    later = [row | {"at": row["at"].isoformat()} for row in frame[20:].to_dicts()]
    ids = [store(server, as_parquet(frame[:20])), store(server, later)]
    for date_parts in (False, True):
        model = server.train({"dataset_ids": ids, "target": "y", "date_parts": date_parts})
        whole = server.train_file(as_parquet(frame), target="y", date_parts=date_parts)
        assert model["data_hash"] == whole["data_hash"]


def test_a_dataset_may_lack_only_columns_that_are_not_used(server):
    full = [row | {"id": at, "extra": at * 7 % 5} for at, row in enumerate(as_json(rows(0, 60)))]
    ids = [store(server, full), store(server, as_json(rows(60, 90)))]
    body = {"dataset_ids": ids, "target": "y"}
    error = problem(server.http.post("/train", json=body), 422, "missing_column")
    assert f"{ids[1]} lacks 'extra'." in error["detail"]
    assert server.train(body, ignore=["extra"])["features"] == ["price", "day", "colour"]
    parent = server.train({"dataset_id": ids[0], "target": "y", "ignore": ["extra"]})
    assert server.train({"like": parent["id"], "dataset_ids": ids})["n_rows"] == 90
    assert server.train({"like": parent["id"], "dataset_ids": ids[1:]})["n_rows"] == 30
    unsent = store(server, [row | {"id": None, "extra": None} for row in as_json(rows(60, 90))])
    assert (
        server.train({"like": parent["id"], "dataset_ids": [ids[0], unsent]})["features"]
        == parent["features"]
    )
    ranked = body | {"ignore": ["extra"], "families": ["logistic_regression"]}
    comparison = server.http.post("/compare?wait=100", json=ranked).json()["comparison"]
    assert comparison["train_request"]["dataset_ids"] == ids


@pytest.mark.parametrize("second", ["1 2:2 5:1\n0 1:3\n", "1.0 2:2\n0.5 1:3\n0.5 1:4\n"])
def test_libsvm_datasets_are_read_as_one_file_whatever_their_widths_and_labels(server, second):
    first = "0 1:1\n1 2:1\n0 1:2\n"
    model = server.train({"dataset_ids": [store(server, first), store(server, second)]})
    assert model["data_hash"] == server.train_file(first + second)["data_hash"]


def test_datasets_that_do_not_belong_together(server):
    kilos, pounds = (store(server, f"w,y\n1 {unit},a\n2 {unit},b\n3 {unit},b") for unit in ("kg", "lb"))
    for ids, status, code, words in [
        ([kilos, pounds], 422, "invalid_data", "'lb'"),
        ([kilos, kilos], 422, "invalid_value", "twice"),
        ([kilos, "absent"], 404, "dataset_not_found", "'absent'"),
        ([kilos, store(server, "0 1:1\n1 2:1\n")], 422, "invalid_value", "LIBSVM"),
        ([kilos, store(server, "p,q\n1,a\n2,b")], 422, "missing_column", "lacks 'w'"),
    ]:
        error = problem(server.http.post("/train", json={"dataset_ids": ids, "target": "y"}), status, code)
        assert error["field"] == "dataset_ids"
        assert words in error["detail"]


def test_large_datasets_go_by_reference_and_within_the_limit_of_one_table(launch):
    n_rows, width = MIN_SHARED_ROWS // 2, MIN_SHARED_CELLS // MIN_SHARED_ROWS
    server = launch(workers=0, max_expanded_bytes=10 * MIN_SHARED_CELLS).ready()
    ids = []
    for seed in range(3):
        frame = pl.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, width)).astype(np.float32))
        ids.append(store(server, as_parquet(frame.with_columns(y=pl.col("column_0") > 0))))
    body = {"target": "y", "kernel": "linear", "features": ["column_0"]}
    problem(server.http.post("/train", json=body | {"dataset_ids": ids}), 413, "file_too_large")
    job_id = server.submit(body | {"dataset_ids": ids[:2]})
    assert [part for (part,) in server.sql(f"select part from chunks where owner_id = '{job_id}'")] == [
        "input"
    ]
    for dataset_id in ids:
        server.http.delete(f"/datasets/{dataset_id}")
    launch(Worker).ready()
    assert server.get(f"/jobs/{job_id}", wait=100)["model"]["n_rows"] == 2 * n_rows
