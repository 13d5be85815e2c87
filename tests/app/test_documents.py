import json
import re
import subprocess

import pytest

from app.errors import STATUS_OF_CODE
from app.settings import Settings

from .live import ROOT


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json")


def operations(document):
    return [(verb, path, op) for path, item in document["paths"].items() for verb, op in item.items()]


def assert_shows(shown, actual):
    """`shown` may leave fields out, round numbers, and cut a string short with an ellipsis."""
    if isinstance(shown, dict):
        for name, value in shown.items():
            assert_shows(value, actual[name])
    elif isinstance(shown, list):
        for pair in zip(shown, actual, strict=True):
            assert_shows(*pair)
    elif isinstance(shown, float):
        assert actual == pytest.approx(shown, abs=1e-3)
    elif isinstance(shown, str) and shown.endswith("…"):
        assert actual.startswith(shown[:-1])
    else:
        assert actual == shown


def test_the_readme_shows_what_its_commands_print(launch):
    server, readme = launch().ready(), (ROOT / "README.md").read_text()
    examples = re.findall(r"```sh\n(curl .*?)```\s*```json\n(.*?)```", readme, re.DOTALL)
    assert len(examples) >= 2
    for command, shown in examples:
        command = command.replace("localhost:8000", f"--noproxy '*' {server.url}")
        printed = subprocess.run(command, shell=True, capture_output=True, check=True).stdout
        assert_shows(json.loads(shown), json.loads(printed))


def test_the_manual_names_every_route_option_setting_and_code(document):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    names = [
        *(f"{verb.upper()} {path}" for verb, path, _ in operations(document)),
        *(
            field
            for name, schema in document["components"]["schemas"].items()
            if name.endswith("Request")
            for field in schema["properties"]
        ),
        *(f"SVMD_{name.upper()}" for name in Settings.model_fields),
        *STATUS_OF_CODE,
    ]
    assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_interactive_docs_need_no_other_host(server):
    assets = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(assets) >= 2
    assert all(re.match("/[^/]", asset) and server.http.get(asset).status_code == 200 for asset in assets)
