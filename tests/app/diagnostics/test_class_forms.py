"""Classifiers that set one class against the rest, or are given nu."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, precision_recall_fscore_support

from tests.support.diagnosing import Page, call

TOPICS = {"food": "soup bread", "sport": "goal match", "<i>tax": "refund invoice"}


@pytest.fixture(scope="module")
def topics(server):
    random, filler = np.random.default_rng(0), [f"word{letter}" for letter in "abcdefghijklmnop"]
    records = [
        {"note": " ".join([random.choice(own.split()), *random.choice(filler, 5)]), "topic": topic}
        for topic, own in [*TOPICS.items()] * 40
    ]
    return server.train(
        {"records": records}, target="topic", text=["note"], kernel="linear", multiclass="ovr"
    )


def test_each_class_has_a_machine_and_its_telling_words(server, topics):
    machines = server.get(f"/models/{topics['id']}/diagnostics")["machines"]
    assert [(each["negative_class"], each["positive_class"]) for each in machines] == [
        (None, label) for label in topics["classes"]
    ]
    for machine, (label, listed) in zip(machines, Page(server, topics).table("telling-words"), strict=True):
        assert set(machine["telling_words"][:2]) == set(listed.split(", ")[:2]) == set(TOPICS[label].split())
        assert all("not about the whole model" in bound["conditions"][-1] for bound in machine["bounds"])


def test_an_explanation_splits_the_winning_class_score(server, topics):
    records = [{"note": "worda goal wordb"}]
    (explained,) = call(server, topics, "explain", records=records)["explanations"]
    (scores,) = server.predict_records(topics["id"], records)["class_scores"]
    (share,) = explained["contributions"]
    assert explained["class_scores"] == pytest.approx(scores)
    assert explained["baseline"] + share["contribution"] == pytest.approx(max(scores))
    assert (explained["prediction"], share["words"][0]["word"]) == ("sport", "goal")
    assert explained["rival"] == topics["classes"][np.argsort(scores)[-2]]
    flip = explained["flip"]
    assert (
        server.predict_records(topics["id"], [flip["record"]])["predictions"]
        == [flip["prediction"]]
        != ["sport"]
    )


@pytest.mark.parametrize(
    ("n_classes", "options"), [(2, {"nu": 0.5}), (2, {"multiclass": "ovr"}), (3, {"multiclass": "ovr"})]
)
def test_metrics_flips_and_bounds(server, n_classes, options):
    y = np.arange(120) % n_classes
    X, new = np.random.default_rng(0).normal(size=(2, 120, 2)) + 1.5 * np.eye(3)[y, :2]
    model = server.train({"X": X.tolist(), "y": y.tolist()}, kernel="linear", **options)
    answers = server.predict(model["id"], new.tolist())
    metrics = call(server, model, "evaluate", X=new.tolist(), y=y.tolist())["metrics"]
    expected = precision_recall_fscore_support(
        y, answers["predictions"], average="binary" if n_classes == 2 else "macro"
    )
    assert [metrics[name] for name in ("precision", "recall", "f1")] == pytest.approx(expected[:3])
    if n_classes == 2:
        assert metrics["average_precision"] == pytest.approx(
            average_precision_score(y, answers["decision_values"])
        )
    for explained in call(server, model, "explain", X=new[:5].tolist())["explanations"]:
        assert server.predict(model["id"], [explained["flip"]["x"]])["predictions"] != [
            explained["prediction"]
        ]
    # Leaving a row out changes the C that nu amounts to, and so every other row's α.
    bound = server.get(f"/models/{model['id']}/diagnostics")["machines"][0]["bounds"][0]
    assert bound["kind"] == ("estimate" if "nu" in options else "leave_one_out")
    assert "The boundary" in Page(server, model).text("picture")
