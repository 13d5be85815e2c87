"""Sends labels to a server, and reads its prediction log."""

from svmd.app.db.database import connect
from svmd.app.models.log import reading
from tests.support.live import eventually
from tests.support.metrics import value


def feedback(server, model_id, ids, labels, **options):
    response = server.http.post(
        "/feedback", json={"model_id": model_id, "ids": ids, "labels": labels} | options
    )
    assert response.status_code == 200, response.text
    return response.json()


def erase(server, ids, **options):
    response = server.http.post("/log/erase", json={"ids": ids} | options)
    assert response.status_code == 200, response.text
    return response.json()


def stored(server, reference):
    engine = connect(server.database_url)
    try:
        with engine.connect() as connection:
            return reading.read(connection, [model.id for model in reading.covered(connection, reference)])
    finally:
        engine.dispose()


def logged(server, reference):
    """Once the server has written its buffer."""
    eventually(lambda: value(server, "svmd_log_buffer_bytes") == 0)
    return stored(server, reference)


def labels_by_id(server, reference):
    rows = logged(server, reference)
    return dict(zip(rows.ids, rows.labels, strict=True))


def serve(server, model_id, prefix="row", **rows):
    """Predicts `X` or `records` with ids, and gives those and the reply."""
    ids = [f"{prefix}{number}" for number in range(len(rows.get("X") or rows["records"]))]
    response = server.http.post("/predict", json={"model_id": model_id, "ids": ids, **rows})
    assert response.status_code == 200, response.text
    return ids, response.json()
