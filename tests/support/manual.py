"""The pages of the manual, and their parts."""

import re
from typing import NamedTuple

from tests.support.live import ROOT

README = ROOT / "README.md"
REFERENCE = ROOT / "docs" / "reference"
PAGES = [README, *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN_PAGES = [page for page in PAGES if page.parent != REFERENCE]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str


def blocks_of(page):
    return [Block(*found) for found in FENCED.findall(page.read_text())]


def prose_of(page):
    return FENCED.sub("", page.read_text())
