"""Watching a model in use, retraining it, and comparing the new version with production."""

import numpy as np
import pytest
from playwright.sync_api import expect

from svmd.app.models.log.tables import log_rows
from tests.system.console.steps import fits_sideways, open_tab, press, shown_model, upload

SIZE = "<i>size"
ANSWERS = {
    "classification": lambda size, centre: "big" if size > centre else "small",
    "regression": lambda size, _: round(3 * size, 2),
    "anomaly": lambda size, centre: "anomaly" if abs(size - centre) > 1.3 else "normal",
}


def rows(task, centre, seed):
    sizes = np.random.default_rng(seed).normal(centre, 1, 80).round(3).tolist()
    return [{SIZE: size, "answer": ANSWERS[task](size, centre)} for size in sizes]


def as_file(records):
    lines = [records[0], *(row.values() for row in records)]
    return upload("new.csv", "".join(",".join(map(str, line)) + "\n" for line in lines))


def retrain(page, server, model):
    press(page, "Retrain")
    page.wait_for_url(lambda url: model["id"] not in url)
    return shown_model(page, server)


@pytest.mark.parametrize(
    ("task", "score"), [("classification", "Accuracy"), ("regression", "R²"), ("anomaly", "AUC")]
)
def test_a_model_drifts_is_retrained_on_its_log_and_is_beaten(open_page, server, task, score):
    page = open_page(server, viewport={"width": 360, "height": 740})
    name, later = f"watched-{task}", rows(task, 16, seed=1)
    dataset = server.http.post("/datasets", json={"records": rows(task, 10, seed=0)}).json()["id"]
    columns = {"ignore": ["answer"]} if task == "anomaly" else {"target": "answer"}
    model = server.train({"dataset_id": dataset}, task=task, folds=2, name=name, **columns)
    server.http.put(f"/models/{name}/aliases/production").raise_for_status()
    page.goto(f"/#/models/{model['id']}/compare")
    expect(page.get_by_role("heading", name="Nothing to compare with yet")).to_be_visible()
    expect(page.get_by_role("tab", name="Threshold")).to_have_count(int(task == "classification"))

    open_tab(page, "Monitor")
    live, check = (page.get_by_role("region", name=title) for title in ("In use", "Check a file for drift"))
    expect(live).to_contain_text("has logged no predictions yet")
    for records, verdict in (
        (rows(task, 10, seed=2), "No drift was found in 80"),
        (later, f"{SIZE} drifted"),
    ):
        check.get_by_label("Drop a file to check").set_input_files(as_file(records))
        press(check, "Check for drift")
        expect(check).to_contain_text(verdict)

    ids = [f"row-{at}" for at in range(len(later))]
    server.predict_records(name, [{SIZE: row[SIZE]} for row in later], ids=ids)
    press(live, "Refresh")
    expect(live).to_contain_text("No true answers have come in yet")
    expect(live).to_contain_text("1 of 1 column drifted, in 80 rows")
    labels = [row["answer"] for row in later]
    server.http.post("/feedback", json={"model_id": name, "ids": ids, "labels": labels}).raise_for_status()
    live.get_by_label("Period").select_option(label="The last 24 hours")
    expect(live.get_by_role("region", name="Live scores")).to_contain_text(score)
    assert fits_sideways(page)

    open_tab(page, "Retrain")
    expect(page.get_by_label("Its logged rows")).to_be_checked()
    fresh = retrain(page, server, model)
    assert (fresh["version"], fresh["n_rows"], fresh["features"]) == (2, 80, [SIZE])
    panel = open_tab(page, "Compare")
    newest = rows(task, 16, seed=3)
    if task == "anomaly":
        newest += [row | {"answer": "anomaly"} for row in rows(task, 10, seed=5)]
        panel.get_by_label("Column that marks anomalies").fill("answer")
    panel.get_by_label("Drop a file to compare on").set_input_files(as_file(newest))
    press(panel, "Compare")
    expect(panel).to_contain_text(f"This version is better than {name}@1 (production).")
    expect(panel).to_contain_text(f"{score} is ")
    expect(panel).to_contain_text("with 95% confidence it is between")
    assert fits_sideways(page)

    page.goto(f"/#/models/{model['id']}/retrain")
    page.get_by_label("The rows that it was trained on").check()
    page.get_by_label("A new file").check()
    page.get_by_label("Drop a file to train on").set_input_files(as_file(rows(task, 16, seed=4)))
    joined = retrain(page, server, model)
    assert (joined["n_rows"], joined["dataset_ids"][0], joined["features"]) == (240, dataset, [SIZE])
    assert server.get(f"/models/{name}@production")["id"] == model["id"]


def test_a_wrong_file_is_explained_and_not_kept_and_an_older_version_loses(page, server):
    first = server.train({"records": rows("regression", 10, seed=0)}, task="regression", target="answer")
    n_datasets = server.get("/datasets")["total"]
    page.goto(f"/#/models/{first['id']}/retrain")
    expect(page.get_by_label("The rows that it was trained on")).to_be_disabled()
    expect(page.get_by_label("Its logged rows")).to_be_disabled()
    file = page.get_by_label("Drop a file to train on")
    file.set_input_files(upload("other.csv", "a,b\n1,2\n3,4\n5,7\n"))
    press(page, "Retrain")
    problem = page.get_by_role("tabpanel").locator(".problem:not(:empty)")
    expect(problem).to_contain_text("answer")
    expect(problem).not_to_contain_text("null")
    assert server.get("/datasets")["total"] == n_datasets
    file.set_input_files(as_file(rows("regression", 16, seed=1)))
    second = retrain(page, server, first)

    page.goto(f"/#/models/{first['id']}/compare")
    page.get_by_label("Compare with", exact=True).select_option(second["id"])
    page.get_by_label("Judge by").select_option("mae")
    page.get_by_label("Drop a file to compare on").set_input_files(as_file(rows("regression", 16, seed=2)))
    press(page, "Compare")
    panel = page.get_by_role("tabpanel")
    expect(panel).to_contain_text("This version is worse than")
    expect(panel).to_contain_text("worse, on 80 rows.")


def test_an_imported_model_of_three_classes_says_what_it_lacks_and_shows_its_history(page, server):
    trained = server.train({"X": [[at] for at in range(30)], "y": [at // 10 for at in range(30)]})
    exported = server.http.get(f"/models/{trained['id']}/export?format=libsvm").content
    model_id = server.upload("/models/import", exported).json()["id"]
    server.predict(model_id, [[1], [25]], ids=["old", "new"])
    feedback = {"model_id": model_id, "ids": ["old", "new"], "labels": [0, 1]}
    server.http.post("/feedback", json=feedback).raise_for_status()
    earlier = "datetime(predicted_at, '-20 days') || '.000000'"  # SQLite compares times as text
    server.sql(f"UPDATE {log_rows.name} SET predicted_at = {earlier} WHERE id = 'old'")
    page.goto(f"/#/models/{model_id}/threshold")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Overview")
    expect(page.get_by_role("tab", name="Threshold")).to_have_count(0)
    panel = open_tab(page, "Monitor")
    expect(panel).to_contain_text("no training rows to compare with")
    accuracies = panel.get_by_role("region", name="Over time").locator("td:nth-child(4)")
    expect(accuracies).to_have_text(["0.0%", "100.0%"])
    panel.get_by_label("Period").select_option(label="The last 7 days")
    expect(panel.get_by_role("definition")).to_have_text(["1", "1"])
