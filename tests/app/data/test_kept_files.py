"""Files as people keep them, from training to prediction."""

import numpy as np

from tests.support.live import problem
from tests.support.replies import messages


def test_a_saved_index_does_not_give_the_label_away(server):
    rng = np.random.default_rng(0)
    rows = [
        f"{n},{rng.normal(4 * (n >= 500)):.2f},{'ab'[int(n >= 500)]}\n" for n in rng.permutation(1000)[:60]
    ]
    model = server.train_file(",size,label\n" + "".join(rows), target="label")
    assert model["features"] == ["size"]
    assert "saved index" in messages(model)["column_dropped"]
    answers = server.predict_file(model["id"], ",size\n0,4.2\n1,-0.3\n")
    assert [row["prediction"] for row in answers] == ["b", "a"]


def test_a_lone_class_at_the_top_is_named_and_skip_rows_drops_it(server):
    content = "colour,ripe\nskin,verdict\n" + "red,yes\ngreen,no\n" * 6
    assert "'verdict' (row 0)" in messages(server.train_file(content, target="ripe"))["lone_class_at_top"]
    model = server.train_file(content, target="ripe", skip_rows=1)
    assert (model["classes"], list(messages(model))) == (["no", "yes"], ["header_rows_skipped"])
    problem(server.upload("/train/file", content, target="ripe", skip_rows=-1), 422, "invalid_value")


def test_a_model_of_text_scores_a_list_of_lines(server):
    rows = [f"spam\twin {n} free cash now\nham\tsee you at {n} then\n" for n in range(12)]
    lines = ["win, win, free cash", "see you, then", "at 5, see you"]
    for header, target in [("label\tmessage\n", "label"), ("", "column_1")]:
        model = server.train_file(header + "".join(rows), target=target)
        answers = server.predict_file(model["id"], "\n".join(lines))
        found = [(row[model["features"][0]], row["prediction"]) for row in answers]
        assert found == list(zip(lines, ["spam", "ham", "ham"], strict=True))


def test_libsvm_labels_match_classes_as_numbers(server):
    model = server.train({"X": [[0], [1], [8], [9]], "y": ["01", "01", "02", "02"]})
    response = server.upload(f"/models/{model['id']}/evaluate/file", "01 1:1\n1.0 1:0.5\n2 1:9\n")
    assert response.json()["accuracy"] == 1, response.text


def test_a_line_that_may_be_one_text_is_not_split_silently(server):
    rows = [f"win {n} free cash now,spam\nsee you at {n} then,ham\n" for n in range(12)]
    model = server.train_file("".join(rows), target="column_2", header="false")
    reply = server.upload("/predict/file", "see you,then\n", model_id=model["id"])
    assert "delimiter=none" in reply.headers["Svmd-Warnings"]


def test_orange_flags_apply_unless_the_request_overrules_them(server):
    header = "size\tnote\tcount\tripe\nc\tc\tc\td\n\tmeta\tweight\tclass\n"
    content = header + "".join(f"{n}.5\t{n % 5}.1\t{n % 3 + 1}\t{'ny'[n // 6]}\n" for n in range(12))
    dataset = server.upload("/datasets/file", content).json()

    def train(**options):
        return server.train({"dataset_id": dataset["id"], "target": "ripe"}, **options)

    def roles(model):
        return [column["role"] for column in model["columns"][:3]]

    assert roles(model := train()) == ["feature", "ignored", "weight"]
    assert "'note' is left out" in messages(model)["flags_applied"]
    assert roles(train(numeric=["count"], features=["note", "count"])) == ["ignored", "feature", "feature"]
    assert roles(train(weight_column="note")) == ["feature", "weight", "ignored"]


def test_evaluation_refuses_lists_of_labels_as_training_does(server):
    model = server.train_file("x,y\n" + "1,a\n2,b\n" * 3, target="y")
    body = {"records": [{"x": 1, "y": ["a", "b"]}, {"x": 2, "y": ["b"]}]}
    response = server.http.post(f"/models/{model['id']}/evaluate", json=body)
    problem(response, 422, "invalid_label")
    assert "multi-label" in response.text
