"""The rules that keep the OpenAPI document fit for client generators, and the service true to it."""

import json
import re

import jsonschema_rs
import pytest

from tests.support.live import ROOT, problem

LABELS_AND_CELLS = {
    *("y", "groups", "label", "classes", "unknown_labels", "predictions", "prediction", "rival", "favours"),
    *("negative_class", "positive_class", "value", "before", "after", "typical", "low", "high", "labels"),
}
MAY_BE_LACKING = {
    "Model": ("classes", "n_rows", "n_support", "training_accuracy", "converged"),
    "Machine": ("n_rows", "intercept", "weight_norm", "margin", "n_support", "duality_gap", "converged"),
}


@pytest.fixture(scope="module")
def document(server):
    return server.get("/openapi.json")


@pytest.fixture(scope="module")
def schemas(document):
    return document["components"]["schemas"]


@pytest.fixture(scope="module")
def operations(document):
    """Without /v2, which follows its own protocol."""
    paths = {path: item for path, item in document["paths"].items() if not path.startswith("/v2")}
    assert "/train" in paths
    return [(verb, path, operation) for path, item in paths.items() for verb, operation in item.items()]


def nodes(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes(child)


def name_of(reference):
    return reference["$ref"].rpartition("/")[2]


def reachable(value, schemas):
    """The named schemas that `value` refers to, however indirectly."""
    found = {}
    for name in {name_of(node) for node in nodes(value) if "$ref" in node}:
        found |= {name: schemas[name]} | reachable(schemas[name], schemas)
    return found


def body_of(operation, schemas):
    ((media_type, content),) = operation["requestBody"]["content"].items()
    return media_type, schemas[name_of(content["schema"])]


def without_null(schema):
    (only,) = (choice for choice in schema.get("anyOf", [schema]) if choice != {"type": "null"})
    return only


def example_request(operation, schemas):
    """The arguments for httpx."""
    query = [each for each in operation.get("parameters", []) if each["in"] == "query" and each["required"]]
    request = {"params": {each["name"]: each["schema"]["examples"][0] for each in query}}
    if "requestBody" not in operation:
        return request
    media_type, body = body_of(operation, schemas)
    if media_type == "application/json":
        return request | {"json": body["examples"][0]}
    form = {name: field["examples"][0] for name, field in body["properties"].items() if "examples" in field}
    return request | {"files": {"file": ("example", form.pop("file"))}, "data": form}


def example_path(path, operation, **values):
    in_path = [each for each in operation.get("parameters", []) if each["in"] == "path"]
    return path.format_map({each["name"]: each["schema"]["examples"][0] for each in in_path} | values)


def test_the_committed_document_is_the_one_that_is_served(document):
    is_current = json.loads((ROOT / "openapi.json").read_text()) == document
    assert is_current, "openapi.json is stale. Run: .venv/bin/svmd openapi > openapi.json"


def test_every_operation_has_its_own_name_a_summary_and_one_tag(document):
    operations = [(verb, each) for item in document["paths"].values() for verb, each in item.items()]
    assert len({operation["operationId"] for _, operation in operations}) == len(operations)
    for verb, operation in operations:
        assert not operation["operationId"].endswith(f"_{verb}")  # as FastAPI's own ids do
        assert operation["summary"] != operation["summary"].title()  # as FastAPI's own summaries are
        assert len(operation["tags"]) == 1


def test_every_schema_is_used_and_has_a_name_fit_for_a_class(document, schemas):
    assert set(reachable(document["paths"], schemas)) == set(schemas)
    assert [name for name in schemas if not re.fullmatch("[A-Z][A-Za-z0-9]*", name)] == []


def test_a_route_has_one_type_of_reply_and_fails_with_a_problem(operations):
    failure = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for _, path, operation in operations:
        replies = {status: reply["content"] for status, reply in operation["responses"].items()}
        success = next(content for status, content in replies.items() if status.startswith("2"))
        assert "default" in replies, path
        for status, content in replies.items():
            assert content == (success if status.startswith("2") else failure), (path, status)
        (media_type, content), *others = success.items()  # generators go by the first
        assert not others or (path, media_type) == ("/predict/file", "text/csv")
        if media_type == "application/json":
            assert list(content["schema"]) == ["$ref"], path
        elif media_type.startswith("text/"):  # a generated Python client crashes on binary text
            assert content["schema"] == {"type": "string"}, path
        else:
            assert content["schema"] == {"type": "string", "format": "binary"}, path


def test_a_field_has_one_type_and_is_no_tuple(operations, schemas):
    for name, schema in reachable([operation for *_, operation in operations], schemas).items():
        for field, value in schema["properties"].items():
            assert not any({"oneOf", "allOf", "prefixItems"} & set(node) for node in nodes(value))
            while (value := without_null(value)).get("type") == "array":
                value = value["items"]
            if field not in {*LABELS_AND_CELLS, "gamma", "class_weight", "records"}:
                assert "$ref" in value or isinstance(value.get("type"), str), (name, field)


def test_a_record_is_any_object_and_nothing_else(schemas):
    fields = [schema["properties"].get("records") for schema in schemas.values()]
    for field in filter(None, fields):
        assert jsonschema_rs.is_valid(field, [{"a": 1, "b": None}, {}])
        assert not any(jsonschema_rs.is_valid(field, [other]) for other in (1, "a", [1], None, True))
    assert any(fields)


def test_numbers_have_formats(document):
    formats = {
        (node["type"], node.get("format"))
        for node in nodes(document)
        if node.get("type") in ("number", "integer")
    }
    assert formats == {("number", "double"), ("integer", "int64")}


def test_forms_are_flat(operations, schemas):
    bodies = [body_of(operation, schemas) for *_, operation in operations if "requestBody" in operation]
    forms = [body for media_type, body in bodies if media_type == "multipart/form-data"]
    assert len(forms) == sum("file" in body["properties"] for _, body in bodies) >= 2
    for form in forms:
        assert "file" in form["required"]
        assert form["properties"]["file"]["format"] == "binary"
        for field in form["properties"].values():
            assert field.get("items", field)["type"] in ("string", "number", "integer", "boolean")
            assert not {"anyOf", "allOf", "oneOf", "$ref"} & set(field)
            assert {"default", "example", "examples"} & set(field), "Swagger UI would invent a value"


def test_replies_can_grow(operations, schemas):
    for name, schema in reachable([operation["responses"] for *_, operation in operations], schemas).items():
        assert schema.get("additionalProperties") is not False, name
        assert not any({"enum", "const"} & set(node) for node in nodes(schema)), name
    for name, fields in MAY_BE_LACKING.items():
        assert all({"type": "null"} in schemas[name]["properties"][field]["anyOf"] for field in fields)


def test_warnings_and_lists_have_one_shape(operations, schemas):
    assert set(schemas["Notice"]["properties"]) == {"code", "message"}
    for schema in schemas.values():
        if warnings := schema.get("properties", {}).get("warnings"):
            assert name_of(warnings["items"]) == "Notice"
    for _, path, operation in operations:
        if operation["operationId"].startswith("list_"):
            page = schemas[name_of(operation["responses"]["200"]["content"]["application/json"]["schema"])]
            assert {"items", "total"} <= set(page["required"]), path
            assert {"limit", "offset"} <= {each["name"] for each in operation["parameters"]}, path


def test_every_route_refuses_an_unknown_field_by_name(server, operations, schemas):
    for verb, path, operation in operations:
        if "requestBody" not in operation:
            continue
        _, body = body_of(operation, schemas)
        assert body["additionalProperties"] is False
        nearest = max(body["properties"], key=len)
        request = example_request(operation, schemas)
        part = "json" if "json" in request else "data"
        request[part] = request[part] | {f"{nearest}z": "1"}
        response = server.http.request(verb, example_path(path, operation), **request)
        refusal = problem(response, 422, "unknown_field")
        assert refusal["field"] == f"{nearest}z"
        assert f"Did you mean {nearest!r}?" in refusal["detail"]


def test_a_refused_method_is_told_the_others(server, document):
    for path, item in document["paths"].items():
        response = server.http.patch(example_path(path, next(iter(item.values()))))
        problem(response, 405, "method_not_allowed")
        # /datasets/file is also the path of a dataset whose id is `file`.
        alike = [other for other in document["paths"] if re.fullmatch(re.sub("{.*?}", "[^/]+", other), path)]
        methods = {verb.upper() for other in alike for verb in document["paths"][other]}
        if path.startswith("/health/"):  # for probes; a generated client has no use for it
            methods.add("HEAD")
        assert set(response.headers["allow"].split(", ")) == methods, path


def test_every_example_works_as_it_is_and_with_every_default(launch, operations, schemas):
    server = launch().ready()
    ids = {  # an example cannot know these
        "job_id": server.http.post("/train", json=schemas["TrainRequest"]["examples"][0]).json()["id"],
        "dataset_id": server.http.post("/datasets", json=schemas["DatasetRequest"]["examples"][0]).json()[
            "id"
        ],
    }

    def send(verb, path, request):
        if path.startswith("/compare"):  # takes many seconds, and checks its input before it is queued
            job = server.http.post(path, **request | {"params": {"wait": 0}}).json()
            verb, path, request = "post", f"/jobs/{job['id']}/cancel", {}
        response = server.http.request(verb, path, **request)
        assert response.is_success or response.json()["code"] == "job_finished", (path, response.text)

    # What deletes goes last, and what belongs to a model before the model.
    order = {"put": 0, "post": 1, "get": 1, "delete": 2}
    for verb, path, operation in sorted(operations, key=lambda each: (order[each[0]], -len(each[1]))):
        request = example_request(operation, schemas)
        send(verb, example_path(path, operation, **ids), request)
        if "requestBody" in operation:
            fields = body_of(operation, schemas)[1]["properties"]
            part = "json" if "json" in request else "data"
            defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
            request[part] = defaults | request[part]
            send(verb, example_path(path, operation, **ids), request)
