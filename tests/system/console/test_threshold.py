"""Choosing a point of the precision and recall curve, and training a version at it."""

import numpy as np
import pytest
from playwright.sync_api import expect

from svmd.app.learning.decisions.curve import curve
from svmd.app.learning.decisions.rules import MinRecall
from tests.system.console.steps import fits_sideways, open_tab, press, shown_model, upload

BAD, GOOD = "<b>bad</b>", "good"
TRAIN = "Train a version with this threshold"
TUNED = {"tune": True, "C_grid": [1, 10], "gamma_grid": [0.5]}


def loans():
    random = np.random.default_rng(0)
    bad = np.arange(150) % 3 == 0
    X = random.normal(size=(150, 2)) + bad[:, None]
    rows = (f"{a:.3f},{b:.3f},{BAD if is_bad else GOOD}\n" for (a, b), is_bad in zip(X, bad, strict=True))
    return "debt,late,outcome\n" + "".join(rows)


def counts(page, column):
    """Found, missed, false alarms and rightly left alone, in the column Now (2) or Chosen (3)."""
    cells = page.get_by_role("region", name="Counts at the threshold").locator(f"td:nth-child({column})")
    expect(cells).to_have_count(4)
    return list(map(int, cells.all_inner_texts()))


def train(page, server, action=TRAIN):
    earlier = page.url.partition("#/models/")[2].partition("/")[0]
    press(page, action)
    page.wait_for_url(lambda url: earlier not in url)
    model = shown_model(page, server)
    assert model["like"] == earlier
    open_tab(page, "Threshold")
    return model


def test_the_service_would_choose_every_stop_of_either_class(page):
    page.goto("/#/")
    random = np.random.default_rng(0)
    for n_rows, decimals in ((12, 0), (60, 1), (300, 6), (3000, 6)):
        y = (np.arange(n_rows) % 3 == 0).astype(np.intp)
        values = (random.normal(size=n_rows) + y).round(decimals)
        own, wanted = curve(y, values, 1), int(y.sum())
        points = [
            {"found": found, "missed": wanted - found, "alarms": alarms, "passed": n_rows - wanted - alarms}
            | {"recall": found / wanted, "precision": found / (found + alarms)}
            for found, alarms in zip(own.hits.tolist(), own.false_alarms.tolist(), strict=True)
        ]
        by_class = page.evaluate(
            """async (points) => {
              const { mirrored, stopsOf } = await import("./console/model/curve.js");
              return [mirrored({ positive: 1, points, present: points[0] }).points, points].map(stopsOf);
            }""",
            points,
        )
        for positive, stops in enumerate(by_class):
            served = curve(y, values, positive)
            at = [MinRecall(stop["minRecall"], positive).choose(served) for stop in stops]
            assert served.hits[at].tolist() == [stop["found"] for stop in stops]
            assert served.false_alarms[at].tolist() == [stop["alarms"] for stop in stops]
            assert stops[-1]["recall"] == 1


def test_a_version_lands_on_the_point_chosen_by_mouse_and_keyboard(page, server):
    dataset = server.upload("/datasets/file", loans()).json()["id"]
    model = server.train({"dataset_id": dataset}, target="outcome", folds=3, name="loans")
    page.goto(f"/#/models/{model['id']}/threshold")
    page.get_by_label("Class to find").select_option(label=BAD)
    assert counts(page, 2) == np.ravel(model["validation"]["confusion_matrix"]).tolist()
    expect(page.get_by_role("tabpanel")).to_contain_text(f"of the rows that are {BAD} are found")

    plot = page.locator(".plot")
    plot.hover(position={"x": 5, "y": 50})
    page.mouse.down()
    strict, box = counts(page, 3), plot.bounding_box()
    page.mouse.move(box["x"] + box["width"] + 20, box["y"] + 50)
    page.mouse.up()
    lenient = counts(page, 3)
    assert lenient[1] == 0 < strict[1]
    page.get_by_role("slider").press("ArrowLeft")
    page.get_by_role("slider").press("ArrowLeft")
    chosen = counts(page, 3)
    assert strict[0] < chosen[0] < lenient[0]
    assert chosen[2] < lenient[2]

    made = train(page, server)
    assert (made["dataset_ids"], made["decision"]["positive_class"]) == ([dataset], BAD)
    assert counts(page, 2) == counts(page, 3) == chosen


@pytest.mark.parametrize(
    ("options", "of_good", "of_bad"),
    [
        ({}, None, None),
        (TUNED | {"outer_folds": 2}, "on different folds", "on different folds"),
        (TUNED | {"metric": "f1"}, None, "tuned afresh for this class"),
        ({"algorithm": "adaboost", "rounds": 1}, "few distinct scores", "few distinct scores"),
    ],
)
def test_a_warning_says_when_the_new_version_s_counts_may_differ(page, server, options, of_good, of_bad):
    dataset = server.upload("/datasets/file", loans()).json()["id"]
    model = server.train({"dataset_id": dataset}, target="outcome", folds=2, **options)
    page.goto(f"/#/models/{model['id']}/threshold")
    for label, cause in ((GOOD, of_good), (BAD, of_bad)):
        page.get_by_label("Class to find").select_option(label=label)
        warning = page.get_by_text("its counts may differ")
        if cause:
            expect(warning).to_contain_text(cause)
        else:
            expect(warning).to_have_count(0)


def test_a_phone_user_supplies_the_rows_for_a_curve_and_taps_a_point(open_page, server):
    page = open_page(server, viewport={"width": 360, "height": 740}, has_touch=True)
    model = server.train_file(loans(), target="outcome")
    page.goto(f"/#/models/{model['id']}/threshold")
    expect(page.get_by_role("heading", name="This model has no curve")).to_be_visible()
    expect(page.get_by_text("are not stored here")).to_be_visible()
    page.get_by_label("Drop the file that it was trained on").set_input_files(upload("loans.csv", loans()))
    curved = train(page, server, "Train a version with a curve")

    server.http.delete(f"/datasets/{curved['dataset_ids'][0]}").raise_for_status()
    page.reload()
    expect(page.get_by_text("has been deleted")).to_be_visible()
    before = counts(page, 3)
    page.locator(".plot").tap(position={"x": 60, "y": 50})
    chosen = counts(page, 3)
    assert chosen[0] < before[0]
    assert fits_sideways(page)
    page.get_by_label("Drop the file that it was trained on").set_input_files(upload("loans.csv", loans()))
    train(page, server)
    assert counts(page, 2) == chosen
