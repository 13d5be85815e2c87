"""A job's page: progress, cancelling, failure and a comparison."""

import re

from playwright.sync_api import expect

from tests.support.live import endless
from tests.system.console.steps import PETS, fits_sideways, press, preview, shown_model, unfold_options

RINGS = "x,y,ring\n" + "".join(f"{x},{y},{x * x + y * y < 8}\n" for x in range(-4, 5) for y in range(-4, 5))


def test_jobs_are_followed_and_cancelled(page, server):
    blocking = server.submit(endless(C=1, tol=1e-3, algorithm="adaboost", rounds=5000, depth=8))
    try:
        preview(page, "waiting.csv", RINGS, target="ring")
        press(page, "Train")
        expect(page.get_by_text("Waiting for its turn")).to_be_visible()
        expect(page.get_by_text("Model waiting, predicting ring")).to_be_visible()
        press(page, "Cancel")
        expect(page.get_by_role("heading", name="Training was cancelled")).to_be_focused()
        page.goto("/#/?list=jobs")
        page.get_by_role("link", name="Training: waiting, predicting ring").click()
        page.evaluate("sessionStorage.clear()")  # as closing the tab does
        page.get_by_role("link", name="Back to the settings").click()
        expect(page.get_by_label("Column to predict")).to_have_value("ring")

        page.goto("/#/?list=jobs")
        page.get_by_role("row", name="Running").get_by_role("link").click()
        expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"0\.\d"))
        press(page, "Cancel")
        expect(page.get_by_role("heading", name="Training was cancelled")).to_be_focused()
        assert [job["status"] for job in server.get("/jobs", limit=2)["items"]] == ["cancelled"] * 2
    finally:
        server.http.post(f"/jobs/{blocking}/cancel")


def test_a_long_fit_shows_its_forecast(page, server):
    body = endless(C=1, tol=1e-3, folds=200)
    dataset = server.http.post("/datasets", json={"X": body.pop("X"), "y": body.pop("y")}).json()
    job_id = server.submit(body | {"dataset_id": dataset["id"], "target": "y"})
    try:
        page.goto(f"/#/jobs/{job_id}")
        advice = re.compile(r"should take about \d.*“Landmarks” set to 1000")
        expect(page.get_by_role("list", name="Warnings")).to_have_text(advice)
        press(page, "Stop and use landmarks")
        expect(landmarks := page.get_by_label("Landmarks")).to_have_value("1000")
        expect(page.get_by_label("Folds")).to_have_value("200")
        assert server.get(f"/jobs/{job_id}")["status"] == "cancelled"

        landmarks.clear()
        landmarks.blur()
        press(page, "Use 1,000 landmarks")
        expect(landmarks).to_have_value("1000")
    finally:
        server.http.post(f"/jobs/{job_id}/cancel")


def test_a_failed_job_says_why_and_keeps_the_settings(page, server):
    preview(page, "failing.csv", RINGS, target="ring")
    page.get_by_label("Read y as").select_option("Category")
    unfold_options(page)
    page.get_by_label("Kernel").select_option("Polynomial")
    page.get_by_label("Gamma").fill("1e200")
    press(page, "Train")
    expect(page.get_by_role("heading", name="Training failed")).to_be_focused()
    detail = server.get("/jobs")["items"][0]["error"]["detail"]
    expect(page.get_by_role("alert")).to_have_text(detail)

    page.evaluate("sessionStorage.clear()")
    page.get_by_role("link", name="Back to the settings").click()
    expect(page.get_by_role("region", name="Training")).to_contain_text(detail)
    page.get_by_label("Gamma").clear()
    press(page, "Train")
    model = shown_model(page, server)
    assert (model["parameters"]["kernel"], model["columns"][1]["kind"]) == ("poly", "categorical")
    page.go_back()
    expect(page.get_by_label("Kernel")).to_have_value("poly")
    expect(page.get_by_label("Gamma")).to_have_value("")


def test_the_settings_of_several_datasets_come_back_with_all_of_them(page, server):
    ids = [server.upload("/datasets/file", RINGS).json()["id"] for _ in range(2)]
    job_id = server.submit({"dataset_ids": ids, "target": "ring", "kernel": "poly", "gamma": 1e200})
    page.goto(f"/#/jobs/{job_id}")
    page.get_by_role("link", name="Back to the settings").click()
    expect(both := page.get_by_label("Use all 2 datasets")).to_be_checked()
    page.get_by_label("Gamma").clear()
    press(page, "Train")
    assert shown_model(page, server)["dataset_ids"] == ids

    page.get_by_role("link", name="Change the settings").click()
    both.uncheck()
    press(page, "Train")
    assert shown_model(page, server)["dataset_ids"] == ids[:1]


def test_families_are_ranked_and_the_best_is_trained_in_one_click(open_page, server):
    page = open_page(server, viewport={"width": 360, "height": 640})
    preview(page, "rings.csv", RINGS, target="ring")
    unfold_options(page)
    families = page.get_by_role("group", name="Families to compare")
    expect(families.get_by_role("checkbox", checked=True)).to_have_count(10)
    press(families, "Untick all")
    for title in ("SVM", "Logistic regression", "Naive Bayes"):
        families.get_by_label(title).check()
    page.get_by_label("Folds").fill("2")
    page.get_by_label("Give probabilities").check()
    page.get_by_label("Balance the classes").check()
    press(page, "Compare model families")

    rows = page.get_by_role("region", name="Ranking").locator("tbody tr")
    expect(rows).to_have_count(3)
    comparison = server.get("/jobs")["items"][0]["comparison"]
    scores = [family["scores"]["accuracy"] for family in comparison["families"]]
    expect(rows).to_contain_text([f"{score:.1%}" for score in scores])
    expect(page.locator(".callout")).to_contain_text(f"The SVM came first, with accuracy {scores[0]:.1%}")
    expect(page.get_by_role("columnheader", name="Chance of best")).to_be_in_viewport(ratio=1)
    dots = [dot.bounding_box()["x"] for dot in rows.locator(".track b").all()]
    assert dots[0] >= dots[1] >= dots[2] < dots[0]
    assert fits_sideways(page)

    press(page, "Train this model")
    model = shown_model(page, server)
    assert (model["name"], model["algorithm"], model["validation"]["folds"]) == ("rings", "svm", 2)
    assert model["parameters"]["C"] == comparison["train_request"]["C"]
    assert (model["request"]["probability"], model["request"]["class_weight"]) == (True, "balanced")

    page.go_back()
    page.get_by_role("link", name="Back to the settings").click()
    expect(families.get_by_role("checkbox", checked=True)).to_have_count(3)
    expect(page.get_by_label("Give probabilities")).to_be_checked()


def test_a_comparison_of_rows_that_were_not_stored_shows_its_request(page, server):
    options = {"target": "kind", "families": "logistic_regression", "folds": 2, "metric": "log_loss"}
    job = server.upload("/compare/file?wait=100", PETS, **options).json()
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.get_by_role("columnheader", name="Log loss")).to_be_visible()
    expect(page.locator("pre")).to_contain_text('"algorithm": "logistic_regression"')


def test_a_tie_is_called_a_tie(page, server):
    apart = "x,kind\n" + "".join(f"{n % 2 * 100 + n / 10},{'ab'[n % 2]}\n" for n in range(20))
    options = {"target": "kind", "families": "logistic_regression,naive_bayes", "folds": 2}
    job = server.upload("/compare/file?wait=100", apart, **options).json()
    page.goto(f"/#/jobs/{job['id']}")
    tie = re.compile(r"^[\w ]+ and [\w ]+ tie for first, with accuracy 100\.0%\.$")
    expect(page.locator(".callout")).to_have_text(tie)
    expect(page.locator("td.rank")).to_have_text(["=1", "=1"])
