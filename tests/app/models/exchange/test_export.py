import io
import re
from contextlib import closing
from zipfile import ZipFile

import numpy as np
import pytest

from tests.support.archives import MANIFEST, closed, opened
from tests.support.exchanging import (
    ask_everything,
    blobs,
    customers,
    export,
    imported,
    libsvm_text,
    try_import,
)
from tests.support.forms import FORMS, trained
from tests.support.live import Server, problem

OWN = ("id", "name", "version", "created_at", "aliases")


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("elsewhere"), workers=0)) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


def answers(server, model, rows, labels, report):
    responses = ask_everything(server, model, rows, labels, report)
    may_refuse = {"weights"} if model["classes"] else {"weights", "margins"}
    if model["task"] == "anomaly":
        may_refuse.add("evaluate")  # the rows do not mark the anomalies
    assert {name for name, each in responses.items() if each.status_code != 200} <= may_refuse
    texts = {name: each.text.replace(model["id"], "") for name, each in responses.items()}
    return {name: re.sub(r"made .* UTC", "", text) for name, text in texts.items()}


def check_it_travels(server, elsewhere, model, rows, labels, report=False):
    file = export(server, model)
    copy = imported(elsewhere, file)
    assert {key: copy[key] for key in copy.keys() - OWN} == {key: model[key] for key in model.keys() - OWN}
    assert answers(elsewhere, copy, rows, labels, report) == answers(server, model, rows, labels, report)
    assert imported(elsewhere, export(elsewhere, copy))["data_hash"] == model["data_hash"]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (["b", "a", "c"], {"tune": True, "C_grid": [1, 4], "gamma_grid": [0.1, 1], "probability": True}),
        ([True, False], {"kernel": "linear", "scale": "minmax", "class_weight": "balanced"}),
        ([1.5, -2.0], {"kernel": "sigmoid", "gamma": 0.1}),
        ([10**30, 1], {"kernel": "poly", "coef0": -1, "loss": "squared_hinge"}),
        ([0, 1], {"hard_margin": True, "gamma": 5}),
        ([0, 1, 2], {"time_limit": 1e-9}),
        ([0, 1, 2], {"algorithm": "logistic_regression", "probability": True}),
        ([0, 1, 2], {"algorithm": "logistic_regression", "time_limit": 1e-9}),
        (
            [0, 1, 2],
            {"algorithm": "adaboost", "rounds": 12, "depth": 3, "confidence_rated": True, "folds": 3},
        ),
        ([0, 1], {"algorithm": "adaboost", "rounds": 12, "early_stopping": True}),
    ],
)
def test_a_matrix_model_answers_alike_on_another_server(server, elsewhere, classes, options):
    X, y = blobs(classes)
    rows, labels = {"X": X.tolist()}, {"y": y}
    model = server.train(rows | labels, **options)
    check_it_travels(server, elsewhere, model, rows, labels, report=bool(model["validation"]))


@pytest.mark.parametrize("options", [{}, {"algorithm": "logistic_regression"}, {"algorithm": "adaboost"}])
def test_a_table_model_answers_alike_on_another_server(server, elsewhere, options):
    rows = {"records": customers()}
    model = server.train(rows, target="risk", text=["note"], **options)
    check_it_travels(server, elsewhere, model, rows, {}, report=not options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_svm_answers_alike_on_another_server(server, elsewhere, form):
    check_it_travels(server, elsewhere, *trained(server, form), report=form in ("svr", "one class"))


def test_a_model_whose_norm_was_lost_to_rounding_can_travel(server, elsewhere):
    model, *asking = trained(server, "one class")
    (tree := opened(export(server, model)))["predictor.npz"]["weight_norms"][:] = np.nan
    tree["diagnostics.npz"][MANIFEST]["facts"]["certificates"][0]["weight_norm"] = None
    check_it_travels(server, elsewhere, imported(server, closed(tree)), *asking)


def test_a_sparse_model_answers_alike_on_another_server(server, elsewhere):
    X, y = blobs([3, 1, 2], width=30)
    X[abs(X) < 1.5] = 0
    model = server.train_file(libsvm_text(X, y), kernel="linear", scale="standard")
    check_it_travels(server, elsewhere, model, {"X": X.tolist()}, {"y": y})


def test_whatever_size_of_feature_trains_can_travel(server, elsewhere):
    X, y = blobs([0, 1])
    rows = {"X": (X * 1e152).tolist()}
    check_it_travels(server, elsewhere, server.train(rows, y=y), rows, {"y": y}, report=True)


def test_an_export_is_a_named_archive_and_always_the_same(server):
    model = server.train(name="exported.model")
    response = server.http.get("/models/exported.model/export")
    assert response.headers["content-disposition"] == 'attachment; filename="exported.model-1.svmd"'
    assert response.content == export(server, model)
    archive = ZipFile(io.BytesIO(response.content))
    assert ("model.json" in archive.namelist(), archive.comment) == (True, b"exported.model")
    assert ZipFile(io.BytesIO(export(server, imported(server, response.content)))).comment == b""
    problem(server.http.get("/models/exported.model/export?format=pickle"), 422, "invalid_value")
    problem(server.http.get("/models/never.trained/export"), 404, "model_not_found")


@pytest.mark.also_on_postgres
def test_an_import_takes_only_the_name_that_it_is_given_and_is_safe_to_retry(server, launch):
    file, other = export(server, server.train(name="traveller")), launch(workers=0).ready()
    assert imported(other, file)["name"] is None
    for version in (1, 2):
        model = imported(other, file, name="arrival", headers={"Idempotency-Key": str(version)})
        assert (model["version"], other.predict("arrival", [[0, 0]])["model_id"]) == (version, model["id"])
    assert imported(other, file, name="arrival", headers={"Idempotency-Key": "2"}) == model
    problem(try_import(other, file, headers={"Idempotency-Key": "2"}), 422, "idempotency_key_reused")
    problem(try_import(other, file, name="1st"), 422, "invalid_value")
    problem(try_import(other, file, "x\n0 1\n1 0 1\n"), 422, "option_does_not_apply")
    assert other.http.delete(f"/models/{model['id']}").status_code == 200
    assert other.get("/models")["total"] == 2
