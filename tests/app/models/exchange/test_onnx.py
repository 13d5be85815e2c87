"""Exported graphs, checked by onnx and run by onnxruntime, give the answers of /predict."""

import csv
import json
import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

from tests.support.exchanging import export
from tests.support.forms import FORMS, trained
from tests.support.live import LINE, problem
from tests.support.onnx_graphs import assert_same, check_matrix, check_records, feed_of, load, run

LEARNERS = [
    {"kernel": "linear"},
    {"kernel": "rbf", "scale": "standard"},
    {"kernel": "poly", "degree": 3, "coef0": 1, "scale": "minmax"},
    {"kernel": "poly", "degree": 2, "coef0": -1},
    {"kernel": "sigmoid", "gamma": 0.05, "coef0": -0.5},
    {"algorithm": "logistic_regression"},
]


def refusal(server, model):
    response = server.http.get(f"/models/{model['id']}/export", params={"format": "onnx"})
    return problem(response, 422, "not_exportable")["detail"]


def blobs(n_classes, n_rows=120, n_features=4):
    random = np.random.default_rng(n_classes)
    y = np.arange(n_rows) % n_classes
    return random.normal(size=(n_classes, n_features))[y] + random.normal(size=(n_rows, n_features)), y


def labelled(**columns):
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) | {"label": at % 3 == 0} for at, row in enumerate(rows)]


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("learner", LEARNERS, ids=str)
def test_every_kernel_gives_every_output(server, learner, n_classes):
    X, y = blobs(n_classes)
    model = server.train({"X": X.tolist(), "y": y.tolist()}, probability=True, **learner)
    check_matrix(server, model, np.random.default_rng(0).normal(size=(301, 4)) * 2)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_svm_gives_every_output(server, form):
    model, rows, _ = trained(server, form)
    if "records" in rows:
        check_records(server, model, rows["records"])
    else:
        check_matrix(
            server, model, np.vstack([rows["X"], np.random.default_rng(0).normal(size=(200, 3)) * 2])
        )


def test_tied_votes_go_to_the_earliest_class(server):
    random = np.random.default_rng(1)
    body = {"X": random.normal(size=(60, 3)).tolist(), "y": random.integers(4, size=60).tolist()}
    served = check_matrix(server, server.train(body, C=100), random.normal(size=(500, 3)))
    earlier, later = np.triu_indices(4, 1)
    chosen = np.where(np.array(served["pair_decision_values"]) > 0, later, earlier)
    votes = np.sort([np.bincount(row, minlength=4) for row in chosen])
    assert (votes[:, -1] == votes[:, -2]).sum() > 10


def test_a_row_on_the_boundary_gets_the_earlier_class(server):
    model = server.train({"X": [[-1], [1]], "y": ["a", "b"]}, kernel="linear")
    assert check_matrix(server, model, [[0]])["decision_values"] == [0]


@pytest.mark.parametrize("ranges", [None, "x\n-1 1\n1 -2 2\n3 -4 4\n"])
def test_an_imported_model_votes_as_libsvm_does(server, ranges):
    lines = [
        *("svm_type c_svc", "kernel_type linear", "nr_class 3", "total_sv 3", "rho 0 0.5 -0.25"),
        *("label 7 2 5", "probA -1 -2 -3", "probB 0.1 0.2 0.3", "nr_sv 1 1 1", "SV"),
        *("1 0.25 1:1", "-1 2 3:1", "-2 -0.5 1:1 3:-1", ""),
    ]
    files = {"file": "\n".join(lines).encode()} | ({"range_file": ranges.encode()} if ranges else {})
    response = server.http.post("/models/import", files=files)
    assert response.status_code == 200, response.text
    grid = np.random.default_rng(0).integers(-4, 5, size=(400, 3)) / 4
    pairs = np.array(check_matrix(server, response.json(), grid)["pair_decision_values"])
    assert (pairs == 0).any()
    assert (np.abs(np.sign(pairs) @ [1, -1, 1]) == 3).any()  # each class wins once


@pytest.mark.parametrize(
    "classes", [[-7, 2**63 - 1], ["1", "naïve 猫"], ["", "a\0b"], [False, True], [0.1, 2.5]], ids=str
)
def test_labels_keep_their_type(server, classes):
    session = load(server, server.train(LINE, y=[classes[at] for at in LINE["y"]]))
    (labels,) = session.run(["predictions"], {"X": np.array([[0, 0], [3, 3]], np.float32)})
    assert json.dumps(labels.tolist()) == json.dumps(classes)


def test_any_number_of_rows_is_answered_alike(server):
    X, y = blobs(3, n_rows=1500)
    model = server.train({"X": X.tolist(), "y": np.roll(y, 1).tolist()}, C=0.01)
    rows = np.random.default_rng(0).normal(size=(5003, 4)).astype(np.float32)
    served, session = check_matrix(server, model, rows), load(server, model)
    for n in (0, 1):
        assert run(session, {"X": rows[:n]})["predictions"].tolist() == served["predictions"][:n]


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [(3, {"kernel": "rbf", "scale": "standard"}), (2, {"kernel": "linear"}), (30, {"kernel": "linear"})],
)
def test_a_wide_sparse_model_stays_small(server, n_classes, options):
    random, width, lines = np.random.default_rng(0), 20_000, []
    X = np.zeros((150, width), np.float32)
    for row, x in enumerate(X):
        x[[row % n_classes, width - 1, *random.integers(width, size=8)]] = random.uniform(0.5, 2, 10)
        lines.append(f"{row % n_classes} " + " ".join(f"{at + 1}:{x[at]}" for at in np.flatnonzero(x)))
    model = server.train_file("\n".join(lines), "wide.libsvm", **options)
    assert len(export(server, model, "onnx")) < X.nbytes / 8
    check_matrix(server, model, X[:10] + X[11:21] / 2)


def test_a_gap_in_X_is_filled(server):
    X, y = blobs(2)
    model = server.train({"X": X.tolist(), "y": y.tolist()}, feature_names=list("abcd"))
    served = server.predict_records(
        model["id"], [{"a": 1, "b": None, "c": 0.5, "d": None}], include_pairs=True
    )
    assert_same(run(load(server, model), {"X": np.array([[1, np.nan, 0.5, np.nan]], np.float32)}), served)


@pytest.mark.parametrize("options", [{}, {"scale": "none", "gamma": 0.5}, {"kernel": "linear"}], ids=str)
def test_large_offsets_lose_nothing(server, options):
    X, _ = blobs(3)
    records = labelled(a=(X[:, 0] + 1.7e9).tolist(), b=(X[:, 1] + 1e8 * (np.arange(120) % 2)).tolist())
    model = server.train({"records": records[:90], "target": "label"}, **options)
    check_records(server, model, records)


def test_gaps_and_categories_are_prepared_as_the_server_does(server):
    random = np.random.default_rng(0)
    pools = {
        "size": [1.5, 2.25, -3.0, 40.5, None],
        "city": ["São Paulo", "New York", "Straße", "St. John's", "a.*(b", "x|y", "\\E", "None", None],
        "paid": ["Yes", "No"],
        "zip": ["02134", "10001", "00007"],
        "grade": ["1", "2.5", "-3", "0", "0.125"],
        "region": ["NA", "EU", "AS"],
        "term": ["2024-01-01", "2024-06-01 12:30:00"],
    }
    columns = {
        name: [pool[at] for at in random.integers(len(pool), size=600)] for name, pool in pools.items()
    }
    columns["city"][:2], columns["paid"][0] = ["Oslo", "Lima"], None
    records = labelled(**columns)
    model = server.train(
        {"records": records, "target": "label"}, categorical=list(pools)[1:], probability=True
    )
    spellings = [
        *("Oslo", "never seen", "a.b", "x", "", " ", "?", "N/A", "NA", "na.", "nan", "#DIV/0!", "none"),
        *("SÃO  PAULO", "Sa\u0303o Paulo", "\ufeff new\u00a0york.\t", "New York..", "ＮＥＷ York", "NewYork"),
        *("STRASSE", "st. john’s", "true", "FALSE", "y", "oui", "2134", "2134.0", "7", "07", "eu\n"),
        *("1.0", "+1", "1.", "01", "1,00", "1,000", "2,5", "2.500", "2,500", "−3.0", "-0", "0,125", "0,1250"),
        *("2024-01-01T00:00:00", "2024-06-01T12:30:00.000", "2024-06-01"),
    ]
    changed = [records[5] | {name: text} for name in list(pools)[1:] for text in spellings]
    check_records(server, model, records[:100] + changed)


def test_dates_and_times_are_read_from_iso_strings(server):
    random, start = np.random.default_rng(0), datetime.fromisoformat("1890-01-01")
    moments = [start + timedelta(seconds=seconds) for seconds in random.uniform(0, 7e9, 200)]
    zones = random.choice(["", "Z", "+05:30", "-08:00"], 200)
    records = labelled(
        day=[moment.date().isoformat() for moment in moments],
        at=[moment.isoformat() + zone for moment, zone in zip(moments[::-1], zones, strict=True)],
        clock=[moment.strftime("%H:%M:%S") for moment in moments],
    )
    model = server.train({"records": records[:100], "target": "label"}, gamma=20)
    odd = ["2000-02-29", "1900-03-01", "2024-02-29 23:59", "2024-12-31 01:02:03.123456789-01:00", None, "NaT"]
    changed = [records[0] | {"at": text} for text in odd] + [records[0] | {"clock": "7:05"}]
    session = check_records(server, model, records + changed)
    for text in ("31/01/2024", "1900-02-29", "2023-04-31", "12:00"):
        with pytest.raises(InvalidArgument, match="A value of 'day' is not an ISO 8601 date"):
            run(session, feed_of(session, [records[0], records[0] | {"day": text}]))


def test_any_column_name_gets_an_input(server):
    kept = ["X", "_0", "_7", "a b/c:0", "猫\n'\"", "predictions_input", "probabilities", "rows"]
    renamed = {"predictions": "predictions_input_", "distances": "distances_input", "a\0b": "a_b_input"}
    values = np.random.default_rng(0).normal(size=(len(kept) + len(renamed), 40)).tolist()
    records = labelled(**dict(zip([*kept, *renamed], values, strict=True)))
    session = check_records(server, server.train({"records": records, "target": "label"}), records)
    assert [each.name for each in session.get_inputs()] == [*kept, *renamed.values()]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_row_that_overflows_fails_the_run(server, task):
    model, row = server.train(LINE, task=task, kernel="poly", degree=10, gamma=1), [[3e38, 3e38]]
    assert server.http.post("/predict", json={"model_id": model["id"], "X": row}).status_code == 422
    with pytest.raises(InvalidArgument, match="the kernel overflows"):
        run(load(server, model), {"X": np.array(row, np.float32)})


def test_what_onnx_cannot_hold_is_refused_with_a_way_out(server):
    notes = labelled(note=[f"word{at % 3} and more{at}" for at in range(30)])
    essays = labelled(essay=["a" * 1001, "b"] * 5)
    cases = {
        "'essay' has a category": server.train({"records": essays, "target": "label"}, categorical=["essay"]),
        "is adaboost": server.train(LINE, algorithm="adaboost"),
        "labels as strings": server.train(LINE, y=[0, 0, 2**63, 2**63]),
        "float32": server.train(LINE, X=(np.array(LINE["X"]) + 1.7e9).tolist()),
        "'note' is free text": server.train({"records": notes, "target": "label"}, text=["note"]),
    }
    for reason, model in cases.items():
        assert re.search(f"{reason}.*format=svmd", refusal(server, model))


@pytest.mark.parametrize(("name", "target"), [("penguins.csv", "species"), ("Heart.csv", "AHD")])
def test_public_files(server, shared_data, name, target):
    path = shared_data / "files" / name
    model = server.train_file(path, target=target, probability=True)
    rows = csv.DictReader(path.read_text().splitlines())
    check_records(server, model, [{k: None if v == "NA" else v for k, v in row.items()} for row in rows])
