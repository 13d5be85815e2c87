"""A program written against any release still finds its routes, fields, flags, settings and Python names."""

import json
import re
from contextlib import closing

import jsonschema_rs
import numpy as np
import pytest

from tests.releases.compatibility import breaking_changes, lost_names
from tests.releases.write import RELEASES, fill, requests
from tests.releases.write_interface import public_names
from tests.support.live import Server, endless

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def read(release, name):
    return json.loads((release / name).read_text())


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    """Each is a method, a path and a reply, from a server with every kind of model and job."""
    with closing(Server(tmp_path_factory.mktemp("interface"))) as server:
        rows = fill(server.ready(), np.random.default_rng(0))
        server.http.post(f"/jobs/{server.submit(endless())}/cancel").raise_for_status()
        found = []
        for path, body in requests(server, rows):
            method = "post" if body else "get"
            response = server.http.request(method, path, json=body).raise_for_status()
            found.append((method, path, response.json()))
        return found


def routes_for(document, method, path):
    return [
        route
        for route, operations in document["paths"].items()
        if method in operations and re.fullmatch(re.sub("{.*?}", "[^/]+", route), path.partition("?")[0])
    ]


def schema_errors(document, method, path, reply):
    (route,) = routes_for(document, method, path)
    schema = document["paths"][route][method]["responses"]["200"]["content"]["application/json"]["schema"]
    validator = jsonschema_rs.Draft202012Validator(
        schema | {"components": document["components"]}, validate_formats=True
    )
    return [f"{path} {error.instance_path}: {error.message}" for error in validator.iter_errors(reply)]


def listed(replies, path):
    (page,) = [reply for _, own, reply in replies if own == path]
    assert len(page["items"]) == page["total"] > 0
    return page["items"]


@each_release
def test_the_api_has_no_breaking_change(release, server):
    assert breaking_changes(read(release, "openapi.json"), server.get("/openapi.json")) == []


@each_release
def test_no_flag_setting_or_python_name_is_gone(release):
    assert lost_names(read(release, "names.json"), public_names()) == []


def test_the_lists_hold_every_kind_of_item(replies, server):
    """A new algorithm or task fails here until `fill` in write.py trains one."""
    options = server.get("/openapi.json")["components"]["schemas"]["TrainRequest"]["properties"]
    tasks, algorithms = (options[name]["anyOf"][0]["enum"] for name in ("task", "algorithm"))
    models, jobs = listed(replies, "/models"), listed(replies, "/jobs")
    assert {model["algorithm"] for model in models} == set(algorithms)
    assert {model["task"] for model in models} == set(tasks)
    assert "imported" in {model["name"] for model in models}
    for part in ("columns", "validation", "tuning"):
        assert {model[part] is None for model in models} == {True, False}
    assert {job["status"] for job in jobs} == {"succeeded", "failed", "cancelled"}
    assert any(job["comparison"] for job in jobs)
    assert listed(replies, "/datasets")


@each_release
def test_live_replies_fit_the_released_schemas(release, replies):
    document = read(release, "openapi.json")
    known = [reply for reply in replies if routes_for(document, *reply[:2])]
    assert {path for _, path, _ in replies} - {path for _, path, _ in known} <= {"/feedback"}
    assert [error for reply in known for error in schema_errors(document, *reply)] == []


def test_a_list_with_one_bad_item_does_not_fit(replies):
    models = listed(replies, "/models")
    validated = next(model for model in models if model["validation"])
    bad = validated | {"validation": validated["validation"] | {"accuracy": None}}
    page = {"items": [*models, bad], "total": len(models) + 1}
    (error,) = schema_errors(read(RELEASES[0], "openapi.json"), "get", "/models", page)
    assert error.startswith(f"/models ['items', {len(models)}, 'validation']")
