"""The manual is short, its commands fail safely, and its links lead somewhere."""

import re

import pytest

from svmd.app.settings import Settings
from tests.support.live import ROOT
from tests.support.manual import PAGES, README, WRITTEN_PAGES, blocks_of, prose_of


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_written_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in WRITTEN_PAGES) <= 16_000


def test_the_manual_names_no_setting_that_does_not_exist():
    named = {name for page in PAGES for name in re.findall(r"SVMD_[A-Z_]+", page.read_text())}
    assert named - {"SVMD_URL", "SVMD_API_KEY"} == {f"SVMD_{name.upper()}" for name in Settings.model_fields}


def test_curl_fails_on_an_error_and_never_saves_one():
    blocks = "".join(block.text for page in WRITTEN_PAGES for block in blocks_of(page))
    commands = re.findall(r"\bcurl .*", blocks.replace("\\\n", ""))
    assert len(commands) > 20
    for command in commands:
        assert command.startswith("curl -f" if " -o " in command else ("curl -f", "curl --fail-with-body"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchors_of(target).count(anchor) == 1, link


def test_the_readme_lists_every_page():
    assert {page for page in PAGES if page != README} <= {ROOT / link for link in links_of(README)}


def test_every_picture_is_shown():
    linked = {(page.parent / link).resolve() for page in PAGES for link in links_of(page)}
    assert set((ROOT / "docs" / "images").iterdir()) - linked == set()


def test_the_interactive_docs_need_no_other_host(server):
    assets = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(assets) >= 2
    assert all(re.match("/[^/]", asset) and server.http.get(asset).status_code == 200 for asset in assets)
