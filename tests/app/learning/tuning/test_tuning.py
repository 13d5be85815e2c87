import json
import re

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_moons
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tests.support.live import LINE, endless, eventually, problem
from tests.support.replies import messages

X, y = make_moons(300, noise=0.3, random_state=0)
MOONS = {"X": X.tolist(), "y": y.tolist()}
GRID = {"C_grid": [0.001, 1, 10], "gamma_grid": [0.01, 1, 1000]}


@pytest.fixture(scope="module")
def tuned(server):
    return server.train(MOONS, tune=True, **GRID)


def test_cells_score_as_a_grid_search_that_scales_inside_each_fold(server):
    X, y = load_wine(return_X_y=True)
    X = X[:, :2]
    X[0, 0] = 1e4  # scaling on all the rows would flatten this column in every fold
    grid = {"C_grid": [0.5, 5], "gamma_grid": [0.1, 1]}
    body = {"X": X.tolist(), "y": y.tolist(), "scale": "standard", "seed": 3, "folds": 4}
    tuning = server.train(body, tune=True, **grid)["tuning"]
    results = (
        GridSearchCV(
            make_pipeline(StandardScaler(), SVC(tol=1e-6)),
            {"svc__C": grid["C_grid"], "svc__gamma": grid["gamma_grid"]},
            cv=StratifiedKFold(4, shuffle=True, random_state=3),
        )
        .fit(X, y)
        .cv_results_
    )
    assert [[cell["C"], cell["gamma"]] for cell in tuning["cells"]] == [
        list(cell.values()) for cell in results["params"]
    ]
    for at, cell in enumerate(tuning["cells"]):
        assert cell["fold_scores"]
        expected = [results[f"split{fold}_test_score"][at] for fold in range(len(cell["fold_scores"]))]
        assert cell["fold_scores"] == pytest.approx(expected, abs=1.5 / 44)  # a row on the boundary


def test_the_model_and_its_validation_are_those_of_the_winner(server, tuned):
    best = tuned["tuning"]["best"]
    plain = server.train(MOONS, C=best["C"], gamma=best["gamma"], folds=5)
    assert plain["tuning"] is None
    assert tuned["parameters"] == plain["parameters"]
    assert tuned["validation"]["accuracy"] == pytest.approx(plain["validation"]["accuracy"], abs=0.007)
    assert best["fold_scores"] == tuned["validation"]["fold_accuracies"]
    assert best["score"] == tuned["validation"]["accuracy"]
    answers = [server.predict(model["id"], MOONS["X"])["decision_values"] for model in (tuned, plain)]
    assert answers[0] == answers[1]


def test_every_cell_is_listed_and_the_hopeless_are_dropped(tuned):
    tuning = tuned["tuning"]
    assert len(tuning["cells"]) == 9
    assert 1000 in {cell["gamma"] for cell in tuning["cells"]}
    assert "optimistic" in tuning["note"]
    for cell in tuning["cells"]:
        assert cell["dropped"] == (cell["status"] == "dropped") == (len(cell["fold_scores"]) < 5)
        assert cell["dropped"] or cell["gamma"] != 1000


def test_the_report_draws_every_cell_and_frames_the_winner(server, tuned):
    page = server.http.get(f"/models/{tuned['id']}/report").text
    section = re.search(r'<section id="tuning">.*?</section>', page, re.DOTALL)[0]
    assert section.count('class="blue shade') == 9
    assert re.findall(r'chosen"[^>]*>([^<]*)', section) == [f"{tuned['tuning']['best']['score']:.3f}"]
    assert section.count("†</td>") == sum(cell["dropped"] for cell in tuned["tuning"]["cells"])
    assert "That is optimistic" in page


@pytest.mark.parametrize(("gammas", "kind"), [([1], "guarantee"), ([0.5, 1], "estimate")])
def test_a_chosen_gamma_ends_the_guarantee(server, gammas, kind):
    model = server.train(MOONS, tune=True, C_grid=[1, 2], gamma_grid=gammas)
    bounds = server.get(f"/models/{model['id']}/diagnostics")["machines"][0]["bounds"]
    (bound,) = (bound for bound in bounds if bound["name"] == "uniform_margin")
    assert bound["kind"] == kind
    assert ("Tuning chose gamma" in json.dumps(bound)) == (kind == "estimate")


@pytest.mark.parametrize(
    ("options", "tuned_names"),
    [
        ({"kernel": "linear", "metric": "auc"}, ["C"]),
        ({"kernel": "poly", "degree": 2, "coef0": 1, "metric": "f1"}, ["C", "gamma"]),
        (
            {"loss": "squared_hinge", "class_weight": "balanced", "metric": "balanced_accuracy"},
            ["C", "gamma"],
        ),
        ({"hard_margin": True, "gamma_grid": [20, 50]}, ["gamma"]),
        ({"algorithm": "logistic_regression"}, ["C"]),
    ],
    ids=str,
)
def test_only_what_has_an_effect_is_tuned(server, options, tuned_names):
    model = server.train({"X": MOONS["X"][:80], "y": MOONS["y"][:80]}, tune=True, **options)
    best = model["tuning"]["best"]
    assert [name for name in ("C", "gamma") if best[name] is not None] == tuned_names
    assert (best["C"], best["gamma"]) == (model["parameters"]["C"], model["parameters"]["gamma"])
    assert best["score"] > 0.65
    assert 'id="tuning"' in server.http.get(f"/models/{model['id']}/report").text


def test_probabilities_come_from_the_winners_folds(server, tuned):
    best = tuned["tuning"]["best"]
    requests = {"tune": True, **GRID}, {"C": best["C"], "gamma": best["gamma"]}
    models = [server.train(MOONS, probability=True, **options) for options in requests]
    found, expected = (server.predict(model["id"], MOONS["X"])["probabilities"] for model in models)
    assert np.array(found) == pytest.approx(np.array(expected), abs=0.02)


def test_a_file_takes_its_grids_as_repeated_fields(server):
    text = "a,b,kind\n" + "".join(f"{a},{b},{'uv'[label]}\n" for (a, b), label in zip(X, y, strict=True))
    model = server.train_file(text, target="kind", tune="true", C_grid=["10", "1", "1"], gamma_grid="0.5")
    assert [(cell["C"], cell["gamma"]) for cell in model["tuning"]["cells"]] == [(1, 0.5), (10, 0.5)]


def test_a_winner_on_the_edge_of_a_given_grid_is_pointed_out(server, tuned):
    model = server.train(MOONS, tune=True, C_grid=[1], gamma_grid=[0.001, 0.01, 1])
    assert "larger ones in gamma_grid" in messages(model)["best_on_edge"]
    assert "gamma_grid" not in str(tuned["warnings"])


def test_four_rows_can_be_tuned_and_defaults_may_be_sent(server):
    assert server.train(LINE, tune=True, C=1, gamma="scale", C_grid=[])["tuning"]["folds"] == 2
    assert server.train(LINE, tune=False, metric="accuracy", gamma_grid=[])["tuning"] is None


def test_the_time_limit_leaves_a_model(server):
    model = server.train(endless(C=1, time_limit=1, tune=True, C_grid=[1e6, 1e7], gamma_grid=[0.2]))
    assert [cell["status"] for cell in model["tuning"]["cells"]] == ["unfinished"] * 2
    assert "no cell was scored" in messages(model)["tuning_cut_short"]
    assert (model["parameters"]["C"], model["converged"], model["validation"]) == (1e6, False, None)
    assert model["n_support"] > 0
    assert server.http.get(f"/models/{model['id']}/report").status_code == 200


def test_a_search_shows_progress_and_can_be_cancelled(server):
    job_id = server.submit(endless(C=1, tune=True, C_grid=[1, 1e6, 1e7], gamma_grid=[0.2]))
    eventually(lambda: server.get(f"/jobs/{job_id}")["progress"])
    assert server.http.post(f"/jobs/{job_id}/cancel").json()["status"] == "cancelled"


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        ({"tune": False, "C_grid": [1]}, "option_does_not_apply", "C_grid"),
        ({"tune": False, "gamma_grid": [1]}, "option_does_not_apply", "gamma_grid"),
        ({"tune": False, "metric": "f1"}, "option_does_not_apply", "metric"),
        ({"C": 3}, "option_does_not_apply", "C"),
        ({"gamma": 3}, "option_does_not_apply", "gamma"),
        ({"kernel": "linear", "gamma_grid": [1]}, "option_does_not_apply", "gamma_grid"),
        ({"algorithm": "logistic_regression", "gamma_grid": [1]}, "option_does_not_apply", "gamma_grid"),
        ({"hard_margin": True, "C_grid": [1]}, "option_does_not_apply", "C_grid"),
        ({"hard_margin": True, "kernel": "linear"}, "option_does_not_apply", "tune"),
        ({"algorithm": "adaboost"}, "option_does_not_apply", "tune"),
        ({"C_grid": [1, 0]}, "invalid_value", "C_grid"),
        ({"gamma_grid": ["scale"]}, "invalid_value", "gamma_grid"),
        ({"metric": "recall"}, "invalid_value", "metric"),
        ({"y": [0, 0, 0, 1]}, "invalid_value", "tune"),
        ({"folds": 5}, "invalid_value", "folds"),
        ({"gamma_grid": list(range(1, 82))}, "grid_too_large", "gamma_grid"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_request_that_makes_no_sense_is_refused(server, options, code, field):
    response = server.http.post("/train", json=LINE | {"tune": True} | options)
    assert problem(response, 422, code)["field"] == field


def test_raw_svmguide1_reaches_the_accuracy_of_the_libsvm_guide(server, shared_data):
    with np.load(shared_data / "bench" / "svmguide1.npz") as data:
        body = {"X": data["X_train"].tolist(), "y": data["y_train"].tolist()}
        model = server.train(body, tune=True, scale="standard")
        predictions = server.predict(model["id"], data["X_test"].tolist())["predictions"]
        assert np.mean(predictions == data["y_test"]) >= 0.969 - 0.005
