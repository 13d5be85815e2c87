"""Training like an earlier model."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest

from svmd.app.datasets.sources.schemas import ColumnOptions
from svmd.app.errors import ProblemError
from svmd.app.http.uploads import Upload
from svmd.app.local.model import LocalModel
from svmd.app.models.schemas import Model
from svmd.app.settings import Settings
from svmd.app.training.inheritance import Inheritance
from svmd.app.training.intake import accept
from svmd.app.training.job import train_model
from svmd.app.training.schemas import TrainFileRequest, TrainOptions, TrainRequest
from svmd.solver.control import Control
from tests.support.live import problem


def rows(n=60, seed=0, share=0.5, without=()):
    random = np.random.default_rng(seed)
    made = [
        {
            "a": round(random.normal() + 2 * (at < share * n), 2),
            "b": round(random.normal(), 2),
            "shop": f"s{at % 6}",
            "leak": round(random.normal(), 2),
            "y": "yes" if at < share * n else "no",
        }
        for at in range(n)
    ]
    return [{name: cell for name, cell in row.items() if name not in without} for row in made]


def as_csv(records, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def parent_of(**options) -> Model:
    source = {} if "X" in options else {"records": rows(), "target": "y"}
    data = accept(TrainRequest(**source | options), None, Settings())
    return LocalModel(train_model(data, Control(), lambda _: None), Settings()).summary


def child_of(parent, **options):
    source = {} if {"X", "records"} & options.keys() else {"records": rows(seed=1)}
    return accept(TrainRequest(**source | options), None, Settings(), parent)


def codes(data):
    return [warning.code for warning in data.examples.warnings]


def test_the_recipe_is_worked_out_afresh_and_the_lineage_recorded(server):
    options = {"class_weight": "balanced", "tune": True, "C_grid": [0.5, 2], "folds": 2, "ignore": ["leak"]}
    first = server.train({"records": rows(), "target": "y"}, name="recipe", **options)
    server.http.put("/models/recipe/aliases/production")
    later = rows(seed=1, share=0.25)
    dataset = server.http.post("/datasets", json={"records": later}).json()["id"]
    job = server.http.post(
        "/train?wait=100", json={"like": "recipe@production", "dataset_id": dataset}
    ).json()
    second, direct = job["model"], server.train({"records": later, "target": "y"}, **options)
    assert second["request"] == job["request"] == first["request"]
    assert second["parameters"] == direct["parameters"] != first["parameters"]
    assert (second["like"], second["dataset_ids"]) == (first["id"], [dataset])
    assert (first["like"], first["dataset_ids"]) == (None, None)
    assert (job["name"], job["target"], second["version"]) == ("recipe", "y", 2)
    assert second["warnings"][0]["code"] == "name_inherited"
    assert server.get("/models/recipe@production")["id"] == first["id"]
    archive = server.http.get(f"/models/{second['id']}/export").content
    assert server.upload("/models/import", archive).json()["like"] == first["id"]
    assert server.train({"like": "recipe", "dataset_id": dataset, "name": None})["name"] is None
    missing = server.http.post("/train", json={"like": "absent", "dataset_id": dataset})
    assert problem(missing, 404, "model_not_found")["field"] == "like"


def test_a_file_inherits_how_to_read_it_only_where_that_applies(server):
    first = server.train_file(as_csv(rows(), "|"), target="y", delimiter="pipe", format="csv", C=3)
    assert server.train_file(as_csv(rows(seed=1), "|"), like=first["id"])["request"]["delimiter"] == "|"
    lines = "\n".join(str(row).replace("'", '"') for row in rows(seed=1))
    assert server.train_file(lines, "new.jsonl", like=first["id"])["parameters"]["C"] == 3
    assert server.train({"records": rows(seed=1), "like": first["id"]})["parameters"]["C"] == 3


@pytest.mark.parametrize(
    ("earlier", "given", "expected"),
    [
        ({"kernel": "poly", "degree": 2, "C": 3}, {"kernel": "rbf"}, {"kernel": "rbf", "degree": 3, "C": 3}),
        ({"gamma": 2, "C": 3}, {"algorithm": "adaboost"}, {"gamma": "scale", "C": 1}),
        ({"tune": True, "C_grid": [1, 2], "folds": 2}, {"C": 1}, {"tune": False, "C_grid": None, "folds": 2}),
        ({"nu": 0.3}, {"C": 5}, {"nu": None, "C": 5}),
        ({"C": 5}, {"nu": 0.3}, {"nu": 0.3, "C": 1}),
        ({"min_recall": 0.8}, {"miss_cost": 3}, {"min_recall": None, "miss_cost": 3}),
        ({"time_column": "b", "time_gap": 1}, {"group_column": "shop"}, {"time_column": None, "time_gap": 0}),
        (
            {"nu": 0.3, "probability": True},
            {"task": "anomaly"},
            {"nu": None, "target": None, "ignore": ["y"]},
        ),
    ],
)
def test_an_override_drops_what_it_makes_inapplicable(earlier, given, expected):
    data = child_of(parent_of(**earlier), **given)
    assert {name: data.request.get(name) for name in expected} == expected
    assert "option_dropped" in codes(data)


def test_a_dropped_option_is_named_with_the_version_that_had_it():
    parent = parent_of(min_recall=0.8).model_copy(update={"name": "churn", "version": 3})
    messages = {each.code: each.message for each in child_of(parent, threshold=0.3).examples.warnings}
    assert messages["option_dropped"].startswith("Not inherited from churn@3: min_recall.")


def test_a_given_option_that_does_not_apply_is_still_refused():
    with pytest.raises(ProblemError, match="degree does not apply"):
        child_of(parent_of(kernel="linear"), degree=2)


def test_null_resets_an_option_but_a_generated_clients_defaults_do_not():
    parent = parent_of(kernel="linear", C=3, folds=2, ignore=["leak"])
    reset = child_of(parent, C=None, folds=None).request
    assert (reset["kernel"], reset["C"], reset.get("folds")) == ("linear", 1, None)
    defaults = dict(TrainOptions()) | dict(ColumnOptions()) | {"ignore": [], "dataset_ids": [], "seed": 4}
    generated = child_of(parent, **defaults)
    assert generated.request == parent.request | {"seed": 4}
    assert "defaults_ignored" in codes(generated)


def test_inherited_columns_meet_the_new_rows():
    parent = parent_of(ignore=["leak"], group_column="shop", folds=2)
    lacking = child_of(parent, records=rows(without=["leak", "b"]))
    assert (lacking.examples.features, lacking.request["ignore"]) == (["a"], ["leak"])
    assert "columns_changed" in codes(lacking)
    assert "leak" in child_of(parent, numeric=["leak"]).examples.features
    for source in ({"records": rows(without=["shop"])}, {"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1]}):
        with pytest.raises(ProblemError) as caught:
            child_of(parent, **source)
        assert f"group_column was inherited from model {parent.id}" in caught.value.problem.detail
    assert child_of(parent, records=rows(without=["shop"]), group_column=None).examples.fold_keys is None


def test_a_model_of_X_keeps_its_units_and_names(tmp_path):
    X, y = [[at, at % 3] for at in range(60)], [at // 30 for at in range(60)]
    parent = parent_of(X=X, y=y, feature_names=["id", "code"])
    assert child_of(parent, X=X, y=y).examples.features == ["id", "code"]
    (path := tmp_path / "rows.csv").write_text(as_csv([{"id": a, "code": b, "y": a // 30} for a, b in X]))
    data = accept(TrainFileRequest(file=Upload(path, None)), None, Settings(), parent)
    assert (data.options["scale"], data.examples.features) == ("none", ["id", "code"])


@pytest.mark.parametrize("options", [{"C": 3}, {"tune": True, "C_grid": [1, 2]}, {"algorithm": "adaboost"}])
def test_a_model_without_a_request_gives_its_parameters_and_columns(options):
    parent = parent_of(ignore=["leak"], folds=2, **options).model_copy(update={"request": None})
    data = child_of(parent)
    assert codes(data)[0] == "no_request"
    assert (data.examples.features, data.options["folds"]) == (parent.features, 2)
    assert all(data.options[name] == value for name, value in options.items() if name != "C_grid")


def test_a_model_of_the_first_release_keeps_its_columns_and_parameters():
    path = Path(__file__).parents[2] / "releases" / "0.1.0" / "table.svmd"
    parent = LocalModel.open(path, Settings()).summary
    request = TrainRequest(records=rows())
    inheritance = Inheritance(request, parent)
    assert (request.target, request.kernel) == (parent.target, parent.parameters.kernel)
    assert set(inheritance.column_use().needed) >= {parent.target, *parent.features}


def test_an_imported_libsvm_model_gives_its_kernel(server):
    X, y = [[0, 0], [1, 1], [2, 2], [3, 3]], [0, 0, 1, 1]
    trained = server.train({"X": X, "y": y}, kernel="poly", degree=2, gamma=0.5)
    text = server.http.get(f"/models/{trained['id']}/export?format=libsvm").content
    imported = server.upload("/models/import", text).json()
    again = server.train({"X": X, "y": y, "like": imported["id"]})
    assert [again["parameters"][name] for name in ("kernel", "degree", "gamma")] == ["poly", 2, 0.5]
    assert again["warnings"][0]["code"] == "no_request"
