"""The allow-list `features`, and lists that are typed into a form."""

import pytest

from svmd.app.data.columns.lookup import split_names
from tests.support.live import problem

RECORDS = [
    {
        "user_id": 1000 + row,
        "size": row % 2 * 10 + row % 7 / 2,
        "Weight, kg": row % 5 + 1.5,
        "shade": ["red", "blue", "green"][row % 3],
        "site": f"s{row % 6}",
        "step": row * 1.5,
        "same": 1,
        "y": "ab"[row % 2],
    }
    for row in range(36)
]
TABLE = {"records": RECORDS, "target": "y"}
FILE = "\n".join(";".join(map(str, row)) for row in [RECORDS[0], *map(dict.values, RECORDS)])


def warned(model, code):
    return [warning["message"] for warning in model["warnings"] if warning["code"] == code]


def test_only_the_listed_columns_are_features_and_only_they_are_needed(server):
    model = server.train(TABLE, features=["SHADE", "size"], weight_column="Weight, kg", time_column="step")
    assert model["features"] == ["size", "shade"]
    roles = [column["role"] for column in model["columns"]]
    assert roles == ["ignored", "feature", "weight", "feature", "ignored", "ignored", "ignored", "target"]
    assert model["scores"]["scheme"] == "time"
    assert not warned(model, "column_dropped")
    assert server.predict_records(model["id"], [{"size": 11, "shade": "red"}])["predictions"] == ["b"]


def test_a_listed_identifier_is_used_and_whatever_is_left_out_against_the_request_warns(server):
    model = server.train(TABLE, features=["user_id", "size", "same"], categorical=["shade"], ignore=["site"])
    assert model["features"] == ["user_id", "size"]
    assert "'user_id'" in warned(model, "identifier_kept")[0]
    unlisted, constant = warned(model, "column_dropped")
    assert "'shade'" in unlisted
    assert "'same'" in constant


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"features": ["size", "y"]}, "conflicting_columns", "Both target and features"),
        ({"features": ["size"], "ignore": ["size"]}, "conflicting_columns", "Both ignore and"),
        ({"features": ["size"], "weight_column": "size"}, "conflicting_columns", "Both weight_column"),
        ({"features": ["site"], "group_column": "site"}, "conflicting_columns", "Both group_column"),
        ({"features": ["site"], "fold_column": "site"}, "conflicting_columns", "Both fold_column"),
        ({"features": ["sise"]}, "unknown_column", "'size'"),
        ({"features": ["size,shade"]}, "unknown_column", "each name by itself"),
        ({"features": ["same"]}, "no_usable_column", "learn from. 'same'"),
    ],
)
def test_a_list_that_cannot_be_followed_is_refused(server, options, code, words):
    assert words in problem(server.http.post("/train", json=TABLE | options), 422, code)["detail"]


def test_features_needs_named_columns(server):
    matrix = server.http.post("/train", json={"X": [[0], [1]], "y": [0, 1], "features": ["x0"]})
    libsvm = server.upload("/train/file", "0 1:1\n1 1:2\n", features="1")
    for response in (matrix, libsvm):
        assert problem(response, 422, "option_does_not_apply")["field"] == "features"


def test_a_forms_lists_may_be_typed_with_commas(server):
    lists = {"C_grid": ["0.1, 1,", "10"], "features": "size, Weight, kg,shade", "ignore": "site,step"}
    model = server.train_file(FILE, target="y", kernel="linear", tune=True, folds=2, **lists)
    assert model["features"] == ["size", "Weight, kg", "shade"]
    assert sorted(cell["C"] for cell in model["tuning"]["cells"]) == [0.1, 1, 10]
    refusal = problem(server.upload("/compare/file", FILE, families="svm,nope"), 422, "invalid_value")
    assert "is 'nope'" in refusal["detail"]
    unknown = server.upload("/train/file", FILE, target="y", ignore="size,shad")
    assert "names 'shad'" in problem(unknown, 422, "unknown_column")["detail"]


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        (["a,b"], ["a,b"]),
        (["a", "b"], ["a", "b"]),
        (["b,a"], ["b", "a"]),
        (["c, A,B ,"], ["c", "a,b"]),
        ([","], [","]),
    ],
)
def test_a_name_keeps_its_commas(fields, names):
    assert split_names(fields, ["a", "b", "a,b", "c"]) == names
