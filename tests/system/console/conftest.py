"""A Chromium for each module, one server for all, and a page that fails its test if it misbehaves."""

import re
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.live import Server

PATIENCE_MS = 60_000
# Chromium logs every refusal as an error, though the console expects them of the API.
REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")
OUTAGE = "Failed to load resource: net::ERR_"  # a test has cut the connection


@pytest.fixture(scope="session")
def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs a browser: chromium is not on the PATH")
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright keeps an event loop running in this thread, so it must end before other tests need one."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as it:
        yield it


@pytest.fixture(scope="session")
def server(chromium, tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("console"))) as server:
        yield server.ready()
        assert "Traceback" not in server.log()


@pytest.fixture
def open_page(browser):
    """`open_page(server, **context_options)` gives a page whose `goto` takes addresses such as `/#/`."""
    contexts, faults = [], []

    def note_message(message):
        expected = REFUSAL.match(message.text) and "/console/" not in message.location["url"]
        # A violation of the policy is such an error.
        if message.type == "error" and not expected and not message.text.startswith(OUTAGE):
            faults.append(f"{message.text} at {message.location['url']}")

    def start(server, **options):
        def note_request(request):
            if not request.url.removeprefix("blob:").startswith(f"{server.url}/"):
                faults.append(f"asked another host for {request.url}")

        contexts.append(context := browser.new_context(base_url=server.url, **options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note_message)
        context.on("weberror", lambda failure: faults.append(failure.error.stack or failure.error.message))
        context.on("request", note_request)
        return context.new_page()

    yield start
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def page(open_page, server):
    return open_page(server)
