"""What every page shares: the policy, the router and the key."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.live import Server, problem
from tests.system.console.steps import PETS, expect_problem, press, preview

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
    expect(page.get_by_role("main")).to_contain_text("'<b>'")
    page.get_by_role("link", name="Go to the home page").click()
    expect(page.get_by_role("link", name="Home", exact=True)).to_have_attribute("aria-current", "page")


def test_a_key_is_asked_for_until_it_is_right_and_then_kept(open_page, tmp_path):
    with closing(Server(tmp_path, workers=0, api_keys=KEY, predict_keys=PREDICT_KEY)) as server:
        page = open_page(server.ready())
        page.goto("/#/")
        press(page, "Cancel")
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
