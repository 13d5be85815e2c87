import json

from .live import ROOT


def test_the_committed_document_is_the_one_that_is_served(server):
    is_current = json.loads((ROOT / "openapi.json").read_text()) == server.get("/openapi.json")
    assert is_current, "openapi.json is stale. Run: .venv/bin/svmd openapi > openapi.json"
