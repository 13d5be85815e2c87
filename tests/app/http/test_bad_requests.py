import json
import math

import pytest

from tests.support.large_bodies import JSON
from tests.support.live import LINE, problem


def post(server, body):
    return server.http.post(
        "/train", content=body if isinstance(body, bytes) else json.dumps(body), headers=JSON
    )


@pytest.mark.parametrize(
    ("change", "code", "text"),
    [
        ({"X": [[0], [1, 1], [2, 2], [3, 3]]}, "ragged_rows", "row 0 has 1 values, but row 1 has 2"),
        ({"X": [[0, 0], [1, 1], [2, math.nan], [3, 3]]}, "invalid_value", "X at row 2, column 1 is NaN"),
        ({"X": [[0, 0], [-math.inf, 1]]}, "invalid_value", "row 1, column 0 is -Infinity"),
        ({"X": [[0, 0], [10**400, 1]]}, "invalid_value", "row 1, column 0"),
        ({"X": [[0, "1"]]}, "invalid_value", "row 0, column 1 is '1'"),
        ({"X": [[], [], [], []]}, "invalid_value", "at least one feature"),
        ({"y": ["a"] * 4}, "one_class", "Every label in y is 'a'"),
        ({"y": [0, None, 1, 1]}, "invalid_label", "row 1 is null"),
        ({"y": [0, 0, "1", 1]}, "invalid_label", "row 2 is a string, but row 0 is a number"),
        ({"y": [0, 0, 1, True]}, "invalid_label", "row 3 is a boolean"),
        ({"y": [[0], [0], [1], [1]]}, "invalid_label", "row 0 is a list"),
        ({"y": [0, 0, 1, math.nan]}, "invalid_label", "row 3 is NaN"),
        ({"y": [0, 1]}, "length_mismatch", "X has 4 rows, but y has 2"),
        ({"X": [[0]] * 300, "y": list(range(300))}, "too_many_classes", "300 different labels"),
        ({"sample_weight": [1]}, "length_mismatch", "sample_weight has 1"),
        ({"sample_weight": [1, -1, 1, 1]}, "invalid_value", "sample_weight at row 1 is -1"),
        ({"y": list("aabb"), "sample_weight": [1, 1, 0, 0]}, "weightless_class", "class 'b'"),
        ({"class_weight": {"1": 0}}, "weightless_class", "class '1'"),
        ({"y": ["cat", "cat", "dog", "dog"], "class_weight": {"dogs": 2}}, "invalid_value", "mean 'dog'?"),
        ({"class_weight": "even"}, "invalid_value", "should be 'balanced', or"),
        ({"feature_names": ["a"]}, "length_mismatch", "2 columns"),
        ({"feature_names": ["a", "a"]}, "invalid_value", "'a' 2 times"),
        ({"kernal": "rbf"}, "unknown_field", "Did you mean 'kernel'?"),
        ({"c": 1}, "unknown_field", "Did you mean 'C'?"),
        ({"kernel": "gauss"}, "invalid_value", "'linear', 'rbf', 'poly' or 'sigmoid'"),
        ({"gamma": -1}, "invalid_value", "'scale', 'auto' or a number"),
        ({"gamma": math.inf}, "invalid_value", "gamma is Infinity"),
        ({"C": 0}, "invalid_value", "C is 0"),
        ({"name": "9lives"}, "invalid_value", "name is '9lives'"),
        ({"name": "line\n"}, "invalid_value", "name is"),
        ({"kernel": "linear", "gamma": 2}, "option_does_not_apply", "gamma does not apply"),
        ({"degree": 2}, "option_does_not_apply", "the rbf kernel does not use it"),
        ({"hard_margin": True, "C": 5}, "option_does_not_apply", "C does not apply"),
    ],
)
def test_bad_training_input_is_explained_and_stores_nothing(server, change, code, text):
    jobs = server.get("/jobs", limit=0)["total"]
    assert text in problem(post(server, LINE | change), 422, code)["detail"]
    assert server.get("/jobs", limit=0)["total"] == jobs


@pytest.mark.parametrize(
    ("body", "status", "code", "text"),
    [
        (b'{"X": [[1, 2],\n [3', 400, "invalid_json", "line 2 column 3"),
        (b"", 400, "invalid_json", "line 1"),
        (b'{"name": "\xff"}', 400, "invalid_json", "line 1"),
        (b'{"y": ' + b"[" * 5000, 422, "nested_too_deeply", "SVMD_MAX_NESTING"),
        (b"[]", 422, "invalid_value", "a JSON object"),
        (b'{"X": [[1]]}', 422, "missing_field", "'y'"),
        (b'{"x": [[1]], "y": [1]}', 422, "unknown_field", "Did you mean 'X'?"),
    ],
    ids=range(7),
)
def test_malformed_bodies(server, body, status, code, text):
    assert text in problem(post(server, body), status, code)["detail"]


def test_a_million_bad_cells_make_one_small_problem(server):
    response = post(server, LINE | {"X": [[0] * 100] * 7 + [["a"] * 100] * 10_000})
    body = problem(response, 422, "invalid_value")
    assert (body["field"], body["row"], body["column"]) == ("X", 7, 0)
    assert len(response.content) < 500


def test_failures_outside_the_body_are_problems_too(server):
    problem(server.http.get("/nowhere"), 404, "not_found")
    problem(server.http.get("/jobs/1"), 404, "job_not_found")
    problem(server.http.get("/train"), 405, "method_not_allowed")
    assert server.http.get("/train").headers["allow"] == "POST"
    problem(server.http.post("/train", data={"X": 1}), 415, "unsupported_media_type")
    assert problem(server.http.get("/models?limit=-1"), 422, "invalid_value")["field"] == "limit"
    assert problem(server.http.post("/train?wait=nan", json=LINE), 422, "invalid_value")["field"] == "wait"
    assert "'offset'?" in problem(server.http.get("/models?ofset=1"), 422, "unknown_field")["detail"]
