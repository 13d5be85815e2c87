"""The generated reference is current, and leaves nothing out."""

import ast

import pytest

from svmd.app.errors import STATUS_OF_CODE
from svmd.app.settings import Settings
from tests.support.live import ROOT
from tests.support.manual import REFERENCE
from tools.reference.pages import reference_pages
from tools.reference.service import CODES

CATALOGUED = {code for codes in CODES.values() for code in codes}
BUILT_FROM_A_STATUS = {"family_failed", "family_timed_out"}


@pytest.fixture(scope="module")
def nodes():
    """Of all the source but the table of statuses, which names every error."""
    paths = {*(ROOT / "app").rglob("*.py"), *(ROOT / "solver").rglob("*.py")} - {ROOT / "app" / "errors.py"}
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]


def missing_from(page, names):
    text = (REFERENCE / page).read_text()
    return sorted({name for name in names if f"`{name}`" not in text})


def codes_given(nodes):
    """Each string that is given to a parameter or a variable named `code`."""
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


def codes_passed_to(name, nodes):
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == name]
    return codes_given([keyword for call in calls for keyword in call.keywords])


def test_the_reference_is_current(server):
    stored = {page.name: page.read_text() for page in REFERENCE.iterdir()}
    assert stored == reference_pages(server.http), "Run: python -m tools.reference"


def test_every_route_and_option_is_described(server):
    document = server.get("/openapi.json")
    operations = {
        f"{verb.upper()} {path}": operation
        for path, item in document["paths"].items()
        for verb, operation in item.items()
    }
    options = [
        option
        for name, schema in document["components"]["schemas"].items()
        if name.endswith("Request")
        for option in schema["properties"].items()
    ]
    parameters = [(each["name"], each) for it in operations.values() for each in it.get("parameters", [])]
    assert {"C", "wait"} <= {name for name, _ in options + parameters}
    assert missing_from("routes.md", [*operations, *dict(parameters)]) == []
    assert missing_from("options.md", dict(options)) == []
    assert [name for name, schema in options + parameters if not schema.get("description")] == []


def test_every_setting_is_described():
    assert missing_from("settings.md", [f"SVMD_{name.upper()}" for name in Settings.model_fields]) == []
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


def test_every_code_in_the_source_has_a_meaning_and_a_remedy(nodes):
    given = codes_given(nodes)
    assert {"best_on_edge", "total_skipped", "values_imputed", "suspect_labels"} <= given
    assert given - CATALOGUED == set()
    assert set(CODES["errors"]) == set(STATUS_OF_CODE)
    assert codes_passed_to("Finding", nodes) <= set(CODES["findings"]) <= given
    assert codes_passed_to("Notice", nodes) - set(CODES["warnings"]) == set()
    assert all(meaning and remedy for codes in CODES.values() for meaning, remedy in codes.values())
    assert missing_from("codes.md", CATALOGUED) == []


def test_every_catalogued_code_is_in_the_source(nodes):
    assert (
        CATALOGUED - {node.value for node in nodes if isinstance(node, ast.Constant)} == BUILT_FROM_A_STATUS
    )
