import numpy as np
import pytest

from tests.support.live import problem


@pytest.fixture(scope="module")
def line(server):
    return server.train(kernel="linear", hard_margin=True, tol=1e-8, feature_names=["a", "b"])["id"]


def test_every_field_by_hand(server, line):
    assert server.predict(line, [[0, 0], [2, 1.5]], include_pairs=True) == {
        "model_id": line,
        "predictions": [0, 1],
        "decision_values": pytest.approx([-3, 0.5]),
        "distances": pytest.approx([3 / 2**0.5, 0.5 / 2**0.5]),
        "inside_margin": [False, True],
        "probabilities": None,
        "pair_decision_values": [pytest.approx([-3]), pytest.approx([0.5])],
        "class_scores": None,
        "least_sure": None,
        "lower": None,
        "upper": None,
        "warnings": [],
    }


def test_a_batch_answers_as_single_rows_do(server):
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 3)).tolist()
    model = server.train({"X": X[:300], "y": random.integers(3, size=300).tolist()})
    batch = server.predict(model["id"], X)
    for row in range(0, 5000, 250):
        single = server.predict(model["id"], [X[row]])
        assert single["predictions"] == [batch["predictions"][row]]
        assert single["distances"] == pytest.approx([batch["distances"][row]])


def test_values_far_outside_the_training_range_get_a_warning(server, line):
    (warning,) = server.predict(line, [[1, 1], [1, 500]])["warnings"]
    assert warning["code"] == "outside_training_range"
    assert "row 1, where 'b' is 500" in warning["message"]


@pytest.mark.parametrize(
    ("X", "code", "text"),
    [
        ([[1, 2, 3]], "wrong_feature_count", "have 3 values, but the model takes 2"),
        ([[1, 2], [1, 2], [1]], "ragged_rows", "row 2"),
        ([[1, None]], "invalid_value", "row 0, column 1 is null"),
        ([1, 2], "invalid_value", "row 0 is 1"),
        ([], "invalid_value", "X is empty"),
        ([[0, 0], [1e308, 1e308]], "overflow", "Row 1"),
    ],
)
def test_bad_rows(server, line, X, code, text):
    response = server.http.post("/predict", json={"model_id": line, "X": X})
    assert text in problem(response, 422, code)["detail"]


@pytest.mark.parametrize(
    "reference", ["nothing", "nothing@1", "nothing@x", "0123", "", "a@" + "9" * 30, "\0"]
)
def test_an_unknown_model(server, reference):
    problem(server.http.post("/predict", json={"model_id": reference, "X": [[1]]}), 404, "model_not_found")


def test_a_reply_too_large_to_hold_is_refused(server):
    model = server.train({"X": [[row] for row in range(40)], "y": list(range(40))})
    body = {"model_id": model["id"], "X": [[0]] * 30_000, "include_pairs": True}
    assert "21509 rows" in problem(server.http.post("/predict", json=body), 422, "reply_too_large")["detail"]
