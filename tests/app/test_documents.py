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


def nodes(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes(child)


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


def test_every_operation_is_named_and_every_reply_has_a_named_schema(document):
    for verb, _, operation in operations(document):
        assert not operation["operationId"].endswith(f"_{verb}")  # as FastAPI's own ids do
        assert " " in operation["summary"]
        for status, reply in operation["responses"].items():
            ((media_type, content),) = reply["content"].items()
            if media_type in ("text/csv", "text/html", "text/plain", "application/octet-stream"):
                assert (status, content["schema"]["format"]) == ("200", "binary")
                continue
            assert media_type == (
                "application/json" if status.startswith("2") else "application/problem+json"
            )
            assert list(content["schema"]) == ["$ref"]


def test_forms_are_named_and_flat(document):
    forms = [op["requestBody"]["content"] for _, path, op in operations(document) if path.endswith("/file")]
    assert len(forms) >= 2
    for content in forms:
        assert list(content) == ["multipart/form-data"]
        name = content["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
        schema = document["components"]["schemas"][name]
        assert name.endswith("Request")
        assert "file" in schema["required"]
        assert schema["properties"]["file"]["format"] == "binary"
        for field in schema["properties"].values():
            assert field.get("items", field)["type"] in ("string", "number", "integer", "boolean")
            assert not {"anyOf", "allOf", "oneOf", "$ref"} & set(field)


def test_numbers_have_formats_and_replies_can_grow(document):
    for node in nodes(document):
        if node.get("type") in ("number", "integer"):
            assert node["format"] in ("double", "int64")
    for name, schema in document["components"]["schemas"].items():
        if not name.endswith("Request"):
            assert not any({"enum", "const", "prefixItems"} & set(node) for node in nodes(schema)), name


def test_the_examples_work(server, document):
    schemas = document["components"]["schemas"]
    assert server.train(schemas["TrainRequest"]["examples"][0])["converged"]
    answer = server.http.post("/predict", json=schemas["PredictRequest"]["examples"][0]).json()
    assert list(answer) == list(schemas["Prediction"]["properties"])
    for verb, path, operation in operations(document):
        if verb == "get" and "{model_id}" in path:
            (example,) = next(p for p in operation["parameters"] if p["in"] == "path")["schema"]["examples"]
            assert server.http.get(path.format(model_id=example)).status_code == 200


def test_the_interactive_docs_need_no_other_host(server):
    assets = re.findall(r'(?:src|href)="([^"]+)"', server.http.get("/docs").text)
    assert len(assets) >= 2
    assert all(re.match("/[^/]", asset) and server.http.get(asset).status_code == 200 for asset in assets)
