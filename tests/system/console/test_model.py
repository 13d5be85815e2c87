import csv
import json
import os
import re
import subprocess
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from svmd.app.models.exchange.schemas import EXAMPLE_MODEL
from tests.support.dependent import days, scans, table, walks
from tests.support.live import Server
from tests.system.console.steps import (
    expect_problem,
    fits_sideways,
    open_tab,
    press,
    shown_model,
    tab_to,
    upload,
    worded,
)

PHONE = {"width": 360, "height": 700}
SIZE = 'it\'s $(echo a) `echo b` "q" \\ !x'
COLOUR = "<img src=x onerror=alert(1)>"
RED, BLUE = "r'ed\nEND\n$HOME", "</main><b>blue</b>\u202e"
SMALL, LARGE = "<i>small</i>", "<script>large</script>"
ODD = [
    {SIZE: n + 0.5, COLOUR: RED if n % 3 else BLUE, "__proto__": n % 4, "label": LARGE if n > 24 else SMALL}
    for n in range(40)
]
SPARSE = "".join(f"{n % 2} {1 + n % 2}:1 {100 * n + 3}:0.5\n" for n in range(40))
SIZES = [{"size": n + 0.5, "label": "large" if n > 24 else "small"} for n in range(40)]


def clusters(classes, width=3):
    y = np.arange(10 * classes) % classes
    return {
        "X": (np.random.default_rng(0).normal(size=(len(y), width)) + y[:, None]).tolist(),
        "y": y.tolist(),
    }


def texts():
    rows = [{"note": f"{'win cash' if n % 2 else 'see you'} now {n}", "label": n % 2 == 1} for n in range(30)]
    return {"records": rows, "target": "label", "text": ["note"]}


KINDS = {
    "wide matrix": lambda server: server.train(clusters(2, width=80)),
    "many classes": lambda server: server.train(clusters(12), folds=2, probability=True),
    "text": lambda server: server.train(texts(), kernel="linear"),
    "sparse": lambda server: server.train_file(SPARSE, format="libsvm", kernel="linear"),
    "adaboost": lambda server: server.train(clusters(2), algorithm="adaboost", rounds=5),
    "logistic": lambda server: server.train(clusters(2), algorithm="logistic_regression"),
    "tuned": lambda server: server.train(clusters(2), tune=True, C_grid=[1, 10], gamma_grid=[0.1]),
    "imported": lambda server: server.upload("/models/import", EXAMPLE_MODEL).json(),
    "odd names": lambda server: server.train({"records": ODD}, target="label", name="n" * 64),
}


@pytest.fixture(scope="module")
def sizes(server):
    return server.train({"records": SIZES}, target="label", kernel="linear", folds=2)


def paste(page, shell="bash", **variables):
    """Runs the page's command, and gives the label that it predicts."""
    command = page.get_by_role("region", name="curl command").text_content()
    env = {"PATH": os.environ["PATH"], **variables}
    printed = subprocess.run(shell, input=command, env=env, capture_output=True, text=True, check=True).stdout
    if "/predict/file" in command:
        return next(csv.DictReader(printed.splitlines()))["prediction"]
    reply = json.loads(printed)
    assert reply["warnings"] == []  # a mangled category would be an unseen one
    (label,) = reply["predictions"]
    return label if isinstance(label, str) else json.dumps(label)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_shows_and_predicts_on_a_phone(open_page, server, kind):
    model = KINDS[kind](server)
    page = open_page(server, viewport=PHONE)
    page.goto(f"/#/models/{model['id']}")
    assessment = server.get(f"/models/{model['id']}/diagnostics")["assessment"]
    expect(page.get_by_role("heading", name="How it was trained", include_hidden=True)).to_be_attached()
    expect(page.get_by_text(assessment["headline"])).to_have_count(1)
    expect(page.locator(f".verdict.{assessment['level']}")).to_contain_text(
        worded(page, assessment["advice"])
    )
    if kind != "imported":
        expect(page.locator("#margins svg").first).to_be_visible()
    assert fits_sideways(page)

    open_tab(page, "Try a row")
    expect(page.locator(".prediction")).to_be_visible()
    assert paste(page) == page.locator(".prediction").text_content()
    for tab in ("Try a row", "Files", "Versions", "Export"):
        open_tab(page, tab)
        expect(page.get_by_role("tabpanel").get_by_role("heading").first).to_be_visible()
        assert fits_sideways(page), tab
    expect(page.locator("main :is(img, script), main b:text-is('blue')")).to_have_count(0)


def test_a_row_is_tried_and_flipped_by_keyboard(page, sizes):
    page.goto(f"/#/models/{sizes['id']}")
    tab_to(page, page.get_by_role("tab", name="Overview"))
    page.keyboard.press("ArrowRight")
    size, prediction = page.get_by_label("size"), page.locator(".prediction")
    expect(size).to_have_value("19.5")
    expect(prediction).to_have_text("small")
    tab_to(page, size)
    page.keyboard.type("tall\n")
    expect_problem(size, "'tall' is not a number")
    size.fill("39")
    page.keyboard.press("Enter")
    expect(prediction).to_have_text("large")
    tab_to(page, page.get_by_role("button", name="Try this change"))
    page.keyboard.press("Enter")
    expect(prediction).to_have_text("small")
    assert 20 < float(size.input_value()) < 30
    assert page.url.endswith("/try")


def test_a_row_takes_the_files_own_spellings_and_copy_follows_each_edit(open_page, server):
    towns = ["Oslo", "Rome"] * 99 + ["Bath"]
    rows = "".join(f'"${20 * n:,}.00",{town},{"high" if n > 99 else "low"}\n' for n, town in enumerate(towns))
    model = server.train_file(f"income,town,label\n{rows}", target="label", kernel="linear")
    page = open_page(server, permissions=["clipboard-read"])
    page.goto(f"/#/models/{model['id']}/try")
    expect(page.locator(".prediction")).to_be_visible()
    page.get_by_label("income").fill("$3,200.00")
    page.get_by_label("town").select_option(label="Another value…")
    page.get_by_label("Another value of town").fill("Bath")
    press(page, "Copy")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert '"income": "$3,200.00"' in copied
    assert '"town": "Bath"' in copied
    assert paste(page) == "high"
    for income, label in (("$3,200.00", "high"), ("$1,200.00", "low")):
        page.get_by_label("income").fill(income)
        press(page, "Predict")
        expect(page.locator(".answer:not(.stale) .prediction")).to_have_text(label)
    expect(page.get_by_role("list", name="Warnings")).to_have_count(0)


def test_a_search_reaches_any_of_thousands_of_features(page, server):
    page.goto(f"/#/models/{KINDS['sparse'](server)['id']}/try")
    expect(page.locator(".prediction")).to_be_visible()
    page.get_by_label("Find a column").fill("3903")
    page.get_by_label("Feature 3903").fill("0.25")
    page.get_by_label("Find a column").fill("")
    press(page, "Predict")
    expect(page.get_by_role("region", name="curl command")).to_contain_text("3903:0.25")


def test_with_a_key_the_charts_show_and_the_command_works_without_printing_it(open_page, tmp_path):
    key = "k" * 32
    with closing(Server(tmp_path, api_keys=key)) as server:
        server.ready().http.headers["Authorization"] = f"Bearer {key}"
        page = open_page(server)
        page.goto(f"/#/models/{server.train({'records': ODD}, target='label')['id']}")
        page.get_by_label("API key").fill(key)
        press(page, "Continue")
        expect(page.locator("#margins svg")).to_be_visible()
        open_tab(page, "Try a row")
        expect(page.locator(".prediction")).to_have_text(SMALL)
        assert paste(page, "sh", API_KEY=key) == SMALL
        page.get_by_label(SIZE).fill("39")
        page.get_by_label(COLOUR).select_option(BLUE)
        press(page, "Predict")
        expect(page.locator(".prediction")).to_have_text(LARGE)
        assert paste(page, API_KEY=key) == LARGE
        assert key not in page.content()


def test_a_file_is_scored_with_its_warnings(page, sizes):
    page.goto(f"/#/models/{sizes['id']}/files")
    file = page.get_by_label("Drop a file to score")
    file.set_input_files(upload("new.csv", "id,weight\na,1\nb,2\n"))
    press(page, "Score and download")
    expect_problem(file, "size")
    file.set_input_files(upload("new.csv", 'id,size\n"a\n""a""",1\nb,39\nc,\n'))
    with page.expect_download() as saved:
        press(page, "Score and download")
    assert saved.value.suggested_filename == "new-predictions.csv"
    rows = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    assert [row["prediction"] for row in rows] == ["small", "large", "small"]
    expect(page.get_by_role("list", name="Warnings")).to_contain_text("Gaps were filled")
    expect(page.locator(".result").first).to_contain_text("Scored 3 rows.")


def test_a_file_is_evaluated(page, sizes):
    page.goto(f"/#/models/{sizes['id']}/files")
    rows = "size,truth\n1,small\n2,small\n39,large\n38,small\n"
    page.get_by_label("Drop a file to evaluate").set_input_files(upload("known.csv", rows))
    press(page, "Evaluate")
    expect_problem(target := page.get_by_label("Column of answers"), "label")
    target.fill("truth")
    press(page, "Evaluate")
    expect(page.locator(".tiles div", has_text="right, of 4 rows")).to_contain_text("75.0%")
    expect(page.get_by_role("heading", name="Scores on known.csv")).to_be_visible()
    page.get_by_label("Drop a file to evaluate").set_input_files(upload("other.csv", rows))
    expect(page.locator(".result").last).to_be_empty()


def test_an_alias_is_set_moved_and_removed_and_a_version_deleted(page, server):
    first, _ = (server.train(name="promoted") for _ in range(2))
    page.goto("/#/models/promoted/versions")
    page.get_by_label("Alias", exact=True).fill("1st")
    press(page, "Set alias")
    expect_problem(page.get_by_label("Alias", exact=True), "Start with a letter")
    page.get_by_label("Alias", exact=True).fill("production")
    press(page, "Set alias")
    expect(page.locator(".aliases")).to_contain_text("production version 2")
    press(page, "Delete version 2")
    press(dialog := page.get_by_role("dialog"), "Delete")
    expect(dialog.get_by_role("alert")).to_contain_text("production")
    press(dialog, "Cancel")

    page.get_by_label("Points at").select_option(label="Version 1")
    press(page, "Set alias")
    expect(page.locator(".aliases")).to_contain_text("version 1, was 2")
    press(page, "Delete version 2")
    press(dialog, "Delete")
    expect(page).to_have_url(re.compile(first["id"]))
    expect(page.get_by_role("button", name="Delete version 2")).to_have_count(0)
    press(page, "Remove production")
    press(dialog, "Remove")
    expect(page.locator(".aliases")).to_have_count(0)
    assert server.get("/models", name="promoted")["items"] == [first]


def test_a_rollback_on_a_phone_says_so_and_stays_chosen(open_page, server):
    for _ in range(3):
        server.train({"records": SIZES}, target="label", kernel="linear", folds=2, name="rolled")
    for alias in ("production", "w" * 64):
        server.http.put(f"/models/rolled@3/aliases/{alias}").raise_for_status()
    page = open_page(server, viewport=PHONE)
    page.goto("/#/models/rolled/versions")
    page.get_by_label("Points at").select_option(label="Version 1")
    press(page, "Set alias")
    expect(page.locator(".callout.good")).to_have_text("rolled@production now points at version 1.")
    expect(page.locator(".callout.good")).to_be_in_viewport()
    expect(page.locator(".model-heading .alias")).to_have_text(["w" * 64])
    press(page, "Delete version 2")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.locator(".versions tbody tr")).to_have_count(2)
    expect(page.get_by_label("Points at").locator("option:checked")).to_have_text("Version 1")
    expect(page.get_by_role("cell", name=re.compile("%"))).to_have_count(2)
    assert page.locator(".versions .scroll").evaluate("it => it.scrollWidth <= it.clientWidth")
    assert fits_sideways(page)


def test_the_overview_lists_changed_columns_and_offers_the_suspected_group(open_page, server):
    X, y, subjects = scans(1)
    file = table(X, y, subject=[f"s{each}" for each in subjects], site=["a"] * len(y), ward=subjects % 3)
    dataset = server.upload("/datasets/file", file).json()
    choices = {"target": "y", "ignore": ["subject"], "categorical": ["ward"]}
    model = server.train({"dataset_id": dataset["id"]}, folds=5, **choices)
    page = open_page(server, viewport=PHONE)
    page.goto(f"/#/models/{model['id']}")
    expect(page.get_by_role("region", name="Columns left out").locator("tbody tr")).to_have_text(
        [re.compile(row) for row in ("^subjectLeft out, as", r"^siteLeft out\. ", "^wardRead as categories")]
    )
    expect(page.get_by_role("button", name="Download the report")).to_be_in_viewport()
    assert fits_sideways(page)
    page.get_by_role("region", name="Verdict").get_by_role("link", name="Test on new groups").click()
    expect(page.get_by_label("Group column")).to_have_value("subject")


def test_a_suspected_time_order_is_offered_and_lowers_the_score(page, server):
    X, y = walks(0)
    dataset = server.upload("/datasets/file", table(X, y > 0, **{"day of sale": days(len(y))})).json()
    first = server.train({"dataset_id": dataset["id"]}, target="y", folds=5, ignore=["day of sale"])
    page.goto(f"/#/models/{first['id']}")
    expect(verdict := page.get_by_role("region", name="Verdict")).to_contain_text("“Time column”")
    expect(verdict).not_to_contain_text("time_column")
    verdict.get_by_role("link", name="Test on later rows").click()
    expect(page.get_by_label("Time column")).to_have_value("day of sale")
    press(page, "Train")
    second = shown_model(page, server)
    assert (second["scores"]["scheme"], second["features"]) == ("time", first["features"])
    assert second["validation"]["accuracy"] < first["validation"]["accuracy"]


def test_a_tab_that_failed_is_retried_and_keeps_the_focus(page, sizes):
    page.route("**/inputs?*", lambda route: route.fulfill(status=429, json={"detail": "Busy."}), times=1)
    page.goto(f"/#/models/{sizes['id']}/try")
    expect(panel := page.get_by_role("tabpanel")).to_contain_text("Busy.")
    press(panel, "Try again")
    expect(page.locator(".prediction")).to_have_text("small")
    expect(panel).to_be_focused()


def test_a_failed_report_is_retried_and_its_widest_table_stays_in_its_card(open_page, server):
    records = [{"size": n, "price": -1e8 - 9e7 * (n * n % 7) - n} for n in range(40)]
    model = server.train({"records": records}, target="price", task="regression", name="priced")
    page = open_page(server, viewport=PHONE)
    page.route("**/report", lambda route: route.fulfill(status=429, json={"detail": "Busy."}), times=1)
    page.goto(f"/#/models/{model['id']}")
    expect(page.get_by_role("alert").filter(has_text="Busy.")).to_be_visible()
    press(page, "Try again")
    expect(page.locator("#worst-rows table")).to_be_visible()
    assert fits_sideways(page)
    with page.expect_download() as saved:
        press(page, "Download the report")
    assert saved.value.suggested_filename == "priced-1-report.html"


def test_a_move_that_may_break_callers_is_confirmed_first(page, server):
    server.train(name="widened")
    server.train(name="widened", y=["a", "a", "b", "b"])
    server.http.put("/models/widened@1/aliases/production").raise_for_status()
    page.goto("/#/models/widened/versions")
    for button, shown in (("Cancel", "production version 1"), ("Move", "version 2, was 1")):
        press(page, "Set alias")
        expect(dialog := page.get_by_role("dialog")).to_contain_text("it also predicts 'a', 'b'")
        press(dialog, button)
        expect(page.locator(".aliases")).to_contain_text(shown)


def test_each_format_downloads_or_says_why_not(page, server):
    server.train(scale="standard", name="exported")
    page.goto("/#/models/exported/export")
    suffixes = {"svmd": "svmd", "ONNX": "onnx", "LIBSVM model": "model", "LIBSVM scaling": "range"}
    for title, suffix in suffixes.items():
        with page.expect_download() as saved:
            press(page, f"Download {title}")
        assert saved.value.suggested_filename == f"exported-1.{suffix}"
        assert saved.value.path().stat().st_size

    route = f"/models/{KINDS['adaboost'](server)['id']}/export"
    page.goto(f"/#{route}")
    expect(page.get_by_text("AdaBoost")).to_be_visible()
    press(page, "Download LIBSVM model")
    reason = server.http.get(route, params={"format": "libsvm"}).json()["detail"]
    expect(page.get_by_role("region", name="LIBSVM model").get_by_role("alert")).to_have_text(reason)
