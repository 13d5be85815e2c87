import json

import numpy as np
import pytest

from svmd.app.prediction.matrix_body import read_matrix_body
from tests.support.live import problem

X = np.random.default_rng(0).normal(size=(200, 3))
NAMES, SENT = ["a", "b [kg]", "c"], ["C", "spare", "a", "b [kg]"]
SHUFFLED = np.column_stack([X[:, 2], X[:, 0] * 9, X[:, :2]]).tolist()
Y = (X @ [3, -2, 1] > 0).tolist()


@pytest.fixture(scope="module")
def model(server):
    return server.train({"X": X.tolist(), "y": Y}, feature_names=NAMES, kernel="linear")["id"]


@pytest.mark.parametrize("n_rows", [1, 200])
def test_named_columns_come_in_any_order(server, model, n_rows):
    expected = server.predict(model, X[:n_rows].tolist())
    assert server.predict(model, SHUFFLED[:n_rows], feature_names=SENT) == expected
    assert server.predict(model, X[:n_rows].tolist(), feature_names=[]) == expected


def test_names_keep_the_fast_path_and_hide_no_nested_row():
    pytest.importorskip("simdjson")
    body = {"model_id": "m", "X": SHUFFLED, "feature_names": SENT}
    request, rows = read_matrix_body(json.dumps(body).encode())
    assert (request.feature_names, rows.tolist()) == (SENT, SHUFFLED)
    nested = json.dumps(body | {"X": [*SHUFFLED, [1, 2, 3, [4]]]})
    assert read_matrix_body(nested.encode()) is None
    assert read_matrix_body(nested.replace("[kg", "\\u005bkg").encode()) is None


def test_explain_and_evaluate_take_them_too(server, model):
    def post(route, **body):
        return server.http.post(f"/models/{model}/{route}", json=body).json()

    records = [dict(zip(SENT, SHUFFLED[0], strict=True))]
    explained = post("explain", X=SHUFFLED[:1], feature_names=SENT)
    assert explained["explanations"] == post("explain", records=records)["explanations"]
    named, plain = post("evaluate", X=SHUFFLED, y=Y, feature_names=SENT), post("evaluate", X=X.tolist(), y=Y)
    assert named["metrics"] == plain["metrics"]


def test_numbers_may_stand_for_categories(server):
    records = [{"zone": row % 3, "size": row % 7 / 2, "y": row % 3 == 1} for row in range(30)]
    model = server.train({"records": records, "target": "y"}, categorical=["zone"])["id"]
    reply = server.predict(model, [[0.5, 1], [0.5, 2]], feature_names=["size", "zone"])
    assert (reply["predictions"], reply["warnings"]) == ([True, False], [])


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"X": [[1, 2, 3]], "feature_names": ["a", "c", "b"]}, "missing_column"),
        ({"X": [[1, 2, 3]], "feature_names": ["a", "c"]}, "length_mismatch"),
        ({"X": [[1, 2, 3]], "feature_names": ["a", "c", "a"]}, "invalid_value"),
        ({"records": [{"a": 1}], "feature_names": ["a"]}, "option_does_not_apply"),
    ],
)
def test_wrong_names_are_refused(server, model, body, code):
    response = server.http.post("/predict", json={"model_id": model} | body)
    assert problem(response, 422, code)["field"] == "feature_names"
