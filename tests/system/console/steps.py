"""What a user does in the console, and the files that they bring."""

import re

from playwright.sync_api import expect

from tests.support.live import ROOT

PETS = (ROOT / "tests" / "system" / "clients" / "pets.csv").read_text()


def upload(name, content):
    buffer = content if isinstance(content, bytes) else content.encode()
    return {"name": name, "mimeType": "application/octet-stream", "buffer": buffer}


def drop(page, name, content):
    page.goto("/#/")
    page.get_by_label("Drop a file here").set_input_files(upload(name, content))


def preview(page, name, content, target=None):
    drop(page, name, content)
    expect(page.get_by_role("heading", name=name)).to_be_focused()
    if target:
        page.get_by_label("Column to predict").select_option(target)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel")


def unfold_options(page):
    page.get_by_text("Options", exact=True).click()


def shown_model(page, server):
    """The model whose page the browser has reached."""
    expect(page).to_have_url(address := re.compile(r"#/models/(\w+)"))
    return server.get(f"/models/{address.search(page.url)[1]}")


def expect_problem(control, detail):
    expect(control).to_have_accessible_description(re.compile(detail))
    expect(control).to_have_attribute("aria-invalid", "true")
    expect(control).to_be_focused()


def tab_to(page, control):
    expect(control).to_be_attached()
    for _ in range(60):
        if control.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the Tab key never reaches {control}")


def fits_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def worded(page, message):
    """A message of the API as the console shows it."""
    script = "async (message) => (await import('/console/shell/wording.js')).worded({ message })"
    return page.evaluate(script, message)
