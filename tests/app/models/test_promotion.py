"""Moving an alias to a version that may break its callers."""

from itertools import count

import pytest

from tests.support.aliases import point
from tests.support.live import problem

NAMES = (f"promoted{number}" for number in count())
N = 24
CELLS = {
    "a": [row % 2 + row / 100 for row in range(N)],
    "b": [row % 5 / 2 for row in range(N)],
    "c": [row % 7 / 2 for row in range(N)],
    "colour": ["red", "blue", "green"] * (N // 3),
}


def table(*names, labels=("no", "yes"), cells=None, **options):
    columns = {name: CELLS[name] for name in names} | (cells or {}) | {"t": list(labels) * (N // len(labels))}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {"records": records, "target": "t", "X": None, "y": None} | options


def matrix(width):
    return {"X": [[row + 0.5] * width for row in range(N)], "y": [0, 1] * (N // 2)}


def vectors(length):
    return table("a", cells={"v": [[row / 2] * length for row in range(N)]})


def two_versions(server, old, new):
    name = next(NAMES)
    first, second = (server.train(name=name, **request) for request in (old, new))
    assert point(server, first["id"])["warnings"] == first["warnings"]
    return name, first, second


REGRESSION = {"task": "regression", "labels": (0.5, 1.5, 4.5)}
BREAKING = {
    "it needs 1 other column: 'b'": (table("a", "colour"), table("a", "b", "colour")),
    "it reads 'b' as categorical, not numeric": (
        table("b", "colour"),
        table("b", "colour", categorical=["b"]),
    ),
    "it reads 'v' as a vector of 4, not a vector of 3": (vectors(3), vectors(4)),
    "a row of X has 2 values, not 3": (matrix(3), matrix(2)),
    "a row of X has 1 value, not 2 (without 'b')": (table("a", "b"), table("a")),
    "a row of X has 1 value, not 4 (without 'v')": (vectors(3), table("a")),
    "X has its columns in another order: 'b', 'a'": (table("a", "b"), table("b", "a")),
    "it takes records, and no X": (table("a"), table("a", "colour")),
    "it also predicts 'maybe'; it never predicts 'no'": (table("a"), table("a", labels=("maybe", "yes"))),
    "another type: '0', '1' in place of 0, 1": (table("a", labels=(0, 1)), table("a", labels=("0", "1"))),
    "it never predicts 0, 1": (table("a", labels=(0, 1)), table("a", labels=(False, True))),
    "its task is regression, not classification": (table("a"), table("a", **REGRESSION)),
    "it gives no probabilities": (table("a", probability=True), table("a")),
    "it gives no intervals": (table("a", **REGRESSION, coverage=0.5), table("a", **REGRESSION)),
    "it gives no class_scores": (table("a", labels="xyz", multiclass="ovr"), table("a", labels="xyz")),
}


@pytest.mark.parametrize("words", BREAKING)
def test_a_breaking_move_warns_and_with_strict_changes_nothing(server, words):
    name, _, second = two_versions(server, *BREAKING[words])
    before = server.get(f"/models/{name}/aliases")
    refused = server.http.put(f"/models/{name}@2/aliases/production?strict=true")
    assert words in problem(refused, 409, "incompatible_version")["detail"]
    assert server.get(f"/models/{name}/aliases") == before

    warning, *others = point(server, f"{name}@2")["warnings"]
    assert warning["code"] == "incompatible_version"
    assert words in warning["message"]
    assert f"PUT /models/{name}@1/aliases/production" in warning["message"]
    assert others == second["warnings"]
    assert server.get(f"/models/{name}@production") == second | {"aliases": ["production"]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (table("a", "b"), table("a", "b", kernel="linear", probability=True)),
        (table("a", "b", "colour"), table("colour", "a")),
        (table("a", "colour"), table("colour", cells={"A": CELLS["a"]})),
    ],
)
def test_a_move_that_breaks_no_request_is_quiet(server, old, new):
    name, _, second = two_versions(server, old, new)
    moved = server.http.put(f"/models/{name}@2/aliases/production?strict=true")
    assert moved.json() == second | {"aliases": ["production"]}
    request = {"model_id": f"{name}@production", "records": old["records"]}
    assert server.http.post("/predict", json=request).json()["model_id"] == second["id"]
