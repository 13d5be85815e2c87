from typing import get_args

import numpy as np
import pytest

from svmd.app.training.comparison.schemas import EXAMPLE, FamilyName
from tests.support.live import LINE, endless, eventually, problem, wait_until_gone
from tests.support.replies import codes

QUICK = ["svm", "logistic_regression", "boosted_stumps", "naive_bayes", "decision_tree"]


def compare(server, body, **options):
    response = server.http.post("/compare?wait=110", json={"folds": 2} | body | options)
    assert response.status_code == 200, response.text
    return response.json()


def by_name(comparison):
    return {family["name"]: family for family in comparison["families"]}


def rings(n_rows=600):
    X = np.random.default_rng(0).normal(size=(n_rows, 2)).round(3)
    return {"X": X.tolist(), "y": np.where(np.hypot(*X.T) < 1.2, "in", "out").tolist()}


def test_ten_families_are_ranked_and_the_best_served_one_trains_as_requested(server):
    rows = rings(1300)
    records = [
        {"a": a, "b": b, "note": at % 3, "ring": y}
        for at, ((a, b), y) in enumerate(zip(*rows.values(), strict=True))
    ]
    dataset_id = server.http.post("/datasets", json={"records": records}).json()["id"]
    job = compare(server, {"dataset_id": dataset_id, "target": "ring", "ignore": ["note"]})
    assert (job["kind"], job["progress"], job["model"]) == ("compare", 1, None)
    assert server.get(f"/jobs/{job['id']}") == job

    comparison, families = job["comparison"], by_name(job["comparison"])
    assert set(families) == set(get_args(FamilyName))
    assert (comparison["n_rows"], comparison["folds"], comparison["classes"]) == (1300, 2, ["in", "out"])
    accuracies = [family["scores"]["accuracy"] for family in families.values()]
    assert accuracies == sorted(accuracies, reverse=True)
    assert accuracies[-2] > 0.9
    assert families["logistic_regression"]["rank_probabilities"][-1] == 1  # rings are not linearly separable
    assert families["svm"]["scores"]["log_loss"] < 0.15
    probabilities = np.array([family["rank_probabilities"] for family in families.values()])
    assert probabilities.sum(axis=0) == pytest.approx(1)
    assert probabilities.sum(axis=1) == pytest.approx(1)

    model = server.train(comparison["train_request"])
    assert (model["algorithm"], model["features"]) == ("svm", ["a", "b"])
    assert families["svm"]["settings"].items() <= model["parameters"].items()


def test_the_svm_is_said_to_lose_where_one_threshold_hides_among_noise(server):
    X = np.random.default_rng(0).normal(size=(300, 40)).round(2)
    rows = {"X": X.tolist(), "y": (np.abs(X[:, 0]) > 0.7).tolist()}
    comparison = compare(server, rows, families=QUICK, metric="auc")["comparison"]
    assert not comparison["verdict"].startswith("The SVM")
    assert "Its gap to the first is clear" in comparison["verdict"]
    assert by_name(comparison)["boosted_stumps"]["beats_svm"] == 1
    assert server.train(rows | comparison["train_request"])["algorithm"] == "adaboost"


def test_noise_earns_no_family_more_than_chance(server):
    random = np.random.default_rng(0)
    rows = {"X": random.normal(size=(200, 600)).round(2).tolist(), "y": [0, 1] * 100}
    comparison = compare(server, rows, families=["svm", "nearest_neighbours", "neural_network"])["comparison"]
    assert max(family["scores"]["accuracy"] for family in comparison["families"]) < 0.62


def test_the_seed_settles_the_scores(server):
    def scores(seed):
        comparison = compare(server, rings(200), families=QUICK, seed=seed)["comparison"]
        return [(family["scores"], family["rank_probabilities"]) for family in comparison["families"]]

    assert scores(1 << 40) == scores(1 << 40) != scores(1)


def test_a_wide_sparse_file_with_a_class_of_one_row(server):
    random, lines = np.random.default_rng(0), ["9 1:1"]
    for label in [1, 2, 3] * 30:
        words = sorted({label, *random.integers(4, 100_000, 20).tolist()})
        lines.append(f"{label} " + " ".join(f"{word}:1" for word in words))
    file = "\n".join(lines)
    fields = {"format": "libsvm", "folds": 2, "families": [*QUICK, "nearest_neighbours", "neural_network"]}
    comparison = server.upload("/compare/file?wait=110", file, **fields).json()["comparison"]
    assert {family["status"] for family in comparison["families"]} == {"scored"}
    assert by_name(comparison)["neural_network"]["scores"]["accuracy"] > 0.9
    assert "features_selected" in codes(comparison)
    assert server.train_file(file, **comparison["train_request"])["parameters"]["scale"] == "none"


def test_many_rows_are_sampled_and_weightless_ones_left_out(server):
    rows = rings(24_000) | {"sample_weight": [0, 1, 2, 1, 1, 1, 1, 1] * 3000}
    comparison = compare(server, rows, families=["naive_bayes", "nearest_neighbours"])["comparison"]
    assert (comparison["n_rows"], comparison["train_request"]) == (20_000, None)
    assert codes(comparison) == ["rows_sampled", "weights_ignored"]
    assert "of the 21,000 rows" in comparison["warnings"][0]["message"]


def test_one_failure_leaves_the_other_families_ranked(server):
    rows = rings(60)
    body = {"X": (np.array(rows["X"]) * 1e40).tolist(), "y": rows["y"], "scale": "none"}  # beyond float32
    comparison = compare(server, body, families=["decision_tree", "naive_bayes"])["comparison"]
    assert [family["status"] for family in comparison["families"]] == ["scored", "failed"]
    assert codes(comparison) == ["family_failed"]
    problem(server.http.post("/compare", json=body | {"families": ["decision_tree"]}), 422, "invalid_data")


def test_the_example_works(server):
    comparison = compare(server, EXAMPLE)["comparison"]
    assert {family["status"] for family in comparison["families"]} == {"scored"}


def test_a_comparison_shows_progress_and_can_be_cancelled(server):
    body = {name: endless()[name] for name in ("X", "y")} | {"folds": 100}
    response = server.http.post("/compare?wait=0", json=body)
    assert response.status_code == 202
    eventually(lambda: server.get(response.headers["Location"])["progress"] > 0)
    forked = eventually(lambda: [each for trainer in server.trainers() for each in trainer.children()])
    job = server.http.post(f"{response.headers['Location']}/cancel").json()
    wait_until_gone(forked)
    assert (job["status"], job["comparison"]) == ("cancelled", None)


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"folds": 5}, "invalid_value", "folds"),
        ({"y": [0, 0, 0, 1]}, "invalid_value", "folds"),
        ({"families": ["xgboost"]}, "invalid_value", "families"),
        ({"kernel": "linear"}, "unknown_field", "kernel"),
        ({"ignore": ["x0"]}, "option_does_not_apply", "ignore"),
        ({"time_limit": 1e-9}, "invalid_value", "time_limit"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(server, options, code, field):
    response = server.http.post("/compare", json=LINE | {"folds": 2} | options)
    assert problem(response, 422, code)["field"] == field
