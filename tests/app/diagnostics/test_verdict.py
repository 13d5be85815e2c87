import numpy as np
import pytest

from svmd.app.diagnostics.verdict.assessment import DOUBTFUL, FLATTERING, assess
from svmd.app.diagnostics.verdict.classes import classifier_evidence
from svmd.app.errors import Notice
from svmd.app.models.schemas import Model
from tests.support.diagnosing import Page, call, findings


def rows(sizes=(100, 100), apart=5.0, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), 4)) + apart * np.eye(4)[y]
    return {"X": X.tolist(), "y": np.array(["a", "b", "c", "d"])[y].tolist()}


def judge(server, model):
    diagnostics = server.get(f"/models/{model['id']}/diagnostics", limit=0)
    return diagnostics["assessment"]["level"], diagnostics["verdict"]


def test_a_model_that_misses_half_of_a_class_gets_no_good_verdict(server):
    model = server.train(rows((300, 100), apart=1.2), folds=3)
    recall = model["validation"]["per_class"][1]["recall"]
    assert 0.3 < recall < 0.6
    level, verdict = judge(server, model)
    assert level == "caution"
    assert verdict.startswith(f"It misses {1 - recall:.1%} of the rows of 'b'. In 3 stratified folds")
    assert f"weakest class is 'b', with a recall of {recall:.1%} on 100 unseen rows" in verdict
    assert "min_recall" in verdict.partition("First thing to try:")[2]
    assert Page(server, model).sections["verdict"].find("div").get("class") == "verdict caution"


def test_without_folds_the_weakest_class_is_that_of_the_training_rows(server):
    data = rows((300, 100), apart=1)
    model = server.train(data)
    recall = call(server, model, "evaluate", **data)["per_class"][1]["recall"]
    verdict = judge(server, model)[1]
    assert "no folds" in verdict
    assert f"a recall of {recall:.1%} on 100 training rows" in verdict


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groups": [row % 10 for row in range(200)]}, "In 5 grouped folds"),
        ({"tune": True, "C_grid": [1, 2], "folds": 2}, "optimistic"),
        ({"tune": True, "C_grid": [1, 2], "folds": 2, "outer_folds": 2}, "owes nothing to it"),
    ],
)
def test_the_verdict_names_the_folds(server, options, words):
    level, verdict = judge(server, server.train(rows(), kernel="linear", **options))
    assert level == "good"
    assert words in verdict


def test_a_rule_that_gives_every_row_one_class_is_blamed_for_it(server):
    level, verdict = judge(server, server.train(rows(apart=0.5), miss_cost=1e6))
    assert level == "alarm"
    assert "First thing to try: See on the curve whether miss_cost asks too much." in verdict


def test_a_warning_that_undermines_the_score_opens_the_verdict(server):
    model = Model.model_validate(server.train(rows(), folds=3))
    assert assess(model, [], classifier_evidence(model, [])).level == "good"
    for code in [*FLATTERING, *DOUBTFUL, "near_baseline"]:
        model.warnings = [Notice(code=code, message="The evidence.")]
        assessment = assess(model, [], classifier_evidence(model, []))
        assert assessment.level == ("caution" if code in DOUBTFUL else "alarm")
        assert "no alarm" not in assessment.paragraph
        assert code == "near_baseline" or assessment.evidence.startswith("The evidence.")


def test_a_finding_says_when_there_are_few_distinct_scores(server):
    random = np.random.default_rng(0)
    flag = np.arange(300) % 2
    X, y = np.column_stack([flag, random.normal(size=(300, 2))]), flag ^ (random.random(300) < 0.2)
    data = {"X": X.tolist(), "y": y.tolist()}
    found = findings(server, model := server.train(data, kernel="linear", folds=2))
    assert "many_support_vectors" not in found
    assert judge(server, model)[0] == "caution"
    evidence = found["few_distinct_scores"]["evidence"]
    assert "150 score -1" in evidence
    assert "150 score 1" in evidence
    # These put every training row on the margin, but no new row.
    wide = {"X": random.normal(size=(60, 400)).tolist(), "y": [0, 1] * 30}
    for model in (server.train(wide, kernel="linear"), server.train(data, gamma=1e4, C=10)):
        assert "few_distinct_scores" not in findings(server, model)


@pytest.mark.parametrize("options", [{}, {"task": "regression"}, {"algorithm": "logistic_regression"}])
def test_a_few_training_rows_outside_the_sample_are_recognised(server, options):
    X = np.random.default_rng(0).normal(size=(8029, 3))
    y = (X.sum(axis=1) + np.sin(99 * X[:, 0]) > 0).astype(int)
    kernel = {} if "algorithm" in options else {"kernel": "linear"}
    model = server.train({"X": X[29:].tolist(), "y": y[29:].tolist()}, **options, **kernel)
    for part, seen in ((slice(29), False), (slice(29, 34), True), (slice(100, 129), True)):
        reply = call(server, model, "evaluate", X=X[part].tolist(), y=y[part].tolist())
        assert ("training_overlap" in [each["code"] for each in reply["warnings"]]) == seen
        assert all((bound["kind"] == "estimate") == seen for bound in reply["bounds"])


def test_the_worst_rows_include_those_that_the_findings_name(server):
    data = rows((60, 60, 60, 60))
    for row, label in {0: "b", 1: "c", 2: "d", 61: "c", 62: "d", 121: "d"}.items():  # one in each machine
        data["y"][row] = label
    model = server.train(data, kernel="linear")
    named = findings(server, model)["suspect_labels"]["rows"]
    assert len(named) == 6
    table = Page(server, model).table("worst-rows")
    assert [int(row[0]) for row in table[:6]] == named
    assert [row[1:3] for row in table if row[0] == "121"] == [["d", "c"]]
