import numpy as np

from svmd.app.prediction.counters import MAX_CLASSES, MAX_MODELS, ModelLabels, PredictionCounters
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


def by_class(server, metric, model):
    found = (
        each for each in scrape(server) if each.name == metric and each.labels["model_id"] == model["id"]
    )
    return [(each.labels["class"], each.value) for each in found]


def test_each_class_has_its_share_and_its_label_stays_text(server):
    long = "x" * 300
    labels = ['a"} 1\nsvmd_up{b="\\', f"{long}1", f"{long}2"]
    model = server.train({"X": [[0], [1], [10], [11], [20], [21]], "y": sorted(labels * 2)}, kernel="linear")
    server.predict(model["id"], [[0], [0], [20]])
    server.predict(model["id"], [[0]])
    shown = [labels[0], long[:100], f"{long[:100]} #2"]
    assert by_class(server, "svmd_predicted_class_rows_total", model) == [*zip(shown, [3, 0, 1], strict=True)]
    assert by_class(server, "svmd_predicted_class_ratio", model) == [
        *zip(shown, [0.75, 0, 0.25], strict=True)
    ]


def test_many_classes_make_a_bounded_number_of_series(server):
    X, y = [[label] for label in range(60)], list(range(60))
    model = server.train({"X": X * 3, "y": y * 3}, kernel="linear")
    server.predict(model["id"], X)
    server.predict(model["id"], X[-1:])
    counts = by_class(server, "svmd_predicted_class_rows_total", model)
    assert counts == [*((str(label), 1) for label in range(MAX_CLASSES - 1)), ("(others)", 12)]


def test_the_models_that_predicted_last_are_kept():
    counters, busy = PredictionCounters(), ModelLabels("busy", "", "")
    for number in range(3 * MAX_MODELS):
        counters.add(ModelLabels(str(number), "", ""), np.zeros(1), np.array([True]))
        counters.add(busy, np.zeros(2), np.array([True, False]))
    assert len(counters.counts()) == MAX_MODELS
    assert counters.counts()[busy] == (6 * MAX_MODELS, 3 * MAX_MODELS, [])


def test_the_manual_names_every_metric(server):
    server.predict(server.train()["id"], [[0, 0]])
    manual = (ROOT / "docs" / "reference" / "metrics.md").read_text()
    names = [
        line.split()[2] for line in server.http.get("/metrics").text.splitlines() if "# TYPE svmd" in line
    ]
    assert len(names) > 10
    assert [name for name in names if f"`{name}`" not in manual] == []
