import numpy as np
import pytest

from svmd.app.training.forecast import MIN_ROWS, _duration
from tests.support.live import eventually

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(MIN_ROWS, 3)).round(2)
NOISE = {"X": X.tolist(), "y": RANDOM.integers(2, size=len(X)).tolist()}


def forecast_of(server, body):
    job_id = server.submit(body)
    job = eventually(lambda: (job := server.get(f"/jobs/{job_id}"))["expected_seconds"] and job)
    assert job["status"] == "running"
    assert server.http.post(f"/jobs/{job_id}/cancel").json()["warnings"] == job["warnings"]
    (warning,) = job["warnings"]
    assert warning["code"] == "long_fit"
    return job["expected_seconds"], warning["message"]


def test_a_long_fit_says_so_before_it_ends_and_suggests_landmarks(server):
    seconds, message = forecast_of(server, NOISE | {"folds": 200, "time_limit": 10})
    assert seconds > 10
    assert f"20,000 rows, with 200 folds, should take about {_duration(seconds)}" in message
    assert "over time_limit" in message
    assert "landmarks=1000" in message


def test_landmarks_are_not_suggested_where_they_would_be_refused(server):
    assert "landmarks" not in forecast_of(server, NOISE | {"nu": 0.95, "folds": 200})[1]


def test_a_class_that_a_random_sample_would_miss_does_not_prevent_a_forecast(server):
    body = NOISE | {"y": [1] + [0] * (len(X) - 1)}
    assert server.http.post("/train?wait=100", json=body).json()["expected_seconds"] > 0


@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"landmarks": 20}])
def test_a_fit_that_grows_in_step_with_its_rows_has_no_forecast(server, options):
    job = server.http.post("/train?wait=100", json=NOISE | {"y": (X[:, 0] > 0).tolist()} | options).json()
    assert (job["status"], job["expected_seconds"], job["warnings"]) == ("succeeded", None, [])


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(10.4, "10 seconds"), (119, "120 seconds"), (437, "7 minutes"), (9e6, "2,500 hours")],
)
def test_a_duration_has_at_most_two_digits(seconds, text):
    assert _duration(seconds) == text
