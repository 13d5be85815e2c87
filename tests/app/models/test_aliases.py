import asyncio

import pytest

from svmd.app.db.database import connect
from svmd.app.models.cache import ModelCache
from svmd.app.prediction.serving import ServedModel
from svmd.app.settings import Settings
from tests.support.aliases import point, resolve
from tests.support.live import problem


def listed(server, reference):
    items = server.get(f"/models/{reference}/aliases")["items"]
    return [(each["alias"], each["version"], each["previous_version"]) for each in items]


def test_an_alias_is_promoted_rolled_back_and_removed_at_once(server):
    first, second = server.train(name="ship"), server.train(name="ship")
    assert point(server, "ship@1") == first | {"aliases": ["production"]}
    assert resolve(server, "ship@production") == first["id"]
    point(server, "ship", "staging")
    for _ in range(2):  # a retry must keep previous_version
        assert point(server, "ship@staging")["aliases"] == ["production", "staging"]
        assert resolve(server, "ship@production") == second["id"]
        assert listed(server, "ship@1") == [("production", 2, 1), ("staging", 2, None)]

    point(server, first["id"])
    assert resolve(server, "ship@production") == first["id"]
    assert server.get("/models/ship@production/diagnostics")["model_id"] == first["id"]
    assert [each["aliases"] for each in server.get("/models", name="ship")["items"]] == [
        ["staging"],
        ["production"],
    ]

    problem(server.http.delete("/models/ship@2/aliases/production"), 404, "alias_not_found")
    assert server.http.delete("/models/ship/aliases/production").json()["model_id"] == first["id"]
    request = {"model_id": "ship@production", "X": [[0, 0]]}
    problem(server.http.post("/predict", json=request), 404, "model_not_found")
    problem(server.http.delete("/models/ship/aliases/production"), 404, "alias_not_found")


def test_an_alias_belongs_to_one_name_and_guards_its_model(server):
    held, other = server.train(name="held"), server.train(name="other.held")
    for model in (held, other):
        point(server, model["id"])
    for reference in (held["id"], "held@1"):
        assert (
            "held@production"
            in problem(server.http.delete(f"/models/{reference}"), 409, "model_has_alias")["detail"]
        )
    assert (
        "held@1" in problem(server.http.delete("/models/held@production"), 422, "version_required")["detail"]
    )
    assert resolve(server, "held@production") == held["id"]
    server.http.delete("/models/held@1/aliases/production")
    assert server.http.delete("/models/held@1").status_code == 200
    assert resolve(server, "other.held@production") == other["id"]
    assert server.train(name="held")["version"] == 2


@pytest.mark.parametrize("alias", ["3", "a,b", "a@b", "a%00", "a%0A", "é", "a" * 65])
def test_a_word_that_is_no_alias_is_refused(server, alias):
    problem(server.http.put(f"/models/any/aliases/{alias}"), 422, "invalid_value")


def test_an_alias_needs_a_named_model(server):
    model = server.train()
    problem(server.http.put(f"/models/{model['id']}/aliases/production"), 422, "unnamed_model")
    problem(server.http.put("/models/absent@1/aliases/production"), 404, "model_not_found")
    assert listed(server, model["id"]) == []


def test_a_version_that_is_deleted_as_it_loads_gives_way_to_the_next(server):
    first, second = server.train(name="raced"), server.train(name="raced")
    point(server, "raced@1")

    def overtaken(parts, settings):
        if parts.model.id == first["id"]:
            point(server, "raced@2")
            server.http.delete("/models/raced@1")
        return ServedModel(parts, settings)

    engine = connect(server.database_url)
    loaded = asyncio.run(ModelCache(engine, Settings(), overtaken).get("raced@production", overtaken))
    engine.dispose()
    assert loaded.id == second["id"]
