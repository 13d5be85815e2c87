import pytest

from svmd.app.models.exchange.schemas import EXAMPLE_MODEL

RECORDS = [
    {
        "size": [0, 0, 0, 0.1, 7.3][n % 5],
        "colour": ["red", "blue", "red"][n % 3],
        "day": f"2024-01-{n + 1:02}",
        "note": "good stuff" if n % 2 else "bad stuff",
        "label": n % 2,
    }
    for n in range(21)
]


def inputs_of(server, model):
    """Also checks that the typical values make a row that predicts without a warning."""
    page = server.get(f"/models/{model['id']}/inputs", limit=100_000)
    assert [each["name"] for each in page["items"]] == model["features"]
    record = {each["name"]: each["typical"] for each in page["items"]}
    reply = server.http.post("/predict", json={"model_id": model["id"], "records": [record]})
    assert (reply.status_code, reply.json().get("warnings")) == (200, []), reply.text
    return page


@pytest.mark.parametrize("algorithm", ["svm", "adaboost", "logistic_regression"])
def test_a_table_gives_medians_ranges_and_categories(server, algorithm):
    model = server.train({"records": RECORDS}, target="label", text=["note"], algorithm=algorithm)
    size, colour, day, note = inputs_of(server, model)["items"]
    assert (size["kind"], size["typical"], size["low"], size["high"]) == ("numeric", 0, 0, 7.3)
    assert (colour["typical"], colour["categories"]) == ("red", ["blue", "red"])
    assert (day["kind"], day["typical"], day["high"]) == ("date", "2024-01-11", "2024-01-21")
    assert (note["kind"], "stuff" in note["typical"]) == ("text", True)


def test_sparse_features_are_those_of_one_row(server):
    lines = "".join(f"{n % 2} {1 + n % 2}:1 {100 * n + 3}:2.5\n" for n in range(40))
    page = inputs_of(server, server.train_file(lines.encode(), format="libsvm"))
    assert page["sparse"]
    assert sorted(each["typical"] for each in page["items"] if each["typical"]) == [1, 2.5]


def test_an_imported_model_has_no_range(server):
    model = server.upload("/models/import", EXAMPLE_MODEL.encode()).json()
    assert {(each["low"], each["high"]) for each in inputs_of(server, model)["items"]} == {(None, None)}
