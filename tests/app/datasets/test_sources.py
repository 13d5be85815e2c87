"""Training from each source, and the options that go with it."""

import gzip

import pytest

from tests.support.live import LINE, problem

RECORDS = [
    {
        "size": row + 0.5,
        "shade": ["red", "blue"][row % 2],
        "floor": row % 3,
        "weight": 1 + row % 4,
        "label": label,
    }
    for row, label in enumerate(["small"] * 15 + ["big"] * 15)
]
CSV = "".join(",".join(map(str, row)) + "\n" for row in [RECORDS[0], *(each.values() for each in RECORDS)])
TABLE = {"records": RECORDS, "target": "label"}
LIBSVM = "".join(f"{1 if row > 5 else -1} 1:{row} 3:0.5\n" for row in range(1, 11))


def test_records_a_file_and_a_dataset_give_one_model(server):
    dataset = server.upload("/datasets/file", CSV).json()
    models = [
        server.train(TABLE, folds=3),
        server.train_file(CSV, target="label", folds=3),
        server.train_file(gzip.compress(CSV.replace(",", ";").encode()), target="label", folds=3),
        server.train({"dataset_id": dataset["id"], "target": "label"}, folds=3),
    ]
    answers = [server.predict_records(model["id"], RECORDS)["decision_values"] for model in models]
    assert len(answers[0]) == len(RECORDS)
    for model, answer in zip(models, answers, strict=True):
        assert (model["classes"], model["n_rows"]) == (["big", "small"], 30)
        assert model["parameters"]["scale"] == "standard"
        assert model["validation"]["accuracy"] == models[0]["validation"]["accuracy"] > 0.5
        assert answer == pytest.approx(answers[0])


def test_form_fields_mean_what_json_fields_do(server):
    options = {"kernel": "poly", "C": 2.5, "gamma": 0.25, "degree": 2, "hard_margin": False, "seed": 3}
    options |= {"ignore": ["shade"], "categorical": ["floor"], "weight_column": "weight"}
    from_json = server.train(TABLE, class_weight={"big": 2}, **options)
    from_form = server.train_file(CSV, target="label", class_weight='{"big": 2}', **options)
    for field in ("parameters", "features", "n_support"):
        assert from_form[field] == from_json[field]
    assert from_form["features"] == ["size", "floor"]
    assert from_form["parameters"]["class_weight"] == {"big": 2, "small": 1}


def test_a_list_is_a_repeated_field_and_a_blank_field_is_not_given(server):
    fields = {"ignore": ["shade", "", "weight"], "class_weight": "balanced", "C": "", "sheet": ""}
    model = server.train_file(CSV, target="label", **fields)
    assert model["features"] == ["size", "floor"]
    assert (model["parameters"]["C"], model["parameters"]["class_weight"]) == (1, {"big": 1, "small": 1})


@pytest.mark.parametrize(
    ("name", "mark"), [("tab", "\t"), ("\\t", "\t"), ("semicolon", ";"), ("space", "  ")]
)
def test_a_delimiter_may_be_named(server, name, mark):
    assert len(server.train_file(CSV.replace(",", mark), target="label", delimiter=name)["features"]) == 4


def test_defaults_and_empty_lists_from_a_generated_client_pass(server):
    assert server.train(LINE, records=None, target=None, ignore=[], text=[], folds=None)["n_rows"] == 4
    assert server.train(TABLE, X=None, y=[], feature_names=[], sample_weight=None)["n_rows"] == 30


@pytest.mark.parametrize(
    ("body", "code", "text"),
    [
        ({}, "missing_field", "'X', 'records' or 'dataset_id'"),
        (LINE | TABLE, "option_does_not_apply", "Both 'X' and 'records'"),
        (TABLE | {"dataset_id": "1"}, "option_does_not_apply", "Both 'records' and 'dataset_id'"),
        (LINE | {"target": "a"}, "option_does_not_apply", "target does not apply"),
        (LINE | {"ignore": ["x0"]}, "option_does_not_apply", "ignore does not apply"),
        (LINE | {"weight_column": "x0"}, "option_does_not_apply", "in sample_weight"),
        (LINE | {"folds": 5}, "invalid_value", "at most 4 folds"),
        (LINE | {"hard_margin": True, "sample_weight": [1, 2, 1, 1]}, "option_does_not_apply", "no slack"),
        (TABLE | {"hard_margin": True, "weight_column": "weight"}, "option_does_not_apply", "no slack"),
        (TABLE | {"y": [0, 1]}, "option_does_not_apply", "y does not apply"),
        (TABLE | {"feature_names": ["a"]}, "option_does_not_apply", "feature_names does not apply"),
        (TABLE | {"sample_weight": [1]}, "option_does_not_apply", "weight_column"),
        (TABLE | {"records": []}, "invalid_value", "records is empty"),
        (TABLE | {"records": [{}, [1]]}, "invalid_value", "records at row 1 is a list"),
        (TABLE | {"ignore": [1]}, "invalid_value", "An entry of ignore is 1"),
        (TABLE | {"class_weight": {"bigg": 2}}, "invalid_value", "Did you mean 'big'?"),
    ],
)
def test_a_request_that_mixes_sources_or_their_options(server, body, code, text):
    assert text in problem(server.http.post("/train", json=body), 422, code)["detail"]


def test_an_unknown_dataset(server):
    problem(server.http.post("/train", json={"dataset_id": "0", "target": "a"}), 404, "dataset_not_found")


@pytest.mark.parametrize("fields", [{}, {"target": "lable"}])
def test_the_target_is_never_guessed(server, fields):
    response = server.upload("/train/file", CSV, **fields)
    assert (response.status_code, response.json()["field"]) == (422, "target")
    assert "'label'" in response.json()["detail"]


def test_a_libsvm_file_has_no_named_columns(server):
    model = server.train_file(LIBSVM)
    assert (model["classes"], model["parameters"]["scale"]) == ([-1, 1], "none")
    for field in ("target", "ignore", "weight_column"):
        response = server.upload("/train/file", LIBSVM, **{field: "1"})
        assert problem(response, 422, "option_does_not_apply")["field"] == field
