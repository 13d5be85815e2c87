"""Predicting a stored dataset, and choosing the rows to label next."""

import numpy as np
import pytest

from svmd import Client
from tests.support.live import problem

X = np.random.default_rng(0).normal(size=(60, 2)).round(2).tolist()
TWO = [int(a + b / 2 > 0) for a, b in X]
THREE = [int(a > 0) + int(a > 0 and b > 0) for a, b in X]


@pytest.fixture(scope="module")
def dataset(server):
    return server.http.post("/datasets", json={"X": X, "y": TWO}).json()["id"]


@pytest.mark.parametrize(
    "options",
    [{"y": TWO, "miss_cost": 9}, {"y": THREE}, {"y": THREE, "multiclass": "ovr"}, {"task": "anomaly"}],
)
def test_the_least_sure_rows_are_those_nearest_the_boundary(server, dataset, options):
    model_id = server.train({"X": X}, **options)["id"]
    reply = server.http.post("/predict", json={"model_id": model_id, "dataset_id": dataset, "least_sure": 5})
    sent = server.predict(model_id, X, least_sure=5)
    assert reply.json() == sent
    rows = np.argsort(sent["distances"])[:5].tolist()
    assert sent["least_sure"] == [
        {"row": row, "prediction": sent["predictions"][row], "distance": sent["distances"][row]}
        for row in rows
    ]


def test_a_model_without_distances_ranks_by_its_closest_rival(server):
    model_id = server.train({"X": X, "y": THREE}, kernel="sigmoid")["id"]
    reply = server.predict(model_id, X, least_sure=1000, include_pairs=True)
    assert set(reply["distances"]) == {None}
    f, rows = np.array(reply["pair_decision_values"]), [each["row"] for each in reply["least_sure"]]
    margins = np.array([-f[:, [0, 1]], f[:, [0, 2]] * [1, -1], f[:, [1, 2]]]).min(axis=2)
    assert sorted(rows) == list(range(len(X)))
    assert (np.diff(np.abs(margins[reply["predictions"], range(len(X))])[rows]) >= 0).all()


def test_refusals(server, dataset):
    model_id = server.train({"X": X, "y": [a for a, _ in X]}, task="regression")["id"]
    for body, status, code, field in [
        ({"dataset_id": dataset, "least_sure": 3}, 422, "wrong_task", "least_sure"),
        ({"dataset_id": "absent"}, 404, "dataset_not_found", "dataset_id"),
        ({"dataset_id": dataset, "X": X * 10}, 422, "option_does_not_apply", "dataset_id"),
        ({"dataset_id": dataset, "ids": ["a"]}, 422, "option_does_not_apply", "ids"),
    ]:
        response = server.http.post("/predict", json={"model_id": model_id} | body)
        assert problem(response, status, code)["field"] == field


def test_a_large_dataset_goes_to_a_helper_and_needs_a_full_key(launch):
    full, narrow = "f" * 32, "p" * 32
    server = launch(api_keys=full, predict_keys=narrow)
    server.listening()
    with Client(server.url, full) as client:
        model = client.train(b"a,y\n0,no\n1,no\n2,yes\n3,yes\n", target="y", kernel="linear")
        note = "n" * 100_000
        dataset = client.create_dataset(("a,note\n" + f"0,{note}\n" * 200 + "1.5,x\n").encode())
        assert client.predict(model, dataset, least_sure=1).least_sure[0].row == 200
    body, key = {"model_id": model.id, "dataset_id": dataset.id}, {"Authorization": f"Bearer {narrow}"}
    problem(server.http.post("/predict", json=body, headers=key), 403, "predict_only_key")
