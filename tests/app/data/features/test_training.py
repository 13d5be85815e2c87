"""Training and predicting on dense and sparse features, through a live server."""

import pytest

from tests.support.live import problem

NOTES = {"spam": "win a free prize now", "ham": "see you at lunch today"}
RECORDS = [
    {"note": f"{note} {'again ' * row}", "town": ["Oslo", "Lima"][row % 2], "size": row / 2, "kind": kind}
    for row in range(8)
    for kind, note in NOTES.items()
]
LIBSVM = "".join(f"{label} 1:{row / 9} {2 + label}:5 4:1\n" for row in range(1, 7) for label in (0, 1))


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_a_model_with_text_predicts_a_record(server, kernel):
    model = server.train({"records": RECORDS, "target": "kind", "text": ["note"], "kernel": kernel, "C": 10})
    records = [{"note": "WIN a FREE prize!", "town": "Pune", "size": None}]
    reply = server.http.post("/predict", json={"model_id": model["id"], "records": records}).json()
    assert reply["predictions"] == ["spam"]
    assert {warning["code"] for warning in reply["warnings"]} == {"values_imputed", "unseen_category"}
    refused = server.http.post("/predict", json={"model_id": model["id"], "X": [[1, 2, 3]]})
    problem(refused, 422, "records_required")


@pytest.mark.parametrize("scale", ["auto", "standard", "minmax"])
def test_a_libsvm_model_is_sparse_and_takes_rows_without_the_first_and_last_feature(server, scale):
    job = server.http.post("/train/file?wait=100", files={"file": LIBSVM}, data={"scale": scale, "folds": 2})
    model = job.json()["model"]
    assert server.get(f"/models/{model['id']}/support-vectors")["items"][0]["indices"]
    reply = server.http.post(
        "/predict/file", files={"file": "0 3:5\n0 2:5\n"}, data={"model_id": model["id"]}
    )
    header, *rows = (line.split(",") for line in reply.text.splitlines())
    assert [row[header.index("prediction")] for row in rows] == ["1", "0"]
    assert server.predict(model["id"], [[0.5, 0, 5, 1]])["predictions"] == [1]


def test_training_past_the_limit_on_cells_is_refused(launch):
    server = launch(max_prepared_cells=60).ready()
    body = {"records": RECORDS, "target": "kind", "text": ["note"]}
    problem(server.http.post("/train?wait=100", json=body), 422, "too_many_cells")
