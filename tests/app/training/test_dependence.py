"""The warnings that shuffled folds flatter a model, and the advice that opens a poor model's reply."""

import re

import numpy as np
import pytest
from sklearn.datasets import load_wine

from svmd.app.data.features.examples import examples_from_matrix
from svmd.app.data.features.preparation import fit_preparation
from svmd.app.training.dependence.check import dependence_warnings
from svmd.app.training.input import TrainingInput
from svmd.app.training.schemas import TrainOptions
from svmd.solver.control import Budget, Control
from tests.support.dependent import days, independent, scans, table, walks

CODES = ("possible_groups", "possible_time_order")


def warned(model):
    return {each["code"]: each["message"] for each in model["warnings"] if each["code"] in CODES}


def scores_in(message):
    return [int(score) for score in re.search(r"is (\d+)% with shuffled folds, but (\d+)%", message).groups()]


@pytest.mark.parametrize(
    ("name", "form", "ignore"),
    [("subject", "s{}", []), ("subject", "s{}", ["subject"]), ("k", "{}", [])],
    ids=["a feature", "ignored", "numbers with no telling name"],
)
def test_groups_are_named_with_both_scores(server, name, form, ignore):
    X, y, subjects = scans(1)
    order = np.random.default_rng(1).permutation(len(y))
    file = table(X[order], y[order], **{name: list(map(form.format, subjects[order]))})
    model = server.train_file(file, target="y", folds=5, ignore=ignore)
    first = model["warnings"][0]
    assert first["code"] == "possible_groups"
    assert f"group_column={name}" in first["message"]
    shuffled, grouped = scores_in(first["message"])
    assert shuffled > 90
    assert shuffled - grouped > 15
    assert "no alarm" not in server.get(f"/models/{model['id']}/diagnostics")["verdict"]
    leaks = [each["message"] for each in model["warnings"] if each["code"] == "possible_leak"]
    assert len(leaks) == 1 - len(ignore)
    assert all(f"group_column={name}" in message for message in leaks)


def test_the_warning_repeats_under_tuning_and_goes_with_its_option(server):
    X, y, subjects = scans(2)
    file = table(X, y, subject=subjects)
    tuned = [warned(server.train_file(file, target="y", tune=True, C_grid=[1, 10])) for _ in range(2)]
    assert list(tuned[0]) == ["possible_groups"]
    assert tuned[0] == tuned[1]
    assert not warned(server.train_file(file, target="y", group_column="subject"))


def test_a_comparison_on_shuffled_groups_is_not_endorsed(server):
    X, y, subjects = scans(1)
    body = {"target": "y", "ignore": "subject", "families": "naive_bayes", "folds": 2}
    files = {"file": ("a.csv", table(X, y, subject=subjects))}
    shuffled, grouped = (
        server.http.post("/compare/file?wait=100", files=files, data=body | more).json()["comparison"]
        for more in ({}, {"group_column": "subject"})
    )
    assert shuffled["verdict"].startswith("Do not trust")
    assert "group_column=subject" in warned(shuffled)["possible_groups"]
    assert not warned(grouped)


def test_a_dropped_identifier_that_repeats_is_a_group(server):
    X, y, subjects = scans(0, subjects=200, each=3, width=30, noise=0.1)
    kept = (subjects < 60) | (np.arange(len(y)) % 3 == 0)
    file = table(X[kept], y[kept], ticket=[f"t{each}" for each in subjects[kept]])
    messages = {
        each["code"]: each["message"] for each in server.train_file(file, target="y", folds=5)["warnings"]
    }
    assert "group_column=ticket" in messages["column_dropped"]
    assert "group_column=ticket" in messages["possible_groups"]


def test_copies_of_rows_are_groups(server):
    X, y = (np.repeat(each, 3, axis=0).tolist() for each in independent(0, 40))
    model = server.train({"X": X, "y": y}, task="regression", C=10, folds=5)
    assert "100% of the rows have a copy" in warned(model)["possible_groups"]


@pytest.mark.parametrize("seed", range(2))
def test_random_walks_are_in_time_order(server, seed):
    X, y = walks(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    shuffled = table(X[order], y[order] > 0, date=days(len(y))[order])
    message = warned(server.train_file(shuffled, target="y", folds=5, ignore="date"))["possible_time_order"]
    assert "time_column=date" in message
    high, low = scores_in(message)
    assert high - low >= 8
    bare = server.train({"X": X.tolist(), "y": y.tolist()}, task="regression", scale="standard", folds=5)
    assert list(warned(bare)) == ["possible_time_order"]


@pytest.mark.parametrize("sorting", ["none", "target", "feature", "category"])
def test_independent_rows_raise_no_warning(server, sorting):
    """Though a category carries much of the signal, an id repeats, and two columns are dates."""
    X, y = independent(1)
    random = np.random.default_rng(1)
    jobs = random.integers(25, size=len(y))
    y += 2 * random.normal(size=25)[jobs]
    order = np.argsort(
        {"none": np.arange(len(y)), "target": y, "feature": X[:, 2], "category": jobs}[sorting]
    )
    columns = {
        "job": [f"job {job}" for job in jobs[order]],
        "born": np.datetime64("1980-01-01") + (1000 * X[order, 0]).astype(int),
        "age": (40 + 5 * X[order, 1]).astype(int),
        "clerk_id": random.integers(50, size=len(y)),
    }
    if sorting == "none":
        columns["date"] = days(len(y))
    assert not warned(
        server.train_file(table(X[order], y[order], **columns), target="y", task="regression", folds=5)
    )


@pytest.mark.parametrize(
    ("file", "fields", "expected"),
    [
        (
            "day.csv",
            {"target": "cnt", "task": "regression", "ignore": ["casual", "registered"]},
            "time_column=dteday",
        ),
        ("titanic_train.csv", {"target": "Survived"}, None),
        ("penguins.csv", {"target": "body_mass_g", "task": "regression"}, None),
        ("iris.data", {"target": "column_5"}, None),
    ],
)
def test_public_files(server, shared_data, file, fields, expected):
    messages = warned(server.train_file(shared_data / "files" / file, folds=5, **fields)).values()
    assert [expected in message for message in messages] == [True] if expected else not messages


def test_the_check_keeps_to_the_time_limit_and_survives_a_fit_that_fails():
    X, y, _ = scans(1)
    examples = examples_from_matrix(X, None, [0, 1], y, np.ones(len(y)))

    def codes(seconds, **options):
        data = TrainingInput(TrainOptions(folds=5, **options).model_dump(), examples, np.ones(2), X.size)
        preparation, budget = fit_preparation(examples, "none", X.size), Budget(Control(seconds))
        return [each.code for each in dependence_warnings(data, preparation, X, budget)]

    assert codes(60) == ["possible_time_order"]
    assert codes(0) == ["dependence_unchecked"]
    assert codes(60, nu=1) == []


def test_the_cause_of_a_poor_score_comes_first(server):
    X, y = load_wine(return_X_y=True)
    body = {"X": X.tolist(), "y": y.tolist(), "folds": 5}
    model = server.train(body)
    first, *others = model["warnings"]
    assert first["code"] == "uneven_scales"
    assert "scale=standard" in first["message"]
    assert [each["code"] for each in others] == ["class_missed"]
    assert "class_weight" not in others[0]["message"]
    assert server.train(body, scale="standard")["warnings"] == []
    assert "C is too small" in server.train(body, scale="standard", C=1e-4)["warnings"][0]["message"]
    memorised = server.train(body, scale="standard", gamma=100)["warnings"]
    assert [each["code"] for each in memorised] == ["gamma_too_large", "near_baseline", "class_missed"]
    assert all("gamma_too_large" in each["message"] for each in memorised[1:])
