from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.svm import SVC, SVR, OneClassSVM

from tests.support.live import problem

PAIR = {"X": [[-0.5, 0], [0.5, 0]], "y": [0, 1]}


def fit(server, body=PAIR, **options):
    return server.http.post("/playground", json=body | options)


def noise(n):
    random = np.random.default_rng(0)
    return {"X": random.uniform(-1, 1, (n, 2)).tolist(), "y": random.integers(2, size=n).tolist()}


def test_two_points_give_the_known_line_and_store_nothing(server):
    before = [server.get(path)["total"] for path in ("/models", "/jobs")]
    reply = fit(server, kernel="linear", C=100, extent=2, resolution=3).json()
    assert reply["axis"] == [-2, 0, 2]
    np.testing.assert_allclose(reply["grid"], [[-4, 0, 4]] * 3, atol=1e-2)
    assert (reply["support_vectors"], reply["converged"], reply["warnings"]) == ([0, 1], True, [])
    assert [reply["margin_width"], *reply["functional_margins"]] == pytest.approx([1, 1, 1], abs=1e-2)
    assert [server.get(path)["total"] for path in ("/models", "/jobs")] == before


@pytest.mark.parametrize("options", [{"gamma": 4, "C": 3}, {"kernel": "poly", "gamma": 1, "coef0": 1}])
def test_the_grid_is_libsvms(server, options):
    points = noise(40)
    reply = fit(server, points, resolution=7, **options).json()
    reference = SVC(tol=1e-8, **options).fit(points["X"], points["y"])
    expected = [reference.decision_function([[x, y] for x in reply["axis"]]) for y in reply["axis"]]
    np.testing.assert_allclose(reply["grid"], expected, atol=0.05)


def test_the_tube_is_libsvms(server):
    X, options = np.array(noise(40)["X"]), {"gamma": 4, "C": 3, "epsilon": 0.3}
    reply = fit(server, {"X": X.tolist()}, task="regression", resolution=7, **options).json()
    reference, axis = SVR(tol=1e-8, **options).fit(X[:, :1], X[:, 1]), np.array(reply["axis"])[:, None]
    np.testing.assert_allclose(reply["grid"], axis - reference.predict(axis), atol=0.01)
    errors = np.abs(X[:, 1] - reference.predict(X[:, :1]))
    np.testing.assert_allclose(reply["functional_margins"], 0.3 - errors, atol=0.01)
    assert (reply["support_vectors"], reply["margin_width"]) == (reference.support_.tolist(), None)


def test_the_one_class_region_is_libsvms(server):
    X, options = noise(40)["X"], {"gamma": 2, "nu": 0.3}
    reply = fit(server, {"X": X}, task="anomaly", resolution=7, **options).json()
    reference = OneClassSVM(tol=1e-8, **options).fit(X)
    expected = [reference.decision_function([[x, y] for x in reply["axis"]]) for y in reply["axis"]]
    np.testing.assert_allclose(reply["grid"], expected, atol=0.01)
    np.testing.assert_allclose(reply["functional_margins"], reference.decision_function(X), atol=0.01)


@pytest.mark.parametrize("task", ["regression", "anomaly"])
def test_a_task_without_classes_fits_any_points(server, task):
    extreme = {"regression": [{"epsilon": 0}, {"epsilon": 1e6}], "anomaly": [{"nu": 1}, {"nu": 1e-9}]}[task]
    for X in ([[0.2, 0.1]], [[0, 0], [0, 0]], [[0, -1], [0, 1]], noise(9)["X"]):
        for options in ({}, {"kernel": "linear"}, {"kernel": "sigmoid"}, *extreme):
            reply = fit(server, {"X": X}, task=task, resolution=3, **options)
            assert reply.status_code == 200, (X, options, reply.text)
            assert np.isfinite(np.array(reply.json()["grid"], float)).all()


def test_classification_needs_the_classes(server):
    assert problem(fit(server, {"X": PAIR["X"]}), 422, "missing_field")["field"] == "y"


@pytest.mark.parametrize(
    "options", [{"X": [[0, 0], [0, 0]]}, {"kernel": "sigmoid"}, {"C": 1e-40}, {"gamma": 1e6}]
)
def test_a_degenerate_fit_has_a_finite_grid(server, options):
    assert np.isfinite(np.array(fit(server, **options).json()["grid"], float)).all()


@pytest.mark.parametrize(
    ("options", "code", "field"),
    [
        (noise(501), "invalid_value", "X"),
        ({"X": [[0, 0, 0], [1, 1, 1]]}, "invalid_value", "X"),
        ({"y": [0, 2]}, "invalid_value", "y"),
        ({"y": [1, 1]}, "one_class", "y"),
        ({"y": [0, 1, 1]}, "length_mismatch", "y"),
        ({"kernel": "linear", "gamma": 2}, "option_does_not_apply", "gamma"),
        ({"task": "regression"}, "option_does_not_apply", "y"),
        ({"task": "anomaly", "y": [], "C": 2}, "option_does_not_apply", "C"),
        ({"nu": 0.5}, "option_does_not_apply", "nu"),
        ({"resolution": 1000}, "invalid_value", "resolution"),
        ({"gama": 1}, "unknown_field", "gama"),
        ({"kernel": "poly", "gamma": 1e300}, "overflow", None),
    ],
)
def test_a_bad_request_names_its_field(server, options, code, field):
    assert problem(fit(server, **options), 422, code).get("field") == field


def test_a_crowd_of_hard_fits_is_cut_short_or_turned_away(server):
    hard = noise(500) | {"C": 1e12, "gamma": 3}
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: fit(server, hard), range(16)))
    refused = [reply for reply in replies if reply.status_code != 200]
    assert 1 <= len(refused) <= 8
    for reply in refused:
        problem(reply, 429, "queue_full")
        assert "retry-after" in reply.headers
    answered = next(reply for reply in replies if reply.status_code == 200).json()
    assert [warning["code"] for warning in answered["warnings"]] == ["not_converged"]
    assert fit(server).status_code == 200
