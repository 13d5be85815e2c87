"""Labels are joined to logged rows by id, and rows are erased by id."""

import pytest

from tests.support.live import LINE, problem
from tests.support.logged import erase, feedback, labels_by_id, logged
from tests.support.replies import codes

TASKS = {
    "words": LINE | {"y": ["No", "No", "Yes", "Yes"]},
    "integers": LINE,
    "regression": LINE | {"y": [0.5, 1.5, 2.5, 3.5], "task": "regression"},
    "anomaly": {"X": LINE["X"], "task": "anomaly"},
}
IDS = ["a", "b", "c"]


def predicted(server, task="integers", **options):
    model = server.train(TASKS[task], **options)["id"]
    server.predict(model, LINE["X"][:3], ids=IDS)
    return model


@pytest.mark.also_on_postgres
def test_a_repeat_is_harmless_and_a_correction_replaces(server):
    model = predicted(server)
    for _ in range(2):
        assert feedback(server, model, ["a", "b"], [0, 0]) == {"matched": 2, "unmatched": 0, "warnings": []}
    reply = feedback(server, model, ["b", "stranger", "b"], [0, 1, 1])
    assert (reply["matched"], reply["unmatched"], codes(reply)) == (1, 1, ["ids_unmatched"])
    assert "'stranger'" in reply["warnings"][0]["message"]
    server.predict(model, [[8, 8], [9, 9]], ids=["a", "a"])
    assert labels_by_id(server, model) == {"a": 0, "b": 1, "c": None}
    assert logged(server, model).rows[-1] == [9, 9]


@pytest.mark.also_on_postgres
def test_a_bare_name_covers_its_versions_and_counts_an_id_once(server):
    first, second = (server.train(name="relabelled")["id"] for _ in range(2))
    server.predict(first, [[0, 0]] * 3, ids=["old", "both", "shadowed"])
    server.predict(second, [[0, 0]] * 3, ids=["new", "both", "shadowed"])
    reply = feedback(server, "relabelled@1", ["shadowed", "new"], [1, 1])
    assert (reply["matched"], reply["unmatched"]) == (1, 1)
    assert "bare name relabelled" in reply["warnings"][0]["message"]
    assert feedback(server, "relabelled", ["old", "both"], [0, 1])["matched"] == 2
    assert labels_by_id(server, first) == {"old": 0, "both": 1, "shadowed": 1}
    assert labels_by_id(server, second) == {"new": None, "both": 1, "shadowed": None}
    rows = logged(server, "relabelled")
    expected = [("both", second), ("new", second), ("old", first), ("shadowed", first)]
    assert sorted(zip(rows.ids, rows.model_ids, strict=True)) == expected


def test_labels_go_to_the_versions_of_their_task_and_classes(server):
    words = predicted(server, "words", name="changing")
    server.train(TASKS["integers"], name="changing", y=[5, 5, 6, 6])
    server.train(TASKS["regression"], name="changing")
    assert feedback(server, "changing", IDS, ["No", "No", "Yes"]) == {
        "matched": 3,
        "unmatched": 0,
        "warnings": [],
    }
    assert labels_by_id(server, words) == {"a": "No", "b": "No", "c": "Yes"}


@pytest.mark.parametrize(
    ("task", "labels", "options", "kept", "warnings"),
    [
        ("words", ["no", " YES", "Yes"], {}, ["No", "Yes", "Yes"], ["labels_respelt"]),
        ("words", ["No", "Yes", "Maybe"], {}, ["No", "Yes", "Maybe"], ["unknown_labels"]),
        ("integers", ["0", "1.0", None], {}, [0, 1, None], ["rows_skipped"]),
        ("regression", [1, 2.5, None], {}, [1.0, 2.5, None], ["rows_skipped"]),
        ("regression", ["0", "2.5", "-1"], {}, [0.0, 2.5, -1.0], []),
        ("anomaly", ["normal", "anomaly", "normal"], {}, ["normal", "anomaly", "normal"], []),
        ("anomaly", [1, 1, -1], {}, ["normal", "normal", "anomaly"], ["marks_read"]),
        ("anomaly", [1, 1, 1], {"anomaly_label": "1"}, ["anomaly"] * 3, ["marks_read"]),
    ],
)
def test_labels_are_read_as_evaluate_reads_them(server, task, labels, options, kept, warnings):
    model = predicted(server, task)
    assert codes(feedback(server, model, IDS, labels, **options)) == warnings
    assert repr(sorted(labels_by_id(server, model).items())) == repr(list(zip(IDS, kept, strict=True)))


@pytest.mark.parametrize(
    ("task", "labels", "code"),
    [
        ("words", ["No", "Yes"], "length_mismatch"),
        ("words", ["cat", "dog", "No"], "unknown_labels"),
        ("words", ["No", 1, "Yes"], "invalid_label"),
        ("words", [["No"], {}, "Yes"], "invalid_label"),
        ("words", [None] * 3, "invalid_label"),
        ("regression", ["1", "much", "3"], "invalid_label"),
        ("regression", [True, False, True], "invalid_label"),
        ("regression", [None] * 3, "invalid_label"),
        ("anomaly", [1, 1, 1], "unknown_labels"),
        ("anomaly", [None] * 3, "invalid_label"),
    ],
)
def test_bad_labels_are_refused_and_none_is_kept(server, task, labels, code):
    model = predicted(server, task)
    response = server.http.post("/feedback", json={"model_id": model, "ids": IDS, "labels": labels})
    assert problem(response, 422, code)["field"] == "labels"
    assert labels_by_id(server, model) == dict.fromkeys(IDS)


@pytest.mark.also_on_postgres
def test_rows_are_erased_from_one_version_a_name_or_every_model(server):
    models = [server.train(name=name)["id"] for name in ("erasing", "erasing", None)]
    ids = ["version", "name", "everywhere"]
    for model in models:
        server.predict(model, [[0, 0]] * 3, ids=ids)
    feedback(server, "erasing", ids, [0, 0, 0])
    assert erase(server, ["version"], model_id="erasing@1") == {"erased": 1, "unmatched": 0}
    assert erase(server, ["name", "name"], model_id="erasing") == {"erased": 1, "unmatched": 0}
    assert erase(server, ["everywhere", "nowhere"]) == {"erased": 1, "unmatched": 1}
    left = [labels_by_id(server, model) for model in models]
    assert left == [{}, {"version": 0}, {"version": None, "name": None}]
    server.predict(models[0], [[0, 0]], ids=["name"])
    assert labels_by_id(server, models[0]) == {"name": None}
    problem(server.http.post("/log/erase", json={"ids": ids, "model_id": "absent"}), 404, "model_not_found")
