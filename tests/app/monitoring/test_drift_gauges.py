import numpy as np

from svmd.app.monitoring.drift import MAX_COLUMNS
from tests.support.live import eventually
from tests.support.logged import serve
from tests.support.metrics import scrape, value

ODD_NAME = 'a"} 1\\n\\'


def test_the_drift_of_logged_rows_is_a_gauge_until_the_model_goes(launch):
    server, random = launch().ready(), np.random.default_rng(0)
    names = [ODD_NAME, *(f"c{number}" for number in range(MAX_COLUMNS + 5))]
    X = random.normal(size=(600, len(names))).round(3)
    model = server.train({"X": X[:300].tolist(), "y": [0, 1] * 150, "feature_names": names})
    assert value(server, "svmd_drifted") is None

    serve(server, model["id"], X=X[300:].tolist())
    eventually(lambda: value(server, "svmd_drift_rows", model_id=model["id"]) == 300)
    assert value(server, "svmd_drifted") == 0

    X[:, 0] += 5
    serve(server, model["id"], "shifted", X=X.tolist())
    eventually(lambda: value(server, "svmd_drifted") == 1)
    distances = {
        each.labels["column"]: each.value for each in scrape(server) if each.name == "svmd_drift_distance"
    }
    assert (len(distances), max(distances, key=distances.get)) == (MAX_COLUMNS, ODD_NAME)

    server.http.delete(f"/models/{model['id']}")
    eventually(lambda: value(server, "svmd_drifted") is None)
