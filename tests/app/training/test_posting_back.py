"""A model's parameters fit the same machines again, and its request repeats the whole training."""

import csv
import io
import json

import jsonschema_rs
import pytest

from svmd.app.models.schemas import Parameters
from tests.releases.replaying import serve
from tests.releases.write import RELEASES
from tests.support.archives import closed, opened
from tests.support.exchanging import customers, export, imported, libsvm_text, try_import
from tests.support.forms import ANOMALY, CLASSES, FORMS, GRID, REGRESSION, X
from tests.support.live import LINE, problem

TWO = {"y": [each == "a" for each in CLASSES]}
RECORDS = {"records": customers(45), "target": "risk", "text": ["note"]}
CASES = {name: options for name, options in FORMS.items() if "file" not in options} | {
    "defaults": {"y": CLASSES},
    "tuned linear": {"y": CLASSES, "kernel": "linear", "tune": True, "folds": 2, "C_grid": [0.3, 3]},
    "poly": {"y": CLASSES, "kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto", "scale": "minmax"},
    "sigmoid": {"y": CLASSES, "kernel": "sigmoid", "coef0": -0.5, "class_weight": "balanced"},
    "hard margin": {"y": CLASSES, "hard_margin": True, "gamma": 5},
    "needless landmarks": {"y": CLASSES, "landmarks": 500},
    "recall": TWO | {"kernel": "linear", "min_recall": 0.9, "folds": 3, "class_weight": "balanced"},
    "cost": TWO | {"gamma": 0.2, "miss_cost": 4, "seed": 7},
    "logistic": {"y": CLASSES, "algorithm": "logistic_regression", "probability": True, "folds": 3},
    "tuned logistic": TWO | {"algorithm": "logistic_regression", "tune": True, "C_grid": [0.3, 3]},
    "adaboost": {"y": CLASSES, "algorithm": "adaboost", "rounds": 5, "depth": 2},
    "stopped adaboost": TWO | {"algorithm": "adaboost", "rounds": 9, "early_stopping": True, "patience": 2},
    "tuned svr": REGRESSION | GRID | {"epsilon_grid": [0.2, 0.4], "scale": "standard"},
    "linear one class": ANOMALY | {"kernel": "linear"},
    "table": RECORDS | {"ngrams": 2, "date_parts": True, "class_weight": "balanced"},
}
SOURCE = ("y", "records", "target", "text")


def as_csv(records):
    writer = csv.DictWriter(text := io.StringIO(), records[0])
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def as_fields(options):
    """As jq writes them: a string as it is, and anything else, null too, as JSON."""
    return {
        name: each if isinstance(each, str | list) else json.dumps(each) for name, each in options.items()
    }


def answers(server, model, rows):
    reply = server.http.post("/predict", json={"model_id": model["id"]} | rows).raise_for_status().json()
    return reply | {"model_id": None}


def machines(server, model):
    """Everything that the fit on all rows stored, without what the folds add to it."""
    tree = opened(export(server, model))
    arrays = tree["predictor.npz"] | tree.get("vectors.npz", {})
    return {name: array.tobytes() for name, array in arrays.items() if name != "manifest.json"}


@pytest.mark.parametrize("case", CASES)
def test_parameters_and_request_each_give_the_model_again(server, case):
    options = CASES[case]
    rows = {"records": options["records"]} if "records" in options else {"X": X.tolist()}
    source = rows | {name: options[name] for name in SOURCE if name in options}
    model = server.train(rows | options)
    expected = answers(server, model, rows)

    again = server.train(source | model["parameters"])
    assert again["parameters"] == model["parameters"]
    assert machines(server, again) == machines(server, model) != {}
    on_folds = model["parameters"]["probability"] or model["decision"] or model["parameters"]["coverage"]
    if not (on_folds and model["parameters"]["gamma"] not in (None, options.get("gamma"))):
        assert answers(server, again, rows) == expected

    labels = {"y": options["y"]} if "y" in options else {}
    repeated = server.train(rows | labels | model["request"])
    for part in ("request", "parameters", "scores", "decision"):
        assert repeated[part] == model[part]
    assert answers(server, repeated, rows) == expected
    assert imported(server, export(server, model))["request"] == model["request"]


@pytest.mark.parametrize(
    "options",
    [
        {"target": "risk", "kernel": "linear", "class_weight": "balanced", "probability": True, "folds": 2},
        {"target": "risk", "algorithm": "adaboost", "rounds": 4},
        {"target": "age", "task": "regression", "kernel": "poly"},
        {"task": "anomaly"},
    ],
    ids=["svm", "adaboost", "regression", "anomaly"],
)
def test_both_can_be_posted_as_a_form(server, options):
    file, rows = as_csv(customers(45)), {"records": customers(45)}
    model = server.train_file(file, **options)
    target, used = {"target": options.get("target")}, model["parameters"]
    blanks = {name: None for name, value in used.items() if value is None}
    for fields in (as_fields(used) | target, as_fields(used) | blanks | target, as_fields(model["request"])):
        again = server.train_file(file, **fields)
        assert again["parameters"] == used
        assert answers(server, again, rows) == answers(server, model, rows)


def test_the_request_is_what_was_asked_and_holds_no_data(server):
    asked = {"target": "risk", "class_weight": "balanced", "delimiter": "comma", "ignore": "note,joined"}
    reply = server.upload("/train/file?wait=100", as_csv(customers(45)), name="asked", **asked)
    job = reply.raise_for_status().json()
    request, used = job["model"]["request"], job["model"]["parameters"]
    assert job["request"] == request == server.get("/models/asked")["request"]
    assert (request["gamma"], request["scale"], request["class_weight"]) == ("scale", "auto", "balanced")
    assert (type(used["gamma"]), used["scale"], len(used["class_weight"])) == (float, "standard", 3)
    assert (request["target"], request["ignore"], request["delimiter"]) == ("risk", ["note", "joined"], ",")
    assert not {"file", "name"} & set(request)

    data = {"feature_names": ["a", "b"], "sample_weight": [1, 2, 1, 2], "groups": [1, 2, 1, 2]}
    assert server.train(LINE | data)["request"] == server.train(LINE)["request"]


def test_a_job_shows_its_request_before_it_has_a_model(launch):
    server = launch(workers=0).ready()
    assert server.get(f"/jobs/{server.submit(LINE | {'C': 3})}")["request"]["C"] == 3
    job = server.http.post("/compare?wait=0", json=LINE | {"families": ["svm"], "folds": 2, "scale": None})
    assert job.json()["request"].items() >= {"families": ["svm"], "folds": 2, "scale": "auto"}.items()


def test_a_brief_list_leaves_out_only_a_request_that_names_many_columns(server):
    names = [f"c{at}" for at in range(101)]
    records = [dict.fromkeys(names, row) | {"y": row > 1} for row in range(4)]
    for numeric, is_shown in ((names, False), (names[1:], True)):
        model = server.train({"records": records, "target": "y", "numeric": numeric})
        assert model["request"]["numeric"] == numeric
        (job,) = server.get("/jobs", model_id=model["id"], brief=True)["items"]
        assert job["request"] == job["model"]["request"] == (model["request"] if is_shown else None)


def test_every_option_may_be_null_as_the_document_says(server):
    components = server.get("/openapi.json")["components"]
    nulls = dict.fromkeys(components["schemas"]["TrainRequest"]["properties"])
    assert set(Parameters.model_fields) <= set(nulls)
    jsonschema_rs.validate({"$ref": "#/components/schemas/TrainRequest", "components": components}, nulls)
    assert server.train(nulls | LINE)["request"] == server.train(LINE)["request"]
    for wrong in ({"C": "1"}, {"tune": 1}, {"degree": 2.5}, {"gamma": "null"}):
        problem(server.http.post("/train", json=LINE | wrong), 422, "invalid_value")


def test_the_parameters_of_an_imported_libsvm_model_train_its_like(server):
    file = libsvm_text(X, [int(each) for each in TWO["y"]])
    model = server.train_file(file, kernel="poly", degree=2)
    copy = imported(server, export(server, model, "libsvm"))
    assert copy["request"] is None
    assert server.train_file(file, **as_fields(copy["parameters"]))["parameters"] == model["parameters"]


def test_the_parameters_of_a_model_of_the_first_release_can_be_posted(tmp_path):
    with serve(RELEASES[0], tmp_path) as server:
        models = [model for model in server.ready().get("/models")["items"] if model["n_rows"]]
        (dataset,) = server.get("/datasets")["items"]
        assert len({model["algorithm"] for model in models}) > 1
        for model in models:
            classes, used = model["classes"], model["parameters"]
            source = {"X": X.tolist(), "y": [classes[row % len(classes)] for row in range(len(X))]}
            if model["target"]:
                text = [column["name"] for column in model["columns"] if column["kind"] == "text"]
                source = {"dataset_id": dataset["id"], "target": model["target"], "text": text}
            again = server.train(source | used)
            assert again["algorithm"] == model["algorithm"]
            assert {name: again["parameters"][name] for name in used if used[name] is not None} == {
                name: value for name, value in used.items() if value is not None
            }


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"kernel": "linear"}, "disagree about kernel"),
        ({"task": "anomaly"}, "disagree about task"),
        ({"C": 2.0}, "disagree about C"),
        ({"scale": "<b>"}, "'scale' in its request is wrong"),
        ({"ignore": "a"}, "'ignore' in its request is wrong"),
        ({"skip_rows": True}, "'skip_rows' in its request is wrong"),
        ({"y": [1]}, "'y', which is no option"),
        ({"dataset_id": "a"}, "which is no option"),
        ({"later": [[1]]}, "not a plain value"),
        ({"later": float("nan")}, "not a plain value"),
        ({"later": 1 << 70}, "not a plain value"),
        ({"later": ["an option of a later release"]}, None),
    ],
)
def test_an_imported_request_is_checked(server, archive, change, reason):
    tree = opened(archive)
    assert tree["model.json"]["format"] == 1
    request = tree["model.json"]["summary"]["request"]
    request |= change
    if reason:
        assert reason in problem(try_import(server, closed(tree)), 422, "invalid_model_file")["detail"]
    else:
        assert imported(server, closed(tree))["request"] == request


@pytest.fixture(scope="module")
def archive(server):
    return export(server, server.train(LINE))
