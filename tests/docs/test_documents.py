"""The manual leaves nothing out, and its links lead somewhere."""

import ast
import re

import pytest

from svmd.app.errors import STATUS_OF_CODE
from svmd.app.settings import Settings
from tests.support.live import ROOT
from tests.support.manual import PAGES, README, prose_of


def undocumented(names):
    manual = "".join(page.read_text() for page in PAGES)
    return sorted({name for name in names if f"`{name}`" not in manual})


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def codes_in_the_source():
    """Each string that is given to a parameter or a variable named `code`."""
    nodes = [node for path in (ROOT / "app").rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]
    positions = {
        node.name: names.index("code")
        for node in nodes
        if isinstance(node, ast.FunctionDef)
        and "code" in (names := [argument.arg for argument in node.args.args if argument.arg != "self"])
    }
    given = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "code"]
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in positions:
                given += node.args[positions[name] :][:1]
            case ast.Assign(targets=[ast.Name(id="code")]):
                given.append(node.value)
            case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
                given += [v for n, v in zip(names, values, strict=False) if ast.unparse(n) == "code"]
    given += [side for node in given if isinstance(node, ast.IfExp) for side in (node.body, node.orelse)]
    return {node.value for node in given if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def test_the_manual_names_every_route_and_option(server):
    document = server.get("/openapi.json")
    routes = [f"{verb.upper()} {path}" for path, item in document["paths"].items() for verb in item]
    requests = [
        schema for name, schema in document["components"]["schemas"].items() if name.endswith("Request")
    ]
    assert undocumented([*routes, *(field for schema in requests for field in schema["properties"])]) == []


def test_the_manual_names_every_setting_and_no_other():
    settings = {f"SVMD_{name.upper()}" for name in Settings.model_fields}
    assert undocumented(settings) == []
    named = {name for page in PAGES for name in re.findall(r"SVMD_[A-Z_]+", page.read_text())}
    assert named - settings == set()


def test_the_manual_names_every_error_warning_and_finding():
    codes = codes_in_the_source()
    assert {"best_on_edge", "total_skipped", "values_imputed", "suspect_labels"} <= codes
    assert undocumented([*STATUS_OF_CODE, *codes]) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere(page):
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchors_of(target).count(anchor) == 1, link


def test_the_readme_lists_every_page():
    assert {page for page in PAGES if page != README} <= {ROOT / link for link in links_of(README)}


def test_the_interactive_docs_need_no_other_host(server):
    assets = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(assets) >= 2
    assert all(re.match("/[^/]", asset) and server.http.get(asset).status_code == 200 for asset in assets)
