"""The checker itself, on copies of the interface of 0.1.0 with one change each."""

import json
from copy import deepcopy
from functools import reduce
from pathlib import Path

import pytest

from tests.releases.compatibility import breaking_changes, lost_names

RELEASE = Path(__file__).with_name("0.1.0")
DOCUMENT = json.loads((RELEASE / "openapi.json").read_text())
NAMES = json.loads((RELEASE / "names.json").read_text())
GONE = object()
STRING, INTEGER, NUMBER, NULL = ({"type": kind} for kind in ("string", "integer", "number", "null"))
DOUBLE = NUMBER | {"format": "double"}


def changed(original, *edits):
    """Each edit is a path of keys, and the new value, a function of the old value, or GONE."""
    copy = deepcopy(original)
    for (*parents, last), value in edits:
        parent = reduce(lambda node, key: node[key], parents, copy)
        if value is GONE:
            del parent[last]
        else:
            parent[last] = value(parent[last]) if callable(value) else value
    return copy


def schema(name, *keys):
    return "components", "schemas", name, *keys


def field(name, *keys):
    owner, own = name.split(".")
    return schema(owner, "properties", own, *keys)


def route(name, *keys):
    verb, path = name.split()
    return "paths", path, verb.lower(), *keys


def plus(*values):
    return lambda old: [*old, *values]


def minus(value):
    return lambda old: [each for each in old if each != value]


def nullable(old):
    return {"anyOf": [old, NULL]}


def query(name, required):
    return {"name": name, "in": "query", "required": required, "schema": STRING}


BREAKING = {
    "GET /metrics is gone": (("paths", "/metrics"), GONE),
    "DELETE /models/{model_id} is gone": (route("DELETE /models/{model_id}"), GONE),
    "GET /jobs has another operationId": (route("GET /jobs", "operationId"), "get_jobs"),
    "GET /health/live needs other credentials": (route("GET /health/live", "security"), [{"key": []}]),
    # Parameters
    "POST /train query wait is gone": (route("POST /train", "parameters", 0), GONE),
    "POST /train header Idempotency-Key is gone": (route("POST /train", "parameters", 1, "in"), "query"),
    "POST /train query wait is now required": (route("POST /train", "parameters", 0, "required"), True),
    "GET /jobs query owner is now required": (route("GET /jobs", "parameters"), plus(query("owner", True))),
    "GET /models query limit has another maximum": (
        route("GET /models", "parameters", 1, "schema", "maximum"),
        1000,
    ),
    # Request bodies
    "GET /jobs body is now required": (route("GET /jobs", "requestBody"), {"required": True}),
    "POST /train body application/json is gone": (route("POST /train", "requestBody", "content"), {}),
    "POST /train body.tol is gone": (field("TrainRequest.tol"), GONE),
    "POST /train/file body.format is gone": (field("TrainFileRequest.format"), GONE),
    "POST /train body.target is now required": (schema("TrainRequest", "required"), ["target"]),
    "POST /train body.kernel has another enum": (field("TrainRequest.kernel", "enum"), minus("poly")),
    "POST /predict body.model_id has another enum": (field("PredictRequest.model_id", "const"), "a"),
    "POST /train body.C no longer takes number": (field("TrainRequest.C", "type"), "integer"),
    "POST /train body.folds no longer takes null": (field("TrainRequest.folds"), INTEGER),
    "POST /train body.gamma no longer takes any value": (field("TrainRequest.gamma"), NUMBER),
    "POST /train body.y[] no longer takes any value": (field("TrainRequest.y", "anyOf", 0, "items"), STRING),
    "POST /train body.degree has another minimum": (field("TrainRequest.degree", "exclusiveMinimum"), 0),
    "POST /train body.C has another maximum": (field("TrainRequest.C", "maximum"), 1e6),
    "POST /train body.X has another minItems": (field("TrainRequest.X", "anyOf", 0, "minItems"), 2),
    "POST /train body.name has another pattern": (field("TrainRequest.name", "anyOf", 0, "pattern"), "^a$"),
    "POST /train body.seed has another multipleOf": (field("TrainRequest.seed", "multipleOf"), 2),
    "POST /train body.records[] no longer takes object": (
        field("TrainRequest.records", "anyOf", 0, "items"),
        {"not": {"not": STRING}},
    ),
    "POST /train body.records[].* no longer takes any value": (
        field("TrainRequest.records", "anyOf", 0, "items", "additionalProperties"),
        NUMBER,
    ),
    # Replies
    "POST /train succeeds with other statuses": (route("POST /train", "responses", "202"), GONE),
    "POST /train 202 header Location is gone": (route("POST /train", "responses", "202", "headers"), GONE),
    "POST /predict/file 200 text/csv is gone": (route("POST /predict/file", "responses", "200"), {"a": 1}),
    "POST /predict 200.distances is gone": (field("Prediction.distances"), GONE),
    "POST /predict 422.row is gone": (field("Problem.row"), GONE),
    "POST /predict 200.warnings is now optional": (schema("Prediction", "required"), minus("warnings")),
    "POST /predict 200.predictions may now be null": (field("Prediction.predictions"), nullable),
    "POST /models/{model_id}/evaluate 200.n_rows may now be null": (field("Evaluation.n_rows"), nullable),
    "POST /models/{model_id}/evaluate 200.accuracy may now be string": (field("Evaluation.accuracy"), STRING),
    "GET /jobs/{job_id} 200.progress may now be integer": (field("Job.progress"), INTEGER),
    "GET /jobs/{job_id} 200.created_at has another format": (field("Job.created_at"), STRING),
    # The items of lists
    "GET /models 200.items[] may now be null": (field("ModelPage.items", "items"), nullable),
    "GET /models 200.items[].classes is gone": (
        field("ModelPage.items", "items"),
        lambda model: {"oneOf": [model, {"$ref": "#/components/schemas/Alias"}]},
    ),
    "GET /models 200.items[].validation.accuracy may now be null": (field("Validation.accuracy"), nullable),
    "GET /jobs 200.items[].model.tuning.best is now optional": (schema("Tuning", "required"), minus("best")),
    "GET /datasets 200.items[].columns[].kind may now be any value": (field("ColumnSummary.kind"), {}),
    "GET /models 200.items[].parameters.class_weight.* may now be string": (
        field("Parameters.class_weight", "anyOf", 0, "additionalProperties"),
        STRING,
    ),
}
COMPATIBLE = {
    "a new route": [(("paths", "/feedback"), {"post": {"operationId": "feedback", "responses": {}}})],
    "a new optional parameter": [(route("GET /jobs", "parameters"), plus(query("task", False)))],
    "a new optional field": [(field("TrainRequest.task"), STRING | {"enum": ["classification", "anomaly"]})],
    "a new choice": [(field("TrainRequest.metric", "enum"), plus("r2"))],
    "a field that takes null too": [(field("TrainRequest.metric"), nullable)],
    "a looser limit": [(field("TrainRequest.folds", "anyOf", 0, "maximum"), 1000)],
    "a limit that becomes inclusive": [(field("TrainRequest.C"), DOUBLE | {"minimum": 0})],
    "a wider type": [(field("TrainRequest.degree"), DOUBLE)],
    "a field that is no longer required": [(schema("PredictRequest", "required"), GONE)],
    "a new field in each item of a list": [
        (field("Model.computed_on"), STRING),
        (schema("Model", "required"), plus("computed_on")),
    ],
    "a field that is never null now": [(field("Job.target"), STRING)],
    "a new kind of file": [(route("POST /predict/file", "responses", "200", "content", "text/plain"), {})],
    "a new error status": [
        (route("GET /jobs", "responses"), lambda replies: replies | {"409": replies["default"]})
    ],
    "an evaluation without classes": [
        (field(f"Evaluation.{name}"), nullable) for name in ("accuracy", "confusion_matrix", "referral")
    ],
    "other words": [(field("Model.name", "description"), "Reworded."), (route("GET /jobs", "summary"), "")],
}


@pytest.mark.parametrize("expected", BREAKING)
def test_a_breaking_change_is_found(expected):
    assert expected in breaking_changes(DOCUMENT, changed(DOCUMENT, BREAKING[expected]))


@pytest.mark.parametrize("name", COMPATIBLE)
def test_a_compatible_change_passes(name):
    document = changed(DOCUMENT, *COMPATIBLE[name])
    assert document != DOCUMENT
    assert breaking_changes(DOCUMENT, document) == []


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((field("Job.status", "enum"), ["queued"]), (field("Job.status", "enum"), plus("paused")), "status"),
        ((schema("Job", "additionalProperties"), False), (field("Job.owner"), STRING), "owner"),
    ],
)
def test_a_reply_that_was_closed_may_not_grow(before, after, expected):
    closed = changed(DOCUMENT, before)
    found = breaking_changes(closed, changed(closed, after))
    assert any(change.startswith(f"GET /jobs 200.items[].{expected} ") for change in found)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (("commands", "migrate"), GONE, ["commands: migrate is gone"]),
        (("commands", "serve"), minus("--port"), ["commands: serve: --port is gone"]),
        (("settings",), minus("SVMD_API_KEYS"), ["settings: SVMD_API_KEYS is gone"]),
        (("python", "svmd"), ["SVR"], ["python: svmd: SVC is gone"]),
        (("python", "SVC()"), minus("loss"), ["python: SVC(): loss is gone"]),
        (("python", "SVC"), minus("coef_"), ["python: SVC: coef_ is gone"]),
        (("commands", "train"), ["--target"], []),
        (("python", "svmd"), plus("SVR"), []),
    ],
)
def test_a_name_may_come_but_not_go(path, value, expected):
    assert lost_names(NAMES, changed(NAMES, (path, value))) == expected
