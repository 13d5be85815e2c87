import numpy as np

from svmd.app.prediction.counters import MAX_MODELS, ModelLabels, PredictionCounters
from tests.support.live import ROOT
from tests.support.metrics import scrape, value


def test_requests_are_counted_and_timed_by_route(server):
    route = {"method": "GET", "route": "/jobs/{job_id}"}
    before = value(server, "svmd_http_requests_total", status="404", **route) or 0
    for number in range(3):
        server.http.get(f"/jobs/absent{number}")
    assert value(server, "svmd_http_requests_total", status="404", **route) == before + 3
    timed = value(server, "svmd_http_request_duration_seconds_count", **route)
    assert timed == value(server, "svmd_http_requests_total", **route)
    assert value(server, "svmd_http_request_duration_seconds_sum", **route) > 0


def test_no_request_invents_a_label(server):
    def series_after(word, method):
        for path in (f"/{word}", f"/models/{word}", f"/static-offline-docs/{word}", f"/jobs?{word}=1"):
            server.http.get(path)
            server.http.request(method, path)
        server.http.get("/models", headers={"Host": word})
        server.http.post("/predict", json={"model_id": word, "X": [[1]]})
        return {(each.name, *each.labels.values()) for each in scrape(server)}

    scrape(server)
    assert series_after("first", "PROPFIND") == series_after("second", "MKCOL")


def test_the_share_inside_the_margin_is_that_of_the_replies(server):
    model = server.train(kernel="linear", name="watched")
    labels = {"model_id": model["id"], "name": "watched", "version": "1"}
    inside = server.predict("watched", [[1.5, 1.5], [9, 9], [-9, -9]])["inside_margin"]
    rows = server.predict_file("watched", "0 1:1.4 2:1.4\n0 1:8 2:8\n", format="libsvm")
    assert [*inside, *(row["inside_margin"] == "true" for row in rows)] == [True, False, False, True, False]
    assert value(server, "svmd_predicted_rows_total", **labels) == 5
    assert value(server, "svmd_inside_margin_rows_total", **labels) == 2
    assert value(server, "svmd_inside_margin_ratio", **labels) == 0.4


def test_the_models_that_predicted_last_are_kept():
    counters, busy = PredictionCounters(), ModelLabels("busy", "", "")
    for number in range(3 * MAX_MODELS):
        counters.add(ModelLabels(str(number), "", ""), 1, np.array([True]))
        counters.add(busy, 2, np.array([True, False]))
    assert len(counters.counts()) == MAX_MODELS
    assert counters.counts()[busy] == (6 * MAX_MODELS, 3 * MAX_MODELS)


def test_the_manual_names_every_metric(server):
    server.predict(server.train()["id"], [[0, 0]])
    manual = (ROOT / "docs" / "reference" / "metrics.md").read_text()
    names = [
        line.split()[2] for line in server.http.get("/metrics").text.splitlines() if "# TYPE svmd" in line
    ]
    assert len(names) > 10
    assert [name for name in names if f"`{name}`" not in manual] == []
