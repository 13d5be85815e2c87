"""What every page shares: the policy, the router, the key and the wording."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.live import ROOT, Server, problem
from tests.system.console.steps import PETS, expect_problem, press, preview, worded

KEY, PREDICT_KEY = "full-0123456789abcdef", "predict-0123456789ab"


def test_the_policy_allows_no_inline_code_and_no_other_host(server):
    for path in ("/", "/console/index.html", "/console/main.js"):
        policy = server.http.get(path).headers["content-security-policy"]
        directives = dict(directive.split(" ", 1) for directive in policy.split("; "))
        assert (directives["default-src"], directives["script-src"]) == ("'none'", "'self'")
        assert not any(word in policy for word in ("unsafe", "*", "http"))
    assert "/" not in server.get("/openapi.json")["paths"]


@pytest.mark.parametrize("file", ["", "absent.js", "shell", "%2e%2e/routes.py", "%00", "a" * 300])
def test_only_the_console_s_files_are_served(server, file):
    problem(server.http.get(f"/console/{file}"), 404, "not_found")


def test_an_unknown_address_leads_home(page):
    page.goto("/#/nowhere/%")
    expect(page.get_by_role("heading", name="Not found")).to_be_focused()
    page.goto("/#/datasets/%3Cb%3E")
    expect(page.get_by_role("main")).to_contain_text("'<b>'. It may have been deleted. Datasets on")
    page.get_by_role("link", name="Go to the home page").click()
    expect(page.get_by_role("link", name="Home", exact=True)).to_have_attribute("aria-current", "page")


def test_a_key_is_asked_for_until_it_is_right_and_then_kept(open_page, tmp_path):
    with closing(Server(tmp_path, workers=0, api_keys=KEY, predict_keys=PREDICT_KEY)) as server:
        page = open_page(server.ready())
        page.goto("/#/")
        press(page, "Cancel")
        expect(page.get_by_role("main")).to_contain_text("enter one from whoever runs the service")
        press(page, "Try again")
        key = page.get_by_label("API key")
        for wrong, detail in (("clé", "only ASCII"), ("wrong", "not one"), (PREDICT_KEY, "predict")):
            key.fill(wrong)
            key.press("Enter")
            expect_problem(key, detail)
        key.fill(f" {KEY} ")
        key.press("Enter")
        preview(page, "pets.csv", PETS)
        page.reload()
        expect(page.get_by_role("heading", name="pets.csv")).to_be_visible()
        press(page, "Forget key")
        expect(key).to_be_focused()


def test_advice_names_controls_that_exist_and_leaves_the_user_s_text(page):
    wordings = {
        "Send header=true or header=false.": "Set “Header” to “first row is names” or “first row is data”.",
        "Raise time_limit, or name the `sheet`.": "Raise “Time limit in seconds”, or name the “Sheet”.",
        "Set class_weight=balanced.": "Tick “Balance the classes”.",
        "Send time_column=day of sale.": "Set “Time column” to “day of sale”.",
        "Train again with folds=5.": "Train again with “Folds” set to 5.",
        "If not, list it under ignore.": "If not, set “Read as” to “Leave out” for it.",
        "List it under numeric or text.": "Set “Read as” to “Number” or “Text” for it.",
        "Train with the columns in `ignore`.": "Train with the columns set to “Leave out” under “Read as”.",
        "Or raise SVMD_MAX_COLUMNS.": "Or ask whoever runs the service to raise SVMD_MAX_COLUMNS.",
        "The file's 'time_limit' is 'folds=5'.": "The file's 'time_limit' is 'folds=5'.",
    }
    page.goto("/#/")
    assert {message: worded(page, message) for message in wordings} == wordings

    static = ROOT / "app" / "console" / "static"
    table = static / "shell" / "controls.js"
    pages = "".join(file.read_text() for file in static.rglob("*.js") if file != table)
    labels = re.findall(r'[:\[] ?"([^"]+)"', table.read_text().partition("READ_AS")[0])
    assert labels
    assert [label for label in labels if f'{label}"' not in pages] == []


def test_a_score_below_1_is_never_shown_as_perfect(page):
    page.goto("/#/")
    script = """async () => {
      const { METRICS } = await import("/console/ui/metrics.js");
      return [0.9999, 1].map((score) => ["accuracy", "auc", "f1"].map((name) => METRICS[name].format(score)));
    }"""
    assert page.evaluate(script) == [["99.9%", "0.999", "0.999"], ["100.0%", "1.000", "1.000"]]
