"""Each file form at /docs works as Swagger UI offers it."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.exchanging import export
from tests.support.live import ROOT

PETS = ROOT / "tests" / "system" / "clients" / "pets.csv"
FORMS = {
    path: operation["operationId"]
    for path, item in json.loads((ROOT / "openapi.json").read_text())["paths"].items()
    for operation in item.values()
    if "multipart/form-data" in operation.get("requestBody", {}).get("content", {})
}


@pytest.fixture(scope="module")
def model(server):
    return server.train_file(PETS, target="kind")


@pytest.mark.parametrize("path", FORMS)
def test_a_form_needs_only_a_file_and_a_target_or_model(page, server, model, path):
    page.goto("/docs")
    block = page.locator(f".opblock[id$='-{FORMS[path]}']")
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Try it out").click()

    def field(name):
        return block.locator(f"[data-property-name={name}], [data-param-name={name}]").locator("input").first

    content = export(server, model) if path == "/models/import" else PETS.read_bytes()
    field("file").set_input_files({"name": "pets", "mimeType": "application/octet-stream", "buffer": content})
    given = {"target": "kind", "model_id": model["id"], "wait": "0"}
    for name, value in given.items():
        if field(name).count():
            field(name).fill(value)
    page.wait_for_timeout(500)  # Swagger UI takes in what is typed after 350 ms
    with page.expect_response(lambda reply: reply.request.method == "POST") as replied:
        block.get_by_role("button", name="Execute").click()
    reply = replied.value
    assert reply.ok, reply.text()
    expect(block.locator(".live-responses-table tbody .response-col_status")).to_have_text(str(reply.status))

    # A value that the page invented could be accepted too, so compare with a request that has none.
    if path == "/predict/file":
        assert reply.body() == server.upload(path, PETS, model_id=model["id"]).content
    elif "request" in (body := reply.json()) and "status" in body:
        plain = server.upload(f"{path}?wait=0", PETS, target="kind").json()
        for job in (body, plain):
            server.http.post(f"/jobs/{job['id']}/cancel")
        assert body["request"] == plain["request"]
    elif "name" in body:
        assert body["name"] in (None, "pets")
